"""Finds the functions that changed since a git ref."""

from functools import cache
from pathlib import Path

from adversarial_validator.errors import InputError
from adversarial_validator.project.git.repository import Repository
from adversarial_validator.source.files import decode_source
from adversarial_validator.source.modules import Module


class ChangesSinceRef:
    """Finds changed functions by comparing their text, which also catches deleted lines."""

    takes_any_named = False
    """Whether a function that is asked for by name counts, changed or not."""

    def __init__(self, ref: str) -> None:
        self.ref = ref
        self.repository = cache(Repository.around)
        self._files_of = cache(self._read)

    def files(self, folder: Path) -> dict[Path, bytes | None]:
        """Map each changed file in the repository around `folder` to its earlier content."""
        return self._files_of(self.repository(folder))

    def touched(self, module: Module, before: bytes | None) -> set[str]:
        try:
            old = Module(module.path, decode_source(before or b"", "")).functions
        except InputError:
            old = {}
        return {
            name
            for name, now in module.functions.items()
            if name not in old or old[name].digest != now.digest or old[name].is_silenced
        }

    def _read(self, repository: Repository) -> dict[Path, bytes | None]:
        return repository.changed_files(repository.base(self.ref))
