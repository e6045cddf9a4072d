"""Weighing all of the evidence about the current code."""

import re
from dataclasses import dataclass, replace

from adversarial_validator.evidence.casefile import Casefile, Exhibit
from adversarial_validator.evidence.claims import Claim
from adversarial_validator.evidence.conduct import conduct_exhibits
from adversarial_validator.evidence.contradictions import (
    contradiction,
    trusted_claims,
    user_contradictions,
)
from adversarial_validator.evidence.edits import Edit
from adversarial_validator.evidence.failures import failure_exhibits
from adversarial_validator.evidence.panel import Camp, Panel
from adversarial_validator.evidence.readability import newly_dead_statements, readability
from adversarial_validator.evidence.screening import edits_meeting, edits_to_try
from adversarial_validator.records import Grade
from adversarial_validator.source.outline import Outline

MAX_REFERENCES = 5
MIN_REFERENCES = 2
NEAR_SHARE = 0.25
MAX_BRIDGES = 8


@dataclass(frozen=True)
class Assessment:
    exhibits: tuple[Exhibit, ...] = ()
    """Surest first."""
    claims: tuple[Claim, ...] = ()
    """Every expected value that is trusted, whether or not the code meets it."""
    doubt: str | None = None
    """Why the code cannot be said to pass, even if it has no bug."""
    wants_reference: bool = False

    @property
    def bugs(self) -> list[Exhibit]:
        return [exhibit for exhibit in self.exhibits if exhibit.finding.is_bug]

    @property
    def questions(self) -> list[Exhibit]:
        return [exhibit for exhibit in self.exhibits if not exhibit.finding.is_bug]


class Grader:
    def __init__(self, case: Casefile) -> None:
        self._case = case
        self._bridges: dict[tuple[Outline, Outline], list[Edit]] = {}

    def assess(self) -> Assessment:
        case = self._case
        panel = Panel(case)
        claims = [*case.claims(), *trusted_claims(case, case.inputs)]
        exhibits = [*user_contradictions(case)] or [*failure_exhibits(case, panel)]
        exhibits += conduct_exhibits(case, case.current)

        doubt = None
        if panel.support:
            claims += panel.support.claims()
        elif panel.camps and not case.trusted and not _has_bug(exhibits):
            reasons = [(camp, self._reason_to_believe(panel, camp)) for camp in panel.camps]
            camp, reason = max(reasons, key=lambda r: (bool(r[1]), self._is_worth_asking(r[0])))
            if reason or self._is_worth_asking(camp):
                exhibits.append(_dispute(case, panel, camp, reason))
            claims += camp.claims() if reason else ()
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
            wants_reference=not _has_bug(exhibits) and self._could_use_reference(panel, asked),
        )

    def _reason_to_believe(self, panel: Panel, camp: Camp) -> str | None:
        """References share mistakes, so it takes more than their agreement."""
        case, voices = self._case, len(camp.members)
        if not case.statement.text or voices < 2 or panel.siding_with_code(camp) >= voices:
            return None
        # Leaving something out is the mistake that references share most.
        if any(voices > 2 or not _removes_logic(case, edit) for edit in self._bridging_edits(camp)):
            return "One small edit makes the code agree with them on every input tried."
        if voices >= 3 and voices == case.references_asked:
            return "All of them agree on every input tried."
        return None

    def _is_worth_asking(self, camp: Camp) -> bool:
        """A lone reference that is far from the code is just wrong."""
        is_near = len(camp.disputes) <= NEAR_SHARE * len(camp.answers)
        return is_near or len(camp.members) > 1 or bool(self._bridging_edits(camp))

    def _bridging_edits(self, camp: Camp) -> list[Edit]:
        """The single edits that make the code match the camp everywhere, and leave it tidy."""
        case, code = self._case, self._case.current
        edits = self._bridges.get((code, camp.members[0]))
        demands = [claim.demand for claim in camp.claims([*camp.disputes[:5], *camp.answers])]
        matching = edits_meeting(case, edits_to_try(case) if edits is None else edits, demands)
        self._bridges[code, camp.members[0]] = [
            edit for edit in matching[:MAX_BRIDGES] if _leaves_tidy_code(case, edit)
        ]
        return self._bridges[code, camp.members[0]]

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
        return bool(case.statement.text) and any(map(self._bridging_edits, panel.camps))


def _leaves_tidy_code(case: Casefile, edit: Edit) -> bool:
    code = Outline(edit.applied_to(case.current), case.current.name)
    return readability(case, code) >= 1 and newly_dead_statements(case, code, case.inputs) <= 0


def _removes_logic(case: Casefile, edit: Edit) -> bool:
    old, new = case.current.source[edit.start : edit.stop], edit.text
    return len(re.findall(r"\w+", old)) - len(re.findall(r"\w+", new)) >= 2


def _has_bug(exhibits: list[Exhibit]) -> bool:
    return any(exhibit.finding.is_bug for exhibit in exhibits)


def _dispute(case: Casefile, panel: Panel, camp: Camp, reason: str | None) -> Exhibit:
    smallest = case.smallest(camp.disputes, lambda inputs: panel.view(camp, inputs).disputes)
    [claim] = panel.view(camp, [smallest]).claims()
    claim = replace(
        claim, basis=f"{claim.basis} {reason or 'That is too little to call it a bug.'}"
    )
    outcome = case.observe([smallest])[smallest]
    return contradiction(case, claim, outcome, Grade.LIKELY if reason else Grade.QUESTION)
