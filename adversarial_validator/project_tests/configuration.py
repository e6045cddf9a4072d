"""The part of a project's pytest settings that says how its tests work.

The sandbox cannot read the file, and the rest of it chooses tests, reports or other processes.
"""

import re
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

from adversarial_validator.source.pytest_settings import nearest_settings, words_of

_KEPT = re.compile(
    r"python_(classes|functions)|usefixtures|markers|env|log_level|xfail_strict|(asyncio|anyio)_\w+"
    r"|django_settings_module|mock_\w+|trio_mode|consider_namespace_packages",
    re.I,
)
_KEPT_OPTIONS = re.compile(r"(--import-mode|--asyncio-mode|--ds)[= ](\S+)")


@dataclass(frozen=True)
class Configuration:
    root: Path
    folder: Path
    """Where pytest would be started."""
    values: dict[str, str]

    @property
    def paths(self) -> list[Path]:
        """These come before an installed copy of the project, which is another version."""
        named = [(self.folder / entry).resolve() for entry in self.words("pythonpath")]
        usual = [base / part for base in (self.folder, self.root) for part in ("src", "")]
        usual = [path for path in usual if not (path.name == "src" and _is_package(path))]
        return [
            p for p in dict.fromkeys(named + usual) if p.is_relative_to(self.root) and p.is_dir()
        ]

    @property
    def options(self) -> list[str]:
        found = _KEPT_OPTIONS.findall(" ".join(self.words("addopts")))
        return [f"{flag}={value}" for flag, value in found]

    @property
    def text(self) -> str:
        kept = {key: value for key, value in self.values.items() if _KEPT.fullmatch(key)}
        lines = [f"{key} = " + value.replace("\n", "\n  ") for key, value in kept.items()]
        return "\n".join(["[pytest]", *lines, ""])

    def words(self, key: str) -> list[str]:
        return words_of(self.values.get(key, ""))

    def is_test_file(self, path: Path) -> bool:
        patterns = ["test_*.py", "*_test.py", *self.words("python_files")]
        is_named = any(path.match(p) if "/" in p else fnmatch(path.name, p) for p in patterns if p)
        return is_named and path.name not in ("conftest.py", "__init__.py")

    def holds_tests(self, path: Path) -> bool:
        """Also `tests.py`, which unittest finds and pytest has to be told of."""
        return (self.is_test_file(path) or path.name == "tests.py") and self.is_collected(path)

    def is_collected(self, path: Path) -> bool:
        """Whether a bare `pytest` would come to it."""
        starts = [found for entry in self.words("testpaths") for found in self._matches(entry)]
        return not starts or any(map(path.is_relative_to, starts))

    def _matches(self, entry: str) -> list[Path]:
        with suppress(ValueError, NotImplementedError, IndexError):
            return list(self.folder.glob(entry)) if "*" in entry else [self.folder / entry]
        return []


def configuration_for(root: Path, folder: Path) -> Configuration:
    """That of the tests in `folder`: a repository may hold several projects."""
    folders = [each for each in (folder, *folder.parents) if each.is_relative_to(root)]
    if found := nearest_settings(folders):
        return Configuration(root, *found)
    marked = (each for each in folders if (each / "pyproject.toml").is_file())
    return Configuration(root, next(marked, root), {})


def _is_package(folder: Path) -> bool:
    return (folder / "__init__.py").exists()
