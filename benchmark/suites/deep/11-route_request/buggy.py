import re


def route_request(method: str, path: str) -> str:
    """The handler for a request to /api/vN/projects/ID or /api/vN/projects/ID/members.

    N is 1 or 2, and ID is 1 to 6 digits. A project takes GET ("show_project") and DELETE
    ("delete_project"). Its members take GET ("list_members") and, in version 2 only, POST
    ("add_member"). Any other method gives "not_allowed", and any other path "not_found".
    """
    match = re.fullmatch(r"/api/v([12])/projects/([0-9]{1,6})(/members)?", path)
    if match is None:
        return "not_found"
    version, project, members = match.groups()
    if members:
        if method == "GET":
            return "list_members"
        if method == "POST" and int(project) >= 2:
            return "add_member"
    elif method == "GET":
        return "show_project"
    elif method == "DELETE":
        return "delete_project"
    return "not_allowed"
