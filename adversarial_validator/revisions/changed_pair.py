"""Both versions of one function, each in its own tree and sandbox, on the same inputs."""

import ast
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

from adversarial_validator.arguments.scenario import Scenario
from adversarial_validator.arguments.validity import Validity
from adversarial_validator.compare.changes import Change, all_changes, direct_changes, sure_changes
from adversarial_validator.compare.pair import Pair, Run
from adversarial_validator.edits import Edit
from adversarial_validator.errors import OutOfTimeError
from adversarial_validator.git.paired_functions import ChangedFunction
from adversarial_validator.git.versions import Versions
from adversarial_validator.inputs.ancestry import spread
from adversarial_validator.inputs.search import Search
from adversarial_validator.inputs.search_pass import Batches, SearchPass, Source
from adversarial_validator.inputs.sources.climbing import Climber
from adversarial_validator.inputs.sources.extremes import extreme_scenarios
from adversarial_validator.revisions.blind_spots import blind_spot
from adversarial_validator.revisions.changed_lines import changed_lines
from adversarial_validator.revisions.side_by_side import side_by_side
from adversarial_validator.revisions.tree_version import TreeVersion, open_version
from adversarial_validator.run.budget import Budget
from adversarial_validator.run.outcomes import has_answer, lines_run
from adversarial_validator.run.subject import Subject
from adversarial_validator.run.variability import variability_of
from adversarial_validator.sandbox import Outcome
from adversarial_validator.source.outline import CONSTRUCTORS, Outline, first_line, last_line
from adversarial_validator.spec.examples import Recorded

SEARCH_SECONDS = 12.0
SEARCH_SHARE = 0.2
KEPT_SHARE = 0.5
"""Of the budget. No search runs into it, as following up on the calls takes time too."""
MAX_SMALL_STALLS = 6
AIMED_SCENARIOS = 250
MORE_PASSES = 2
MAX_CHASED = 3


@dataclass(frozen=True)
class Known:
    """What the user and the project's tests have shown of a function's calls."""

    examples: Sequence[str] = ()
    recorded: Recorded = field(default_factory=dict)


class _SearchBudget(Budget):
    """It also runs out once the function keeps stalling on small inputs, as each costs a wait."""

    def __init__(self, whole: Budget, stalled: set[str]) -> None:
        super().__init__(whole.seconds / 2)  # Whatever it finds is run by the other version too.
        latest = whole.deadline - whole.seconds * KEPT_SHARE
        self.deadline = min(whole.share(SEARCH_SHARE, SEARCH_SECONDS), latest)
        self._stalled = stalled

    def check(self) -> None:
        super().check()
        if sum(not re.search(r"\d{3}|\de", call) for call in self._stalled) >= MAX_SMALL_STALLS:
            raise OutOfTimeError("The function keeps stalling.")


class ChangedPair(Pair[TreeVersion]):
    def __init__(
        self, touched: ChangedFunction, old: TreeVersion, new: TreeVersion, *, is_exact: bool
    ) -> None:
        """With `is_exact`, nothing that the new version says of itself excuses it from a call."""
        super().__init__(old, new)
        self.touched, self.is_exact = touched, is_exact
        codes = old.subject.original, new.subject.original
        self._survivor: tuple[TreeVersion, Edit] | None = None
        """A mutant of the changed code that the finished search did not catch."""
        self._changed = {
            side: changed_lines(*versions, touched.altered, touched.apart)
            for side, versions in (("old", codes), ("new", codes[::-1]))
        }

    @property
    def compares_names(self) -> bool:
        """Callers in other modules may pass a public function's arguments by name."""
        name = self.old.subject.code.function.name
        is_public = not name.startswith("_") or name in CONSTRUCTORS
        return self.is_exact and is_public and not self.old.subject.code.name.startswith("_")

    @cached_property
    def keeps_docstring(self) -> bool:
        old, new = (side.subject.original.docstring.split() for side in (self.old, self.new))
        return old == new

    @cached_property
    def keeps_contract(self) -> bool:
        """The docstring and the annotations say what they said. Parameters may be added."""
        old, new = (_annotations(side) for side in (self.old, self.new))
        return self.keeps_docstring and all(new.get(n, old[n]) == old[n] for n in old)

    @property
    def has_changed_lines(self) -> bool:
        return any(self._changed.values())

    @property
    def missed_lines(self) -> tuple[list[int], list[int]]:
        """The changed ones of the old version and of the new that no compared call ran."""
        # A few calls that were never varied can show a difference, but cannot rule one out.
        unvaried = self.old.subject.domain.inner_calls
        runs = [run for run in self.runs if self._counts(run) and run.scenario not in unvaried]
        old = self._changed["old"] - lines_run(run.before for run in runs)
        return sorted(old), sorted(self._changed["new"] - lines_run(run.after for run in runs))

    def _counts(self, run: Run) -> bool:
        """A call that looked for files or variables may do more elsewhere. Mutants show that."""
        return self.is_exact or not run.after.touched_files

    @property
    def steady_subject(self) -> Subject:
        """The new version, marked if its results vary."""
        new = self.new
        varies = variability_of(new.subject, new.corpus.scenarios, new.runner)
        return replace(new.subject, variability=varies)

    def unproved(self, earlier: str) -> str:
        """In words, what keeps the calls so far from showing that the versions are alike."""
        if not any(has_answer(run.before) and self._counts(run) for run in self.runs):
            return "no call of ours runs it in the sandbox"
        old, new = (", ".join(map(str, lines)) for lines in self.missed_lines)
        if new:
            return f"no call runs line{'s' * (',' in new)} {new}"
        if old:
            return f"no call runs what was line{'s' * (',' in old)} {old} at {earlier}"
        if self._survivor:
            side, line = self._survivor[0], self._survivor[1].line
            place = f"line {line}" if side is self.new else f"what was line {line} at {earlier}"
            return f"no call would notice a small mistake in {place}"
        return ""

    def line_to_blame(self, outcome: Outcome | None = None) -> int:
        """Of the changed lines: the one that raised, or the first that ran, or the first."""
        function = self.new.subject.original.function
        own = set(range(first_line(function), last_line(function) + 1))
        changed, raised = self._changed["new"] & own, own & {outcome.line if outcome else 0}
        ran = lines_run([outcome] if outcome else [])
        choices = changed & raised, changed & ran, changed, raised
        return min(next(filter(None, choices), {function.lineno}))

    def search(self, seed: int, attacks: Iterable[list[Scenario]] = ()) -> Iterator[None]:
        """Each version leads the search to its own branches. It yields whenever `runs` grew.

        Each of a model's `attacks` is asked for only when the search has come to it.
        """
        sides = self.old, self.new
        searches = [Search(side.corpus, side.runner, seed + n) for n, side in enumerate(sides)]
        words = self.old.subject.words + self.new.subject.words
        subjects = [
            # Within one sandbox, the other version's text is the nearest thing to running it.
            replace(
                side.subject,
                words=words,
                trusted=None
                if side.subject.program.setup
                else side.subject.with_code(other.subject.code).program,
            )
            for side, other in (sides, sides[::-1])
        ]

        def draw_on(
            side: TreeVersion, sources: list[Source], beside: Outline | None = None
        ) -> None:
            subject = subjects[side is self.new]
            if code := side_by_side(subject.code, beside) if beside else subject.code:
                with self._searching(side):
                    searches[side is self.new].draw_on(sources, subject.with_code(code))

        for number in range(1 + MORE_PASSES):
            for place, side in enumerate(sides):
                if number == 0 or self.missed_lines[place]:
                    with self._searching(side):
                        searches[place].run(subjects[place])
                    yield
            if number == 0:
                draw_on(self.old, [self._varied, self._extremes], beside=None)
                yield
                for side, other in (sides, sides[::-1]):
                    draw_on(side, [Climber()], beside=other.subject.code)
                    yield
        for attack in attacks:
            draw_on(self.new, [partial(Climber().starting_at, attack), self._varied], beside=None)
            yield
        # An input that catches a mutant is one on which the two versions may part too.
        chased: list[tuple[TreeVersion, Edit]] = []
        while self.is_exact and not any(self.missed_lines):
            self._survivor = self._first_survivor()
            if not self._survivor or self._survivor in chased or len(chased) == MAX_CHASED:
                break
            chased.append(self._survivor)
            side, mutant = self._survivor
            code = side.subject.code
            draw_on(side, [Climber(), self._varied], Outline(mutant.applied_to(code), code.name))
            yield

    def _first_survivor(self) -> tuple[TreeVersion, Edit] | None:
        scenarios = [run.scenario for run in self.runs]
        for side, other in ((self.new, self.old), (self.old, self.new)):
            if mutant := blind_spot(side, other.subject.code, scenarios):
                return side, mutant
        return None

    def first_changes(
        self, seed: int, attacks: Iterable[list[Scenario]] = (), *, is_brief: bool = False
    ) -> list[Change]:
        """Search only until a difference is sure. A brief search makes one pass."""
        for _ in self.search(seed, attacks):
            if sure := direct_changes(self):
                return sure
            if is_brief:
                return sure_changes(self)
        return all_changes(self)

    def search_fully(self, seed: int) -> None:
        for _ in self.search(seed):
            pass

    def _varied(self, search: SearchPass) -> Batches:
        if parents := self._reaching_the_change():
            chosen = search.rng.choices(parents, k=search.affordable(AIMED_SCENARIOS))
            yield map(search.varier.vary, chosen)

    def _extremes(self, search: SearchPass) -> Batches:
        answered = [run.scenario for run in self.runs if has_answer(run.before)]
        return extreme_scenarios(search, self._reaching_the_change() or answered)

    def _reaching_the_change(self) -> list[Scenario]:
        """Return scenarios that run a changed line, as many for each path."""
        paths: dict[object, list[Scenario]] = {}
        for run in dict.fromkeys([*self.plain_runs, *self.runs]):
            ran = zip(self._changed.values(), (run.before, run.after), strict=True)
            if has_answer(run.before) and any(lines & lines_run([each]) for lines, each in ran):
                paths.setdefault((run.before.arcs, run.after.arcs), []).append(run.scenario)
        return [each for path in paths.values() for each in spread(path, 6)]

    @contextmanager
    def _searching(self, side: TreeVersion) -> Iterator[None]:
        """Afterwards, each version has the scenarios of both."""
        runner, budget = side.runner, side.runner.budget
        other = self.new if side is self.old else self.old
        budget.check()
        runner.budget = _SearchBudget(budget, runner.stalled_calls)
        with suppress(OutOfTimeError):
            yield
        runner.budget = budget
        domain = other.subject.domain
        found = [each for each in side.corpus.scenarios if each not in other.corpus.as_made]
        if list(domain.shapes) != list(side.subject.domain.shapes):
            found = list(filter(None, (domain.signature.input_in(each.call) for each in found)))
        other.corpus.add(other.subject, filter(domain.fits, found))
        self.scenarios = [*self.old.corpus.scenarios, *self.old.subject.domain.inner_calls]
        for cached in ("runs", "plain_runs"):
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
    assert touched.old
    with (
        open_version(versions, touched.old, budget, known.examples, _unjudged(known)) as old,
        open_version(versions, touched.new, budget, known.examples, known.recorded) as new,
    ):
        imports = tuple(dict.fromkeys(old.subject.program.imports + new.subject.program.imports))
        for side in (old, new):
            program = replace(side.subject.program, imports=imports)
            side.subject = replace(side.subject, program=program)
        yield ChangedPair(touched, old, new, is_exact=is_exact)


def _unjudged(known: Known) -> Recorded:
    """What the tests now expect says nothing about the old version."""
    return {
        name: tuple(replace(example, expected="", expectation=None) for example in examples)
        for name, examples in known.recorded.items()
    }


def _annotations(side: TreeVersion) -> dict[str, str]:
    written = {p.name: p.annotation for p in side.subject.domain.signature.parameters}
    written["return"] = side.subject.original.function.returns
    return {name: ast.unparse(node) if node else "" for name, node in written.items()}
