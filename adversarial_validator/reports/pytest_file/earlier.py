"""Reads a test file that we wrote earlier, to keep the tests of functions that were not rerun."""

import ast
import re
from collections.abc import Collection, Iterator
from pathlib import Path

from adversarial_validator.reports.pytest_file.functions import PREFIXES
from adversarial_validator.reports.pytest_file.scope import Definition
from adversarial_validator.reports.python_text import snake_case
from adversarial_validator.source.files import parse_module, split_lines
from adversarial_validator.source.graphs import reachable
from adversarial_validator.source.imports import module_file
from adversarial_validator.source.outline import called_name, first_line, last_name, names_used

HELPERS_STEM = "helpers_for_"
_OUR_NAME = re.compile(rf"test_({'|'.join(name for name, _ in PREFIXES.values())}|property)_")
_FOLDER = re.compile(r"Path_*\(__file__\)\.resolve\(\)\.parent(?:s\[(\d+)\])?(?: / '(.*?)')?")


class EarlierTests:
    def __init__(self, text: str = "", label: str = "", functions: Collection[str] = ()) -> None:
        """`functions` are the module's functions. Raises `InputError` if `text` does not parse."""
        self._tree, self._lines = parse_module(text, label), split_lines(text)
        self._definitions = {n.name: n for n in self._tree.body if isinstance(n, Definition)}
        self._functions = dict.fromkeys(map(called_name, functions))
        self.owners = {n: self._owner(n) for n in self._definitions if n.startswith("test_")}
        """The function that each test is for: "" if it is gone, and None for a user's test."""

    def is_of(self, module: str, source: Path | None, folder: Path) -> bool:
        """Return whether the tests in `folder` are for this module, not another of its name."""
        text = ast.unparse(self._tree)
        steps = ("../" * int(up or 0) + down for up, down in _FOLDER.findall(text))
        roots = ((folder / step).resolve() for step in steps)
        file = next(filter(None, (module_file(root, module) for root in roots)), None)
        is_namesake = file and source and not file.samefile(source)
        return not self.owners or (f"from {module} import " in text and not is_namesake)

    def needs(self, names: Collection[str]) -> set[str]:
        """Return these names, and every name that their definitions use, directly or not."""
        return set(reachable(names, lambda name: _names_needed(self._definitions.get(name))))

    def texts(self, names: Collection[str]) -> dict[str, str]:
        nodes = (node for name, node in self._definitions.items() if name in names)
        return {n.name: "".join(self._lines[first_line(n) - 1 : n.end_lineno]) for n in nodes}

    def imports(self, names: Collection[str]) -> Iterator[tuple[str, str]]:
        """Yield each of the names that is imported, except our helpers, with its import."""
        for node in ast.walk(self._tree):
            if not isinstance(node, ast.Import | ast.ImportFrom):
                continue
            start = ast.unparse(node).partition("import ")[0]
            for alias in node.names:
                name = alias.asname or alias.name.partition(".")[0]
                if name in names and HELPERS_STEM not in start:
                    yield name, f"{start}import {ast.unparse(alias)}"

    @property
    def variables(self) -> set[str]:
        """The environment variables that the file sets for its tests."""
        calls = (node for node in ast.walk(self._tree) if isinstance(node, ast.Call))
        given = (call.args[-1] for call in calls if last_name(call) == "variables" and call.args)
        return {name.value for each in given for name in getattr(each, "elts", ())}

    def _owner(self, test: str) -> str | None:
        """Find a test's function from its name. Where several fit, the test's code decides."""
        if not (prefix := _OUR_NAME.match(test)):
            return None
        title = f"{test[prefix.end() :]}_"
        words = set(re.findall(r"\w+", "".join(self.texts(self.needs([test])).values())))
        ranks = {}
        for function in self._functions:
            owner, _, name = function.rpartition(".")
            starts = tuple(f"{snake_case(each)}_" for each in (name, function))
            if title.startswith(starts) and (name in words or name.endswith("__")):
                is_in_title = bool(owner) and title.startswith(starts[1])
                ranks[function] = is_in_title, len(name), owner in words, not owner
        return max(ranks, key=ranks.__getitem__, default="")


def _names_needed(node: ast.stmt | None) -> set[str]:
    """Return the names that a definition uses, including the fixtures in its parameters."""
    parameters = node.args.args if isinstance(node, ast.FunctionDef) else []
    return names_used(node) | {each.arg for each in parameters} if node else set()
