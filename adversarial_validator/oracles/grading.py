"""Weighing all of the evidence about the current code."""

from dataclasses import dataclass, replace

from adversarial_validator.oracles.conduct import conduct_exhibits
from adversarial_validator.oracles.contradictions import (
    contradiction,
    trusted_claims,
    user_contradictions,
)
from adversarial_validator.oracles.crashes import failure_exhibits
from adversarial_validator.oracles.references.disputes import Arbiter
from adversarial_validator.oracles.references.vote import Panel, ReferenceGroup
from adversarial_validator.records import Grade
from adversarial_validator.run.casefile import Casefile, Exhibit
from adversarial_validator.run.checks import Claim

MAX_REFERENCES = 6
MIN_REFERENCES = 2


@dataclass(frozen=True)
class Assessment:
    exhibits: tuple[Exhibit, ...] = ()
    """Surest first."""
    claims: tuple[Claim, ...] = ()
    """Every expected value that is trusted, whether or not the code meets it."""
    doubt: str | None = None
    """Why the code cannot be said to pass, even if it has no bug."""
    wants_reference: bool = False
    wants_opinion_on: str | None = None
    """A call whose result, stated by the model, could settle a dispute."""

    @property
    def bugs(self) -> list[Exhibit]:
        return [exhibit for exhibit in self.exhibits if exhibit.finding.is_bug]

    @property
    def questions(self) -> list[Exhibit]:
        return [exhibit for exhibit in self.exhibits if not exhibit.finding.is_bug]


class Grader:
    def __init__(self, case: Casefile) -> None:
        self._case = case
        self._arbiter = Arbiter(case)

    def assess(self) -> Assessment:
        case = self._case
        panel = Panel(case)
        claims = [*case.claims(), *trusted_claims(case, case.inputs)]
        exhibits = [*user_contradictions(case)] or [*failure_exhibits(case, panel)]
        exhibits += conduct_exhibits(case, case.current)

        doubt = wants_opinion_on = None
        if panel.support:
            claims += panel.support.claims()
        elif panel.camps and not case.trusted and not _has_bug(exhibits):
            ruling = self._arbiter.rule_on(panel)
            if ruling.is_worth_asking and not ruling.wants_opinion_on:
                exhibits.append(_dispute(case, panel, ruling.camp, ruling.reason))
            claims += ruling.camp.claims() if ruling.reason else ()
            wants_opinion_on = ruling.wants_opinion_on
            doubt = "The model's references disagree with it, and earned too little trust."

        first_claims: dict[str, Claim] = {}
        for claim in claims:
            first_claims.setdefault(claim.call, claim)
        asked = {exhibit.finding.call for exhibit in exhibits if not exhibit.finding.is_bug}
        if any(candidate.call in asked for candidate in case.plain_inputs):
            doubt = "A question about an ordinary input is open. Answer it with --example."
        return Assessment(
            tuple(sorted(exhibits, key=lambda exhibit: list(Grade).index(exhibit.finding.grade))),
            tuple(first_claims.values()),
            doubt=doubt,
            wants_opinion_on=wants_opinion_on,
            wants_reference=not _has_bug(exhibits) and self._could_use_reference(panel, asked),
        )

    def _could_use_reference(self, panel: Panel, questions: set[str]) -> bool:
        case = self._case
        asked = case.references_asked
        if case.trusted or case.variability or asked >= MAX_REFERENCES:
            return False
        if support := panel.support:
            # A second voice can turn a crash on a plain input from a question into a bug.
            is_handled = any(candidate.call in questions for candidate in support.answers)
            return is_handled and len(support.members) < 2 and asked <= MIN_REFERENCES
        if asked < MIN_REFERENCES or (panel.camps and asked == MIN_REFERENCES):
            return True
        # Only a reference that is one edit from the code is worth a second opinion.
        return bool(case.statement.text) and any(
            self._arbiter.bridge(camp).edits for camp in panel.camps
        )


def _has_bug(exhibits: list[Exhibit]) -> bool:
    return any(exhibit.finding.is_bug for exhibit in exhibits)


def _dispute(case: Casefile, panel: Panel, camp: ReferenceGroup, reason: str | None) -> Exhibit:
    smallest = case.smallest(camp.disputes, lambda inputs: panel.view(camp, inputs).disputes)
    [claim] = panel.view(camp, [smallest]).claims()
    claim = replace(
        claim, basis=f"{claim.basis} {reason or 'That is too little to call it a bug.'}"
    )
    outcome = case.observe([smallest])[smallest]
    return contradiction(case, claim, outcome, Grade.LIKELY if reason else Grade.QUESTION)
