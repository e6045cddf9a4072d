"""Compares what changed outside the bodies of functions: classes, constants and lambdas."""

import ast
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from adversarial_validator.engine.compare.differences import differences
from adversarial_validator.engine.run.budget import Budget
from adversarial_validator.engine.run.outcomes import in_words
from adversarial_validator.errors import LoadError, OutOfTimeError
from adversarial_validator.loop.revisions.changed_pair import Known, open_pair
from adversarial_validator.loop.revisions.pair_search import PairSearch
from adversarial_validator.loop.revisions.stand_ins import inherited_methods, lifted, probe_of
from adversarial_validator.loop.revisions.tree_version import TreeVersion, open_version
from adversarial_validator.project.git.account import Gap
from adversarial_validator.project.git.paired_functions import ChangedFunction
from adversarial_validator.project.git.users import code_of, names_set, parts_of
from adversarial_validator.project.git.versions import Versions
from adversarial_validator.records import Fault, Finding, Grade
from adversarial_validator.sandbox import Outcome, Status
from adversarial_validator.sandbox.values import is_opaque, parse
from adversarial_validator.source.outline import Function, first_line, last_name
from adversarial_validator.source.targets import Target

SECONDS = 20.0
_PARAMETERS = "__import__('inspect').signature({}).parameters"


@dataclass(frozen=True)
class Compared:
    """The result of comparing one top-level definition."""

    findings: tuple[Finding, ...] = ()
    is_alike: bool = False
    """Whether all of the change was compared, and nothing differs."""


def compare_definition(versions: Versions, gap: Gap, earlier: str, seed: int) -> Compared:
    """Compare the top-level name in which the gap lies. `earlier` names the old version."""
    file, project, name = gap.file, versions.project, gap.name.partition(".")[0]
    if not file.is_python or not name or name.startswith("_") or file.points_elsewhere:
        return Compared()
    before = project.usable(versions.before / file.path_before) if file.before else None
    after = project.usable(versions.after / file.path) if file.after else None
    if not before or not after:
        return Compared()
    modules = before.target(name, file.path_before), after.target(name, file.path)
    with suppress(LoadError, OutOfTimeError):
        found = _PairedDefinition(versions, modules, Budget(SECONDS), seed).compare(gap.name)
        basis = f"It gave this at {earlier}."
        findings = (replace(each, basis=basis, line=gap.line or None) for each in found.findings)
        return replace(found, findings=tuple(findings))
    return Compared()


class _PairedDefinition:
    """One top-level name, in the old and the new version of its module."""

    def __init__(
        self, versions: Versions, modules: tuple[Target, Target], budget: Budget, seed: int
    ) -> None:
        self._versions, self._modules, self._budget, self._seed = versions, modules, budget, seed
        self._name = modules[0].name
        self._old, self._new = (parts_of(m.file.text).get(self._name, []) for m in modules)

    def compare(self, member: str) -> Compared:
        """Compare `member`, which is the name itself or one of its methods."""
        name, modules = self._name, self._modules
        if not self._old or not self._new:
            return self._methods(member)
        with (
            open_version(self._versions, probe_of(modules[0]), self._budget) as old,
            open_version(self._versions, probe_of(modules[1]), self._budget) as new,
        ):
            [kind] = old.again([f"isinstance({name}, type)"])
            if kind.value == "True":
                views = [] if "." in member else list(self._views_of_class())
                found = _first_difference(old, new, views)
                return Compared((found,)) if found else self._methods(member)
            lines = [_start_of(name, side) for side in (old, new)]
            if not all(lines):
                found = _first_difference(old, new, [name])
                return Compared((found,)) if found else Compared(is_alike=self._is_data(old, new))
        before, after = (lifted(m, name, line) for m, line in zip(modules, lines, strict=True))
        if not before or not after:
            return Compared()
        compared = self._functions(before, after)
        return replace(compared, is_alike=compared.is_alike and self._changes_only_at(lines))

    def _views_of_class(self) -> Iterator[str]:
        """Yield expressions for what callers can see of the parts of the class that changed."""
        name, kept = self._name, set(map(code_of, self._new))
        for node in (each for each in self._old if code_of(each) not in kept):
            if isinstance(node, ast.expr) and not (base := last_name(node)).startswith("_"):
                yield f"{base!r} in [base.__name__ for base in {name}.__mro__]"
            for member in names_set(node) if isinstance(node, ast.Assign | ast.AnnAssign) else ():
                if not member.startswith("_"):
                    yield from (f"{name}.{member}", f"{name}.{member}.value")
                    yield f"{_PARAMETERS.format(name)}[{member!r}].default"
        fields = sum(isinstance(node, ast.AnnAssign) for node in self._old)
        yield f"list({_PARAMETERS.format(name)})[:{fields}]"

    def _methods(self, member: str) -> Compared:
        for before, after in inherited_methods(*self._modules, self._name):
            is_asked = member in (self._name, after.name)
            if is_asked and (findings := self._functions(before, after).findings):
                return Compared(findings)
        return Compared()

    def _functions(self, before: Target, after: Target) -> Compared:
        touched = ChangedFunction(after, before, is_changed=True)
        with open_pair(self._versions, touched, self._budget, Known(), is_exact=True) as pair:
            changes = PairSearch(pair, self._seed).first_changes()
            findings = tuple(
                Finding(Grade.CONFIRMED, fault, change.run.call, old, new, "")
                for change in changes
                if not change.doubt
                for fault, old, new in [change.difference]
            )
            return Compared(findings, not changes and not pair.unproved(""))

    def _is_data(self, old: TreeVersion, new: TreeVersion) -> bool:
        """Return whether the name is only assigned, and has the same literal value in both."""
        [before], [after] = old.again([self._name]), new.again([self._name])
        is_plain = all(isinstance(n, ast.Assign | ast.AnnAssign) for n in (*self._old, *self._new))
        is_seen = before.status is Status.RETURNED and not is_opaque(parse(before.value))
        return is_plain and is_seen and before.value == after.value and not before.is_iterator

    def _changes_only_at(self, lines: Sequence[int]) -> bool:
        """Return whether the versions differ only in the functions that begin at these lines."""
        old, new = (
            [_without_function(node, line) for node in nodes]
            for nodes, line in zip((self._old, self._new), lines, strict=True)
        )
        return old == new


def _without_function(node: ast.AST, line: int) -> str:
    text = ast.dump(node)
    for part in ast.walk(node):
        if isinstance(part, Function | ast.Lambda) and first_line(part) == line:
            return text.replace(ast.dump(part), "", 1)
    return text


def _start_of(name: str, side: TreeVersion) -> int:
    """Return the line of the module at which the function of that name begins, or else 0."""
    code = f"__import__('inspect').unwrap({name}).__code__"
    [outcome] = side.again([f"{code}.co_firstlineno * ({name}.__module__ == __name__)"])
    return int(outcome.value) if outcome.value.isdigit() else 0


def _first_difference(old: TreeVersion, new: TreeVersion, views: Sequence[str]) -> Finding | None:
    """Return a finding for the first expression that differs, and is steady across processes."""
    runs = [side.again(views, elsewhere=other) for side in (old, new) for other in (False, True)]
    for view, before, again, after, still in zip(views, *runs, strict=True) if views else ():
        is_steady = in_words(before) == in_words(again) and in_words(after) == in_words(still)
        if before.status is Status.RETURNED and is_steady and _differs(before, after):
            now = f"raises {after.exception}" if after.exception else after.value
            return Finding(Grade.CONFIRMED, Fault.WRONG_VALUE, view, before.value, now, "")
    return None


def _differs(before: Outcome, after: Outcome) -> bool:
    if after.status is not Status.RETURNED:
        return bool(after.exception)
    # An object that has no literal may hold private parts, which are free to change.
    return not is_opaque(parse(before.value)) and bool(differences(before, after))
