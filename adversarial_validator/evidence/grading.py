"""Weighing all of the evidence about the current code."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from adversarial_validator.evidence.casefile import Casefile, Exhibit
from adversarial_validator.evidence.claims import Claim
from adversarial_validator.evidence.conduct import conduct_exhibits
from adversarial_validator.evidence.contradictions import (
    contradiction,
    trusted_claims,
    user_contradictions,
)
from adversarial_validator.evidence.failures import failure_exhibits
from adversarial_validator.evidence.panel import Camp, Panel
from adversarial_validator.evidence.screening import edits_meeting
from adversarial_validator.records import Grade

MAX_REFERENCES = 5
GIVE_UP_AFTER = 3


@dataclass(frozen=True)
class Assessment:
    exhibits: tuple[Exhibit, ...] = ()
    """Surest first."""
    claims: tuple[Claim, ...] = ()
    """Every expected value that is trusted, whether or not the code meets it."""
    has_open_question: bool = False
    """One of the questions is about a plain input."""
    wants_reference: bool = False

    @property
    def bugs(self) -> list[Exhibit]:
        return [exhibit for exhibit in self.exhibits if exhibit.finding.is_bug]

    @property
    def questions(self) -> list[Exhibit]:
        return [exhibit for exhibit in self.exhibits if not exhibit.finding.is_bug]


def assess(case: Casefile) -> Assessment:
    panel = Panel(case)
    claims = [*case.claims(), *trusted_claims(case, case.inputs)]
    exhibits = [*user_contradictions(case)]
    if not exhibits:
        exhibits += failure_exhibits(case, panel)
    exhibits += conduct_exhibits(case, case.current)
    has_bug = any(exhibit.finding.is_bug for exhibit in exhibits)

    support, opposition = panel.support, panel.opposition
    if support:
        claims += support.claims()
    elif opposition and not has_bug and not case.trusted:
        reason = _reason_to_believe(case, panel, opposition)
        exhibits += _dispute(case, panel, opposition, reason)
        claims += opposition.claims() if reason else ()
        has_bug = bool(reason)

    stated: dict[str, Claim] = {}
    for claim in claims:
        stated.setdefault(claim.call, claim)
    exhibits.sort(key=lambda exhibit: list(Grade).index(exhibit.finding.grade))
    wants_reference = not has_bug and _could_use_reference(case, panel, exhibits)
    asked = {exhibit.finding.call for exhibit in exhibits if not exhibit.finding.is_bug}
    is_open = any(candidate.call in asked for candidate in case.plain_inputs)
    return Assessment(tuple(exhibits), tuple(stated.values()), is_open, wants_reference)


def _reason_to_believe(case: Casefile, panel: Panel, camp: Camp) -> str | None:
    """Why the camp is likely right and the code wrong. References share mistakes, so it takes
    more than their agreement."""
    if not case.statement.text or len(camp.members) < 2:
        return None
    if edits_meeting(
        case, [claim.demand for claim in camp.claims([*camp.disputes[:5], *camp.answers])]
    ):
        return "One small edit makes the code agree with them on every input tried."
    if len(camp.members) >= 3 and len(camp.members) == case.references_asked:
        return "All of them agree on every input tried."
    return None


def _dispute(case: Casefile, panel: Panel, camp: Camp, reason: str | None) -> Iterator[Exhibit]:
    smallest = case.smallest(
        camp.disputes, lambda inputs: panel.still_disputed(camp, inputs).disputes
    )
    [claim] = panel.still_disputed(camp, [smallest]).claims()
    doubt = "That is too little to call it a bug."
    claim = replace(claim, basis=f"{claim.basis} {reason or doubt}")
    outcome = case.observe([smallest])[smallest]
    yield contradiction(case, claim, outcome, Grade.LIKELY if reason else Grade.QUESTION)


def _could_use_reference(case: Casefile, panel: Panel, exhibits: list[Exhibit]) -> bool:
    if case.trusted or case.variability or case.references_asked >= MAX_REFERENCES:
        return False
    if panel.support:
        return False
    return case.references_asked < GIVE_UP_AFTER or bool(panel.camps)
