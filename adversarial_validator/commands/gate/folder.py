"""Our folder in the git directory, which all worktrees share and no commit can write to."""

from pathlib import Path
from typing import Any

import orjson

from adversarial_validator.errors import AdvvalError
from adversarial_validator.project.git.repository import Repository
from adversarial_validator.reports.json_data import refuse_newer, to_json
from adversarial_validator.storage import write_atomically

FORMAT = 1


def folder_of(repository: Repository) -> Path:
    return repository.git_path("--git-common-dir") / "advval"


def save_document(path: Path, document: dict[str, Any]) -> None:
    save_file(path, to_json({"format": FORMAT, **document}))


def save_file(path: Path, content: bytes) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, content)
    except OSError as error:
        raise AdvvalError(f"Cannot write {path}: {error.strerror}. Make it writable.") from None


def load_document(path: Path) -> dict[str, Any] | None:
    """Return the document, or None if it is missing or damaged."""
    try:
        document = orjson.loads(path.read_bytes())
    except (OSError, orjson.JSONDecodeError):
        return None
    if not isinstance(document, dict) or type(document.get("format")) is not int:
        return None
    refuse_newer(path, document["format"], FORMAT)
    return document if document["format"] == FORMAT else None
