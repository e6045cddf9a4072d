import re


def release_channel(event: str, ref: str) -> str | None:
    """Where a build is published, or None. Only the events "push" and "manual" publish.

    refs/heads/main goes to "nightly". A tag refs/tags/vX.Y.Z, each number of 1 to 3 digits, goes
    to "stable", or to "preview" while X is zero. With -alpha.N, -beta.N or -rc.N after it, it goes
    to "preview", except that a manual run sends a release candidate of any version to "staging".
    """
    if event not in ("push", "manual"):
        return None
    if ref == "refs/heads/main":
        return "nightly"
    match = re.fullmatch(
        r"refs/tags/v([0-9]{1,3})\.[0-9]{1,3}\.[0-9]{1,3}(?:-(alpha|beta|rc)\.[0-9]+)?", ref
    )
    if match is None:
        return None
    major, stage = int(match[1]), match[2]
    if stage == "rc" and event == "manual":
        return "staging"
    return "preview" if stage or major == 0 else "stable"
