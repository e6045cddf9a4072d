"""The search for an input on which two versions of a function differ."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from itertools import chain

from adversarial_validator.engine.arguments.scenario import Scenario
from adversarial_validator.engine.compare.changes import (
    BehaviourChange,
    all_changes,
    direct_changes,
    doubtful_changes,
    sure_changes,
)
from adversarial_validator.engine.compare.pair import by_path
from adversarial_validator.engine.inputs.search import Search
from adversarial_validator.engine.inputs.search_pass import Batches, SearchPass, Source
from adversarial_validator.engine.inputs.sources.climbing import Climber
from adversarial_validator.engine.inputs.sources.extremes import extreme_scenarios
from adversarial_validator.engine.run.budget import Budget
from adversarial_validator.engine.run.outcomes import has_answer
from adversarial_validator.engine.run.subject import Subject
from adversarial_validator.errors import OutOfTimeError
from adversarial_validator.loop.revisions.blind_spots import blind_spot
from adversarial_validator.loop.revisions.changed_pair import ChangedPair, Survivor
from adversarial_validator.loop.revisions.side_by_side import side_by_side
from adversarial_validator.loop.revisions.tree_version import TreeVersion
from adversarial_validator.sampling import spread
from adversarial_validator.source.outline import Outline

SEARCH_SECONDS = 12.0
SEARCH_SHARE = 0.2
KEPT_SHARE = 0.5
"""The share of the budget that no search may use, since the follow-ups take time too."""
MAX_SMALL_STALLS = 6
AIMED_SCENARIOS = 250
MORE_PASSES = 2
MAX_CHASED = 3


class PairSearch:
    """Each version leads the search to its own branches, and then runs the other's inputs too."""

    def __init__(self, pair: ChangedPair, seed: int) -> None:
        self._pair, self._others = pair, {pair.old: pair.new, pair.new: pair.old}
        self._seed = seed
        self._searches = {
            side: Search(side.corpus, side.runner, seed + number)
            for number, side in enumerate(self._others)
        }
        self._subjects = {side: self._beside_the_other(side) for side in self._others}

    def first_changes(self, attacks: Iterable[Sequence[Scenario]] = ()) -> list[BehaviourChange]:
        """Search until a difference is sure. The model's `attacks` are consumed only if needed."""
        return (
            self._first_sure(self._explore(attacks))
            or self._first_sure(self._chase_mutants())
            or doubtful_changes(self._pair)
        )

    def changes_in_caller(self) -> list[BehaviourChange]:
        """Like `first_changes`, for an unedited function that calls only edits which have passed.

        Climbing to its own rare branches says little of those edits, and takes most of the time.
        So the full search is made only if a plain one finds a difference, or leaves a doubt.
        """
        pair, old = self._pair, self._pair.old
        with self._searching(old):
            Search(old.corpus, old.runner, self._seed, guided=False).run(self._subjects[old])
        self._draw_on(old, [self._varied, self._extremes])
        if pair.unproved("") or all_changes(pair) or self._first_survivor():
            return self.first_changes()
        return []

    def brief_changes(self) -> list[BehaviourChange]:
        """Return what a single pass finds."""
        next(self._explore(()))
        return sure_changes(self._pair)

    def run_fully(self) -> None:
        for _ in chain(self._explore(()), self._chase_mutants()):
            pass

    def _first_sure(self, steps: Iterator[None]) -> list[BehaviourChange]:
        """Take the steps until a call differs. Follow-ups are slow, so they wait for the end."""
        has_searched = False
        for _ in steps:
            has_searched = True
            if sure := direct_changes(self._pair):
                return sure
        return sure_changes(self._pair) if has_searched else []

    def _explore(self, attacks: Iterable[Sequence[Scenario]]) -> Iterator[None]:
        """Yield whenever the pair has more scenarios."""
        pair = self._pair
        for side in self._others:
            self._make_pass(side)
            yield
        self._draw_on(pair.old, [self._varied, self._extremes])
        yield
        for side, other in self._others.items():
            self._climb_to_difference(side, other.subject.code)
            yield
        for _ in range(MORE_PASSES):
            for place, side in enumerate(self._others):
                if pair.missed_lines[place]:
                    self._make_pass(side)
                    yield
        for attack in attacks:
            self._draw_on(pair.new, [partial(Climber().starting_at, attack), self._varied])
            yield

    def _chase_mutants(self) -> Iterator[None]:
        """Seek inputs that kill surviving mutants, as the two versions may differ on those too."""
        pair, chased = self._pair, list[Survivor]()
        while pair.is_exact and not any(pair.missed_lines):
            pair.survivor = survivor = self._first_survivor()
            if not survivor or survivor in chased or len(chased) == MAX_CHASED:
                return
            chased.append(survivor)
            code = survivor.side.subject.code
            mutated = Outline(survivor.mutant.applied_to(code), code.name)
            self._climb_to_difference(survivor.side, mutated, self._varied)
            yield

    def _first_survivor(self) -> Survivor | None:
        scenarios = [run.scenario for run in self._pair.runs]
        for side, other in reversed(self._others.items()):
            if mutant := blind_spot(side, other.subject.code, scenarios):
                return Survivor(side, mutant)
        return None

    def _make_pass(self, side: TreeVersion) -> None:
        with self._searching(side):
            self._searches[side].run(self._subjects[side])

    def _draw_on(self, side: TreeVersion, sources: Sequence[Source]) -> None:
        with self._searching(side):
            self._searches[side].draw_on(sources, self._subjects[side])

    def _climb_to_difference(self, side: TreeVersion, other: Outline, *more: Source) -> None:
        """Search for inputs on which an expression of this version and of `other` differ."""
        if probed := side_by_side(side.subject.code, other):
            with self._searching(side):
                subject = self._subjects[side].with_code(probed)
                self._searches[side].draw_on([Climber(), *more], subject)

    def _varied(self, search: SearchPass) -> Batches:
        if parents := self._reaching_the_change():
            chosen = search.rng.choices(parents, k=search.affordable(AIMED_SCENARIOS))
            yield map(search.varier.vary, chosen)

    def _extremes(self, search: SearchPass) -> Batches:
        answered = [run.scenario for run in self._pair.runs if has_answer(run.before)]
        return extreme_scenarios(search, self._reaching_the_change() or answered)

    def _reaching_the_change(self) -> list[Scenario]:
        """Return scenarios that run a changed line, a few for each path."""
        pair = self._pair
        runs = dict.fromkeys([*pair.plain_runs, *pair.runs])
        reaching = (run for run in runs if has_answer(run.before) and pair.runs_a_changed_line(run))
        return [run.scenario for path in by_path(reaching) for run in spread(path, 6)]

    def _beside_the_other(self, side: TreeVersion) -> Subject:
        """Return the subject with both versions' constants, and the other's code as a reference."""
        subject, other = side.subject, self._others[side].subject
        trusted = None if subject.program.setup else subject.with_code(other.code).program
        words = self._pair.old.subject.words + self._pair.new.subject.words
        return replace(subject, words=words, trusted=trusted)

    @contextmanager
    def _searching(self, side: TreeVersion) -> Iterator[None]:
        """Give one side's search its own budget, and then share what it found with the other."""
        runner, budget, other = side.runner, side.runner.budget, self._others[side]
        budget.check()
        runner.budget = _SearchBudget(budget, runner.stalled_calls)
        try:
            with suppress(OutOfTimeError):
                yield
        finally:
            runner.budget = budget
        domain = other.subject.domain
        found = [each for each in side.corpus.scenarios if each not in other.corpus.as_made]
        if list(domain.shapes) != list(side.subject.domain.shapes):
            found = list(filter(None, (domain.signature.input_in(each.call) for each in found)))
        other.corpus.add(other.subject, filter(domain.fits, found))
        self._pair.adopt_corpus()


class _SearchBudget(Budget):
    """A budget that also runs out if the function keeps stalling on small inputs."""

    def __init__(self, whole: Budget, stalled: set[str]) -> None:
        super().__init__(whole.seconds / 2)  # Whatever it finds is run by the other version too.
        latest = whole.deadline - whole.seconds * KEPT_SHARE
        self.deadline = min(whole.share(SEARCH_SHARE, SEARCH_SECONDS), latest)
        self._stalled = stalled

    def check(self) -> None:
        super().check()
        if sum(not re.search(r"\d{3}|\de", call) for call in self._stalled) >= MAX_SMALL_STALLS:
            raise OutOfTimeError("The function keeps stalling.")
