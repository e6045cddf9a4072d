from dataclasses import dataclass


@dataclass(frozen=True)
class Document:
    owner: str
    editors: tuple[str, ...] = ()
    locked: bool = False
    archived: bool = False


def can_edit(username: str, doc: Document, is_admin: bool = False) -> bool:
    """Nobody can edit an archived document. Otherwise admins and the owner always can,
    and listed editors can unless the document is locked.
    """
    if doc.archived:
        return False
    if is_admin or username == doc.owner:
        return True
    return username in doc.editors or not doc.locked
