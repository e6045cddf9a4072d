"""A few cases that between them show all that the many do."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate

from adversarial_validator.engine.edits import Edit
from adversarial_validator.engine.edits.screening import is_quick_answer, killers_of
from adversarial_validator.engine.run.checks import demand_of
from adversarial_validator.engine.run.runner import Runner
from adversarial_validator.engine.run.subject import Subject
from adversarial_validator.loop.emitted.cases import Case


@dataclass
class Duty:
    """What a case is kept for."""

    facts: dict[Hashable, str] = field(default_factory=dict)
    """Each with the reason that it gives."""
    kills: list[Edit] = field(default_factory=list)

    @property
    def reason(self) -> str:
        slips = (f"guards line {mutant.line} against a small slip" for mutant in self.kills)
        return next(iter([*self.facts.values(), *slips]), "")


@dataclass(frozen=True)
class Chooser:
    subject: Subject
    runner: Runner
    facts_of: Callable[[Case], dict[Hashable, str]]
    time_share: float

    def duties(self, cases: Sequence[Case], mutants: Sequence[Edit]) -> dict[Case, Duty]:
        """Each fact and each mutant goes to the first case that shows it."""
        duties, seen = {case: Duty() for case in cases}, set[Hashable]()
        for case in cases:
            duties[case].facts = {f: why for f, why in self.facts_of(case).items() if f not in seen}
            seen.update(duties[case].facts)
        for mutant, killer in zip(mutants, self.killers(cases, mutants), strict=True):
            if killer:
                duties[killer].kills.append(mutant)
        return {case: duty for case, duty in duties.items() if duty.reason}

    def killers(self, cases: Sequence[Case], mutants: Sequence[Edit]) -> list[Case | None]:
        pairs = [
            (case, demand_of(check, case.outcome.arcs if not case.looks else frozenset()))
            for case in cases
            if is_quick_answer(case.outcome)
            for check in case.checks
        ]
        demands = [demand for _, demand in pairs]
        found = killers_of(self.subject, mutants, demands, self.runner, self.time_share)
        return [None if at is None else pairs[at][0] for at in found]


def killed_in(duties: Iterable[Duty]) -> list[Edit]:
    return [mutant for duty in duties for mutant in duty.kills]


def within(cases: Sequence[Case], chars: int) -> list[Case]:
    """A mutant that survives is run on every call, and a call costs as much as it is long."""
    lengths = accumulate(len(case.check.call) for case in cases)
    return list(cases[: max(1, sum(length <= chars for length in lengths))])
