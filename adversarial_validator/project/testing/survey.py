"""Finds which of a project's test files can reach a module, from the text of their imports."""

import hashlib
import os
import re
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from functools import cache, cached_property, partial
from pathlib import Path

from adversarial_validator.project.testing.configuration import configuration_for
from adversarial_validator.reports.pytest_file import is_ours
from adversarial_validator.sampling import grouped
from adversarial_validator.source.discovery import python_files_of
from adversarial_validator.source.graphs import reachable
from adversarial_validator.source.modules import digest_of
from adversarial_validator.source.pytest_settings import env_table_in

# These are two patterns, because one that starts with plain text is searched for much faster.
_IMPORTED = re.compile(rb"import *(?:\([^)]*\)| (?:.*\\\r?\n)*.*)")
_IMPORTED_FROM = re.compile(rb"from +[\w.\x80-\xff]+ +import")
_IMPORTS_BY_NAME = (
    b"import_module",
    b"__import__",
    b"spec_from_file",
    b"importorskip",
    b"_plugins",
)
_LOADED_FIRST = ("__init__.py", "conftest.py")
_IMPORTS_OWN_PACKAGE = re.compile(rb"from +\.+ +import")


class Survey:
    """A project's Python files, with a rough graph of which imports which."""

    def __init__(self, root: Path, wanted: Collection[Path]) -> None:
        """`wanted` are the files of the functions to check."""
        self.root = root
        self.settings_in = cache(partial(configuration_for, root))
        self._words_in = cache(self._read_words)
        self._contents: dict[Path, bytes] = {}
        self._hash_of = cache(lambda file: hashlib.sha256(self._contents.get(file, b"")).digest())
        for file in sorted({*python_files_of(root, {path.parent for path in wanted}), *wanted}):
            with suppress(OSError):
                # Tests that advval emitted may only pin what the code does today, so skip them.
                if not is_ours(content := file.read_bytes()):
                    self._contents[file] = content
        self.files = self._contents.keys()
        self.tests = {f for f in self._contents if self.settings_in(f.parent).holds_tests(f)}
        self.with_doctests = {
            file
            for file, content in self._contents.items()
            if b">>> " in content and file not in self.tests and file.stem != "__main__"
        }

    def digest(self, files: Collection[Path]) -> str:
        """Digest the code that these test files may load, and the settings that they run under."""
        loaded = {*reachable(files, self._may_load), *self._never_imported}
        if self._loads_by_settings or not loaded.isdisjoint(self._importing_by_name):
            loaded = set(self._contents)
        code = [(file, self._hash_of(file)) for file in sorted(loaded)]
        return digest_of(code, self._settings_digest)

    def _may_load(self, file: Path) -> list[Path]:
        """Return the files that `file` may load. Any word may name one, as in `mock.patch`."""
        named = [other for word in self._words_in(file) for other in self._named.get(word, ())]
        above = (folder / name for folder in file.parents for name in _LOADED_FIRST)
        return [*named, *(other for other in above if other in self._contents)]

    @cached_property
    def _named(self) -> dict[str, list[Path]]:
        return grouped(self._contents, _name_of)

    @cached_property
    def _never_imported(self) -> set[Path]:
        """The files that nothing imports. They may be loaded in a way we cannot see, as plugins."""
        others = self._contents.keys() - self.tests - self.with_doctests
        return {file for file in others if os.fsencode(_name_of(file)) not in self._importers}

    @cached_property
    def _importing_by_name(self) -> set[Path]:
        contents = self._contents.items()
        return {file for file, text in contents if any(word in text for word in _IMPORTS_BY_NAME)}

    @cached_property
    def _loads_by_settings(self) -> bool:
        """Whether a framework's settings module or a plugin may load any of the project's code."""
        folders = {self.root, *(file.parent for file in self.tests)}
        return any(self.settings_in(folder).names_modules for folder in folders)

    @cached_property
    def _settings_digest(self) -> str:
        settings = [self.settings_in(f.parent) for f in sorted(self.tests)]
        distinct = {each.folder: each for each in settings}.values()
        tables = (env_table_in(each.folder) for each in distinct)
        choices = [(each.values, each.variables, each.setup_module) for each in distinct]
        return digest_of(choices, list(tables))

    def distances(self, path: Path) -> dict[Path, int]:
        """Map each file that may import `path` to the number of imports between them."""
        found, waiting = {path: 0}, [path]
        for file in waiting:
            users = self._importers.get(os.fsencode(_name_of(file)), [])
            if file.name == "conftest.py":
                users = [test for test in self.tests if test.is_relative_to(file.parent)]
            new = [user for user in users if user not in found]
            found |= dict.fromkeys(new, found[file] + 1)
            waiting += new
        return found

    def mentions(self, file: Path, names: Collection[str]) -> bool:
        return not self._words_in(file).isdisjoint(names)

    def _read_words(self, file: Path) -> set[str]:
        return set(re.findall(r"\w+", self._contents.get(file, b"").decode(errors="replace")))

    @cached_property
    def _importers(self) -> dict[bytes, list[Path]]:
        found = defaultdict(list)
        for file, content in self._contents.items():
            is_dynamic = file in self._importing_by_name
            lines = (*_IMPORTED.findall(content), *_IMPORTED_FROM.findall(content))
            imports = content if is_dynamic else b" ".join(lines)
            words = set(re.findall(rb"[\w\x80-\xff]+", imports))
            if is_dynamic or _IMPORTS_OWN_PACKAGE.search(imports):
                words.add(os.fsencode(file.parent.name))
            for word in words:
                found[word].append(file)
        return found


def _name_of(file: Path) -> str:
    return file.parent.name if file.stem == "__init__" else file.stem
