"""Both versions of one function, each in its own tree and sandbox, on the same inputs."""

import ast
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from adversarial_validator.engine.arguments.scenario import Scenario
from adversarial_validator.engine.arguments.validity import Validity
from adversarial_validator.engine.compare.pair import Pair, PairedRun
from adversarial_validator.engine.edits import Edit
from adversarial_validator.engine.run.budget import Budget
from adversarial_validator.engine.run.outcomes import has_answer, lines_run
from adversarial_validator.loop.revisions.changed_lines import changed_lines
from adversarial_validator.loop.revisions.tree_version import TreeVersion, open_version
from adversarial_validator.project.git.paired_functions import ChangedFunction
from adversarial_validator.project.git.versions import Versions
from adversarial_validator.project.spec.examples import Recorded
from adversarial_validator.reports.text import lines_in_words
from adversarial_validator.sandbox import Outcome
from adversarial_validator.source.outline import CONSTRUCTORS, first_line, last_line


@dataclass(frozen=True)
class Known:
    """What the user and the project's tests have shown of a function's calls."""

    examples: Sequence[str] = ()
    recorded: Recorded = field(default_factory=dict)


class Survivor(NamedTuple):
    """A mutant of one version's changed code that no compared call catches."""

    side: TreeVersion
    mutant: Edit


class ChangedPair(Pair[TreeVersion]):
    """A pair that also knows which lines changed, and whether the compared calls ran them."""

    def __init__(
        self, touched: ChangedFunction, old: TreeVersion, new: TreeVersion, *, is_exact: bool
    ) -> None:
        """With `is_exact`, the new version must match even on calls that it now rules out."""
        super().__init__(old, new)
        self.touched, self.is_exact = touched, is_exact
        codes = old.subject.original, new.subject.original
        self.survivor: Survivor | None = None
        self._old_lines, self._new_lines = (
            changed_lines(*versions, touched.altered, touched.apart)
            for versions in (codes, codes[::-1])
        )

    @property
    def compares_names(self) -> bool:
        """Whether callers in other modules may pass the arguments by name."""
        name = self.old.subject.code.function.name
        is_public = not name.startswith("_") or name in CONSTRUCTORS
        return self.is_exact and is_public and not self.old.subject.code.name.startswith("_")

    @cached_property
    def keeps_docstring(self) -> bool:
        old, new = (side.subject.original.docstring.split() for side in (self.old, self.new))
        return old == new

    @cached_property
    def keeps_contract(self) -> bool:
        """Whether the docstring and the annotations are unchanged. Parameters may be added."""
        old, new = (_annotations(side) for side in (self.old, self.new))
        return self.keeps_docstring and all(new.get(n, old[n]) == old[n] for n in old)

    @property
    def has_changed_lines(self) -> bool:
        return bool(self._old_lines or self._new_lines)

    @cached_property
    def missed_lines(self) -> tuple[list[int], list[int]]:
        """The changed lines that no compared call ran, in the old version and in the new."""
        # A few calls that were never varied can show a difference, but cannot rule one out.
        unvaried = self.old.subject.domain.inner_calls
        runs = [run for run in self.runs if self._counts(run) and run.scenario not in unvaried]
        old = self._old_lines - lines_run(run.before for run in runs)
        return sorted(old), sorted(self._new_lines - lines_run(run.after for run in runs))

    def _counts(self, run: PairedRun) -> bool:
        """Return whether the run counts as coverage.

        A call that touched files may do more outside the sandbox. In an exact comparison it still
        counts, since a surviving mutant would reveal the gap.
        """
        return self.is_exact or not run.after.outside_use

    def unproved(self, earlier: str) -> str:
        """Say why the calls so far do not show that the versions are alike, or "" if they do."""
        if not any(has_answer(run.before) and self._counts(run) for run in self.runs):
            return "no call of ours runs it in the sandbox"
        old, new = self.missed_lines
        if new:
            return f"no call runs {lines_in_words(new)}"
        if old:
            return f"no call runs what was {lines_in_words(old)} at {earlier}"
        if self.survivor:
            side, line = self.survivor.side, self.survivor.mutant.line
            place = f"line {line}" if side is self.new else f"what was line {line} at {earlier}"
            return f"no call would notice a small mistake in {place}"
        return ""

    def line_to_blame(self, outcome: Outcome | None = None) -> int:
        """Return the changed line that raised, or else the first that ran, or else the first."""
        function = self.new.subject.original.function
        own = set(range(first_line(function), last_line(function) + 1))
        changed, raised = self._new_lines & own, own & {outcome.line if outcome else 0}
        ran = lines_run([outcome] if outcome else [])
        choices = changed & raised, changed & ran, changed, raised
        return min(next(filter(None, choices), {function.lineno}))

    def runs_a_changed_line(self, run: PairedRun) -> bool:
        old, new = lines_run([run.before]), lines_run([run.after])
        return bool(old & self._old_lines or new & self._new_lines)

    def adopt_corpus(self) -> None:
        """Compare the versions on all that the search has found so far."""
        self.scenarios = [*self.old.corpus.scenarios, *self.old.subject.domain.inner_calls]
        for cached in ("runs", "plain_runs", "missed_lines"):
            vars(self).pop(cached, None)

    def validity(self, scenario: Scenario) -> Validity:
        if self.is_exact:  # The old version's answer vouches for a call as an example would.
            return min(self.old.subject.validity(scenario), Validity.PLAIN)
        return super().validity(scenario)

    def _in_new(self, scenario: Scenario) -> Scenario | None:
        shared = super()._in_new(scenario)
        return Scenario(scenario.call, {}) if shared is None and self.is_exact else shared


@contextmanager
def open_pair(
    versions: Versions,
    touched: ChangedFunction,
    budget: Budget,
    known: Known,
    *,
    is_exact: bool = False,
) -> Iterator[ChangedPair]:
    """Open a sandbox for each version of the function, and yield the two as a pair."""
    assert touched.old
    # What the tests now expect may not hold of the old version, so it gets only their calls.
    calls_only = {
        name: tuple(replace(example, expected="", expectation=None) for example in examples)
        for name, examples in known.recorded.items()
    }
    with (
        open_version(versions, touched.old, budget, known.examples, calls_only) as old,
        open_version(versions, touched.new, budget, known.examples, known.recorded) as new,
    ):
        imports = tuple(dict.fromkeys(old.subject.program.imports + new.subject.program.imports))
        for side in (old, new):
            program = replace(side.subject.program, imports=imports)
            side.subject = replace(side.subject, program=program)
        yield ChangedPair(touched, old, new, is_exact=is_exact)


def _annotations(side: TreeVersion) -> dict[str, str]:
    written = {p.name: p.annotation for p in side.subject.domain.signature.parameters}
    written["return"] = side.subject.original.function.returns
    return {name: ast.unparse(node) if node else "" for name, node in written.items()}
