"""The functions that a change touches."""

from pathlib import Path

from adversarial_validator.errors import InputError
from adversarial_validator.git.repository import Repository
from adversarial_validator.source.files import decode_source
from adversarial_validator.source.modules import Module


class Changes:
    """Compares each function's text with what it was, which also shows lines that are gone."""

    def __init__(self, ref: str) -> None:
        self.ref = ref
        self._repositories: dict[Path, Repository] = {}
        self._files: dict[Repository, dict[Path, bytes | None]] = {}

    def repository(self, folder: Path) -> Repository:
        if folder not in self._repositories:
            self._repositories[folder] = Repository.around(folder)
        return self._repositories[folder]

    def files(self, folder: Path) -> dict[Path, bytes | None]:
        """The changed files of the repository around `folder`, with what each held before."""
        repository = self.repository(folder)
        if repository not in self._files:
            changed = repository.changed_files(repository.base(self.ref))
            self._files[repository] = {file.path: file.before for file in changed}
        return self._files[repository]


def touched_functions(module: Module, before: bytes | None) -> set[str]:
    try:
        old = Module(module.path, decode_source(before or b"", "")).functions
    except InputError:
        old = {}
    return {
        name
        for name, now in module.functions.items()
        if name not in old or old[name].digest != now.digest or old[name].is_silenced
    }
