"""Collects a project's pytest settings for the sandbox, which cannot read their file."""

import os
import re
import tomllib
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

from adversarial_validator.sandbox.package_data import public_text
from adversarial_validator.source.pytest_settings import nearest_settings, words_of

# Only what cannot make a test pass or fail is dropped: paths, reports, limits and other processes.
_DROPPED = {"addopts", "pythonpath", "testpaths", "required_plugins", "minversion", "log_file"}
_DROPPED_OPTION = re.compile(
    r"-n\w*|--(numprocesses|maxprocesses|max-worker|dist|forked|timeout|testmon|pdb|trace|debug"
    r"|cov|no-cov|benchmark|html|self-contained|alluredir|log-file|hypothesis-show)(-[\w-]+)?"
)
_SELECTING_OPTION = re.compile(r"-[km].*|--(deselect|ignore|ignore-glob)")


@dataclass(frozen=True)
class PytestConfiguration:
    root: Path
    folder: Path
    """The folder in which pytest would be started."""
    values: dict[str, str]

    @property
    def paths(self) -> list[Path]:
        """The folders to import from. They go before any installed copy, which may be outdated."""
        named = [(self.folder / entry).resolve() for entry in self.words("pythonpath")]
        usual = [base / part for base in (self.folder, self.root) for part in ("src", "")]
        usual = [path for path in usual if not (path.name == "src" and _is_package(path))]
        return [
            p for p in dict.fromkeys(named + usual) if p.is_relative_to(self.root) and p.is_dir()
        ]

    @property
    def setup_module(self) -> str:
        """The module that `[tool.advval]` names, to be imported before any other."""
        for folder in dict.fromkeys([self.folder, self.root]):
            with suppress(OSError, ValueError, KeyError, TypeError):
                text = (folder / "pyproject.toml").read_text("utf-8-sig")
                return str(tomllib.loads(text)["tool"]["advval"]["setup"])
        return ""

    @property
    def manage_script(self) -> Path | None:
        scripts = (folder / "manage.py" for folder in self.paths)
        return next((s for s in scripts if s.is_file() and b"django" in s.read_bytes()), None)

    @property
    def names_modules(self) -> bool:
        """Whether the settings may load modules that no test imports."""
        has_plugin = any(word.startswith("-p") for word in self.words("addopts"))
        names = [*self.values, *self.words("addopts")]
        has_django = any("DJANGO_" in name or name.startswith("--ds") for name in names)
        if has_plugin or has_django:
            return True
        return bool(self.variables or self.setup_module or self.manage_script)

    @property
    def public_files(self) -> dict[str, str]:
        """The settings files that tests may read. Any that mentions advval may hold secrets."""
        files = (self.folder / name for name in ("pyproject.toml", "setup.cfg", "tox.ini"))
        texts = {file.name: public_text(file) for file in files if file.is_file()}
        return {name: text for name, text in texts.items() if text and "advval" not in text}

    @property
    def variables(self) -> dict[str, str]:
        """The user's environment variables whose value names a project module, and so is no secret.

        A framework finds its settings by such a variable, as in `DJANGO_SETTINGS_MODULE`.
        """
        dotted = {n: v for n, v in os.environ.items() if re.fullmatch(r"\w{1,80}(\.\w{1,80})+", v)}
        return {
            name: value
            for name, value in sorted(dotted.items())
            if any((path / f"{value.replace('.', '/')}.py").is_file() for path in self.paths)
        }

    def options(self, selects: bool) -> list[str]:
        """Return the `addopts` to keep. A value is kept or dropped with the flag before it."""
        kept, flag = [], ""
        for word in self.words("addopts"):
            flag = word.partition("=")[0] if word.startswith("-") else flag
            is_unwanted = not selects and _SELECTING_OPTION.fullmatch(flag)
            if not is_unwanted and not _DROPPED_OPTION.fullmatch(flag):
                kept.append(word)
        return kept

    @property
    def text(self) -> str:
        kept = {key: value for key, value in self.values.items() if key not in _DROPPED}
        lines = [f"{key} = " + value.replace("\n", "\n  ") for key, value in kept.items()]
        return "\n".join(["[pytest]", *lines, ""])

    def words(self, key: str) -> list[str]:
        return words_of(self.values.get(key, ""))

    def is_test_file(self, path: Path) -> bool:
        patterns = ["test_*.py", "*_test.py", *self.words("python_files")]
        is_named = any(path.match(p) if "/" in p else fnmatch(path.name, p) for p in patterns if p)
        return is_named and path.name not in ("conftest.py", "__init__.py")

    def holds_tests(self, path: Path) -> bool:
        """Tell whether to run it as tests. This includes `tests.py`, which only unittest finds."""
        return (self.is_test_file(path) or path.name == "tests.py") and self.is_collected(path)

    def is_collected(self, path: Path) -> bool:
        """Tell whether a bare `pytest` would search as far as `path`."""
        starts = [found for entry in self.words("testpaths") for found in self._matches(entry)]
        return not starts or any(map(path.is_relative_to, starts))

    def _matches(self, entry: str) -> list[Path]:
        with suppress(ValueError, NotImplementedError, IndexError):
            return list(self.folder.glob(entry)) if "*" in entry else [self.folder / entry]
        return []


def configuration_for(root: Path, folder: Path) -> PytestConfiguration:
    """Return the settings for the tests in `folder`. A repository may hold several projects."""
    folders = [each for each in (folder, *folder.parents) if each.is_relative_to(root)]
    if found := nearest_settings(folders):
        return PytestConfiguration(root, *found)
    marked = (each for each in folders if (each / "pyproject.toml").is_file())
    return PytestConfiguration(root, next(marked, root), {})


def _is_package(folder: Path) -> bool:
    return (folder / "__init__.py").exists()
