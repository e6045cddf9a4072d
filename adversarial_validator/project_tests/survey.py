"""Which of a project's test files can reach a module, judged from their imports' text."""

import hashlib
import os
import re
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from functools import cache, cached_property, partial
from pathlib import Path

from adversarial_validator.project_tests.configuration import configuration_for
from adversarial_validator.reports.pytest_file import is_ours
from adversarial_validator.source.discovery import python_files_of
from adversarial_validator.source.modules import digest_of
from adversarial_validator.source.pytest_settings import env_table_in

# Apart, as a pattern that starts with plain text is found far sooner.
_IMPORTED = re.compile(rb"import *(?:\([^)]*\)| (?:.*\\\r?\n)*.*)")
_IMPORTED_FROM = re.compile(rb"from +[\w.\x80-\xff]+ +import")
_IMPORTS_BY_NAME = (
    b"import_module",
    b"__import__",
    b"spec_from_file",
    b"importorskip",
    b"_plugins",
)
_IMPORTS_OWN_PACKAGE = re.compile(rb"from +\.+ +import")


class Survey:
    def __init__(self, root: Path, wanted: Collection[Path]) -> None:
        """`wanted` are the files of the functions to check."""
        self.root = root
        self.settings_in = cache(partial(configuration_for, root))
        self._words_in = cache(self._read_words)
        self._contents: dict[Path, bytes] = {}
        for file in sorted({*python_files_of(root, {path.parent for path in wanted}), *wanted}):
            with suppress(OSError):
                # Our own files also record what the code merely does today.
                if not is_ours(content := file.read_bytes()):
                    self._contents[file] = content
        self.tests = {f for f in self._contents if self.settings_in(f.parent).holds_tests(f)}
        self.with_doctests = {
            file
            for file, content in self._contents.items()
            if b">>> " in content and file not in self.tests and file.stem != "__main__"
        }

    def digest(self) -> str:
        """Of all the code, and the settings that the tests run under."""
        code = [(p, hashlib.sha256(content).digest()) for p, content in self._contents.items()]
        settings = [self.settings_in(f.parent) for f in sorted(self.tests)]
        distinct = {each.folder: each for each in settings}.values()
        tables = (env_table_in(each.folder) for each in distinct)
        choices = [(each.values, each.variables, each.setup_module) for each in distinct]
        return digest_of(code, choices, list(tables))

    def distances(self, path: Path) -> dict[Path, int]:
        """The files that may import `path`, and through how many others."""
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
            is_dynamic = any(word in content for word in _IMPORTS_BY_NAME)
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
