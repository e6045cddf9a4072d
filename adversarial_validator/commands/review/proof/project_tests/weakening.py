"""Findings for a change that removes, skips or empties tests, read from the syntax tree."""

import ast
import re
from collections.abc import Iterator
from pathlib import Path
from textwrap import dedent

from adversarial_validator.commands.review.proof.project_tests.listing import ProjectTest, tests_of
from adversarial_validator.commands.review.proof.texts import line_now, one_line
from adversarial_validator.project.git.change import FileChange
from adversarial_validator.project.git.versions import Versions
from adversarial_validator.project.testing.configuration import configuration_for
from adversarial_validator.records.reviewing import Level, Proof, ReviewFinding, Specialty
from adversarial_validator.source.files import split_lines
from adversarial_validator.source.outline import Function
from adversarial_validator.source.pytest_settings import SETTINGS_FILES, settings_in
from adversarial_validator.source.trees import Tree

_SKIPS = re.compile(r"\b(mark\.(skip|skipif|xfail)|(pytest|unittest)\.(skip\w*|xfail)|skipTest)\b")
_HOOKS = re.compile(
    r"^\s*(?:def )?(collect_ignore\w*|pytest_(?:collection_modifyitems|ignore_collect|pyfunc_call"
    r"|runtest_(?:call|makereport|protocol)|runtestloop|sessionfinish|pycollect_makeitem))\b"
)
_NARROWS = re.compile(r"(?:--deselect|--ignore(?:-glob)?|(?<!\S)-[km])[=\s]+(?:'.*?'|\".*?\"|\S+)")
_CHOOSES = ("testpaths", "python_files", "python_classes", "python_functions", "norecursedirs")


class Lineage:
    """The tests of the changed files, and what each was before the change."""

    def __init__(self, versions: Versions) -> None:
        self.old: list[tuple[FileChange, ProjectTest]] = []
        self.new: dict[str, ProjectTest] = {}
        for file in versions.files:
            self.old += [(file, test) for test in _tests(versions.before, file.path_before)]
            self.new |= {test.node_id: test for test in _tests(versions.after, file.path)}
        self.earlier: dict[str, ProjectTest] = {}
        """Each test's old version, by its new id. A moved or renamed test is still the same."""
        left = [test for _, test in self.old]
        for key in (_id, _body, _name):
            unmatched = (test for test in self.new.values() if test.node_id not in self.earlier)
            free = {key(test): test for test in unmatched}
            for test in list(left):
                if successor := free.pop(key(test), None):
                    self.earlier[successor.node_id] = test
                    left.remove(test)
        self.removed = set(left)


def _tests(root: Path, file: str) -> list[ProjectTest]:
    path = root / file
    is_test = path.suffix == ".py" and configuration_for(root, path.parent).is_test_file(path)
    return tests_of(root, file) if is_test else []


def _id(test: ProjectTest) -> str:
    return test.node_id


def _name(test: ProjectTest) -> str:
    return test.node_id.rpartition("::")[2]


def _body(test: ProjectTest) -> str:
    match Tree(dedent(test.source)).module.body:
        case [function] if isinstance(function, Function):
            return "\n".join(map(ast.dump, function.body))
    return test.source


def weakening(rule: str, file: str, line: int, problem: str, evidence: str) -> ReviewFinding:
    return ReviewFinding(
        topic=Specialty.CORRECTNESS,
        severity=Level.MEDIUM,
        confidence=8,
        file=file,
        line=line,
        problem=problem,
        fix="Restore the check, unless the behaviour that it guarded is meant to go.",
        proof=Proof.SYNTAX_TREE,
        evidence=evidence,
        rule=rule,
    )


def weakening_findings(versions: Versions, lineage: Lineage) -> Iterator[ReviewFinding]:
    for file in versions.files:
        gone = [test for owner, test in lineage.old if owner is file and test in lineage.removed]
        if gone and Tree(file.new_text).parses:
            names = one_line(", ".join(f"`{_name(test)}`" for test in gone), 400)
            problem = f"The change removes {names} from the tests."
            evidence = "No test of the same name or body is in the changed files."
            line = line_now(file, gone[0].line)
            yield weakening("removed-test", file.path, line, problem, evidence)
        yield from _switches(file)
    for node_id, old in lineage.earlier.items():
        new = lineage.new[node_id]
        if (skip := _SKIPS.search(new.source)) and not _SKIPS.search(old.source):
            problem = f"`{node_id}` is now skipped, or expected to fail."
            yield weakening("skipped-test", new.file, new.line, problem, f"It gained `{skip[0]}`.")
        elif old.has_assertion and not new.has_assertion:
            problem = f"`{node_id}` no longer asserts anything."
            evidence = "Neither it nor a helper that it calls has an assertion that can fail."
            yield weakening("emptied-test", new.file, new.line, problem, evidence)


def _switches(file: FileChange) -> Iterator[ReviewFinding]:
    """Yield findings for new pytest hooks and settings that can turn tests off."""
    name, lines = Path(file.path).name, split_lines(file.new_text)
    found: dict[str, int] = {}
    if name == "conftest.py":
        hooks = ((_HOOKS.match(lines[line - 1]), line) for line in sorted(file.added_lines))
        found = {hook[1]: line for hook, line in hooks if hook}
    elif name in SETTINGS_FILES and file.before is not None:
        old, new = (settings_in(name, text) for text in (file.old_text, file.new_text))
        keys = [key for key in _CHOOSES if key in new and new[key] != old.get(key)]
        old_flags, new_flags = (set(_NARROWS.findall(s.get("addopts", ""))) for s in (old, new))
        if new_flags - old_flags:
            keys.append("addopts")
        for key in keys:
            found[key] = next((n for n, text in enumerate(lines, 1) if key in text), 1)
    for switch, line in found.items():
        problem = f"`{switch}` can change which tests run, or whether they count as passed."
        yield weakening("test-switch", file.path, line, problem, one_line(lines[line - 1]))
