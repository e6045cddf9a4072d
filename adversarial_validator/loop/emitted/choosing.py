"""Picks a few cases that between them show every fact, and kill every mutant, that all do."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate

from adversarial_validator.engine.edits import Edit
from adversarial_validator.engine.edits.screening import is_quick_answer, killers_of
from adversarial_validator.engine.run.checks import demand_of
from adversarial_validator.engine.run.runner import Runner
from adversarial_validator.engine.run.subject import Subject
from adversarial_validator.loop.emitted.cases import CandidateCase


@dataclass
class Duty:
    """What a case is kept for."""

    facts: dict[Hashable, str] = field(default_factory=dict)
    """What the case is the first to show, each with its reason in words."""
    kills: list[Edit] = field(default_factory=list)

    @property
    def reason(self) -> str:
        guards = (f"guards line {mutant.line} against a small mistake" for mutant in self.kills)
        return next(iter([*self.facts.values(), *guards]), "")


@dataclass(frozen=True)
class Chooser:
    subject: Subject
    runner: Runner
    facts_of: Callable[[CandidateCase], dict[Hashable, str]]
    time_share: float

    def duties(
        self, cases: Sequence[CandidateCase], mutants: Sequence[Edit]
    ) -> dict[CandidateCase, Duty]:
        """Give each fact and mutant to the first case that shows it, and drop the idle cases."""
        duties, seen = {case: Duty() for case in cases}, set[Hashable]()
        for case in cases:
            duties[case].facts = {f: why for f, why in self.facts_of(case).items() if f not in seen}
            seen.update(duties[case].facts)
        for mutant, killer in zip(mutants, self.killers(cases, mutants), strict=True):
            if killer:
                duties[killer].kills.append(mutant)
        return {case: duty for case, duty in duties.items() if duty.reason}

    def killers(
        self, cases: Sequence[CandidateCase], mutants: Sequence[Edit]
    ) -> list[CandidateCase | None]:
        """Return, for each mutant, the first case that kills it, or None."""
        pairs = [
            (case, demand_of(check, case.outcome.arcs if not case.probes else frozenset()))
            for case in cases
            if is_quick_answer(case.outcome)
            for check in case.checks
        ]
        demands = [demand for _, demand in pairs]
        found = killers_of(self.subject, mutants, demands, self.runner, self.time_share)
        return [None if at is None else pairs[at][0] for at in found]


def killed_in(duties: Iterable[Duty]) -> list[Edit]:
    return [mutant for duty in duties for mutant in duty.kills]


def within(cases: Sequence[CandidateCase], chars: int) -> list[CandidateCase]:
    """Return the first cases whose calls fit in `chars`, and at least one.

    A mutant that survives is run on every call, and a longer call costs more.
    """
    lengths = accumulate(len(case.check.call) for case in cases)
    return list(cases[: max(1, sum(length <= chars for length in lengths))])
