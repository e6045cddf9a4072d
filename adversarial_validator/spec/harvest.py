"""The examples that a project's own tests give for its functions."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, partial
from pathlib import Path

from adversarial_validator.errors import InputError
from adversarial_validator.reports.pytest_file import is_ours
from adversarial_validator.reports.text import printable
from adversarial_validator.source.discovery import python_files_of
from adversarial_validator.source.files import parse_module, read_source
from adversarial_validator.source.imports import module_location
from adversarial_validator.source.layout import project_root
from adversarial_validator.source.project import Place, Project
from adversarial_validator.source.targets import Target, is_test
from adversarial_validator.spec.assertions import Assertion
from adversarial_validator.spec.plain_tests import PlainTests

MOST_EXAMPLES = 20
# What lets a conftest.py change, or keep from running, tests that do not ask for it.
_INTRUSIONS = re.compile(r"autouse|collect_ignore|pytest_(runtest_|sessionstart|ignore_collect)")


def examples_from_tests(targets: Sequence[Target], project: Project) -> dict[str, list[str]]:
    """By label. Each ends with a comment that names its place."""
    root_of = cache(project_root)
    projects: dict[Path, dict[Place, str]] = defaultdict(dict)
    for target in targets:
        if target.path:
            projects[root_of(target.path.parent)][project.read(target.path), target.name] = (
                target.label
            )
    found: dict[str, list[str]] = {}
    for root, labels in projects.items():
        stated: dict[Place, list[tuple[Assertion, str]]] = defaultdict(list)
        for assertion, file in _Project(root, list(labels), project).assertions():
            stated[assertion.function].append((assertion, file))
        found |= {labels[place]: _chosen(stated[place]) for place in stated.keys() & labels.keys()}
    return found


def _chosen(stated: Sequence[tuple[Assertion, str]]) -> list[str]:
    claims: dict[str, str] = {}
    examples: dict[str, str] = {}
    for assertion, file in stated:
        claim = assertion.claim.replace(" is ", " == ")
        if claims.setdefault(assertion.call, claim) != claim:
            return []  # Two results for one call depend on something that we cannot see.
        examples.setdefault(assertion.call, f"{assertion.claim}  # {file}:{assertion.line}")
    unique = list(examples.values())
    count = min(len(unique), MOST_EXAMPLES)
    return [unique[step * len(unique) // count] for step in range(count)]


class _Project:
    def __init__(self, root: Path, wanted: Sequence[Place], project: Project) -> None:
        self._root, self._project = root, project
        self._words = {name.rpartition(".")[2] for _, name in wanted}
        self._files = python_files_of(root, {module.path.parent for module, _ in wanted})
        self._roots: dict[str, set[Path]] = defaultdict(set)
        for file in {*self._files, *(module.path for module, _ in wanted)}:
            import_root, name = module_location(file)
            self._roots[name.partition(".")[0]].add(import_root)
        self._resolve = cache(self._find_definition)
        self._intrudes = cache(_conftest_intrudes)

    def assertions(self) -> Iterator[tuple[Assertion, str]]:
        for file in self._files:
            if not is_test(file, False) or file.name == "conftest.py":
                continue
            folders = [folder for folder in file.parents if folder.is_relative_to(self._root)]
            try:
                text = read_source(file).text
                # Our own files also record what the code merely does today.
                if is_ours(text.encode(errors="replace")) or any(map(self._intrudes, folders)):
                    continue
                if self._words.isdisjoint(re.findall(r"\w+", text)):
                    continue
                tests = PlainTests(file, parse_module(text), partial(self._resolve, file.parent))
            except InputError:
                continue
            # A quote would hide the comment that is made of this.
            label = re.sub("['\"]", "?", printable(file.relative_to(self._root).as_posix()))
            yield from ((assertion, label) for assertion in tests.assertions())

    def _find_definition(self, folder: Path, dotted: str, edits_path: bool) -> Place | None:
        place = self._locate(folder, dotted, edits_path)
        place = place and self._project.definition(place)
        if not place:
            return None
        reached = self._project.reach(place[0], [place[1]])
        return None if any(name in owner.state for owner, name in reached) else place

    def _locate(self, folder: Path, dotted: str, edits_path: bool) -> Place | None:
        """Where pytest would find the module, if only one file can be meant."""
        locate, top = self._project.locate, dotted.partition(".")[0]
        if top in sys.stdlib_module_names:
            return None
        own_root = module_location(folder / "test.py")[0]
        if not edits_path and (beside := locate(dotted, [own_root])):
            return beside
        above = [f for f in (folder, *folder.parents) if f.is_relative_to(self._root)]
        usual = {*above, *(f / name for f in above for name in ("src", "lib"))}
        places = {root: locate(dotted, [root]) for root in usual | self._roots[top]}
        found = {root: place for root, place in places.items() if place}
        if len(set(found.values())) != 1:
            return None
        root, place = found.popitem()
        # A loose script elsewhere may only share its name with an installed library.
        is_reachable = edits_path or (root / top).is_dir() or not usual.isdisjoint([root, *found])
        return place if is_reachable else None


def _conftest_intrudes(folder: Path) -> bool:
    try:
        return bool(_INTRUSIONS.search(read_source(folder / "conftest.py").text))
    except InputError:
        return False
