"""The rule for when references that disagree with the code are believed.

References from one model share mistakes, so it takes more than their agreement: a small edit
that reconciles the code with them, and the model's answer when it is asked for a value outright.
"""

import re
from dataclasses import dataclass

from adversarial_validator.edits import Edit
from adversarial_validator.edits.readability import newly_dead_statements, readability
from adversarial_validator.edits.screening import edits_meeting, edits_to_try
from adversarial_validator.oracles.references.vote import Panel, ReferenceGroup
from adversarial_validator.run.casefile import Casefile
from adversarial_validator.sandbox import Status
from adversarial_validator.sandbox.values import same
from adversarial_validator.source.outline import Outline, names_used, parameters_of

NEAR_SHARE = 0.25
MAX_BRIDGES = 8
MAX_OPINIONS = 3
VOTES_NEEDED = 3


@dataclass(frozen=True)
class Bridge:
    """The single edits that make the code match a camp everywhere."""

    edits: tuple[Edit, ...]
    """Those that leave it tidy."""
    follows_docstring: bool
    """One brings in a documented constant or comparison, or a use for an idle variable."""
    removes_logic: bool
    is_untidy: bool
    """There are such edits, and each makes the code read worse, which speaks for the code."""


@dataclass(frozen=True)
class Ruling:
    camp: ReferenceGroup
    reason: str | None = None
    """Why the camp is believed, if it is."""
    is_worth_asking: bool = False
    wants_opinion_on: str | None = None


class Arbiter:
    def __init__(self, case: Casefile) -> None:
        self._case = case
        self._matching: dict[tuple[Outline, Outline], list[Edit]] = {}

    def rule_on(self, panel: Panel) -> Ruling:
        """The ruling on the camp with the best case."""
        return max(
            (self._ruling(panel, camp) for camp in panel.camps),
            key=lambda r: (bool(r.reason), bool(r.wants_opinion_on), r.is_worth_asking),
        )

    def _ruling(self, panel: Panel, camp: ReferenceGroup) -> Ruling:
        case, voices = self._case, len(camp.members)
        if voices == 1:
            # A lone reference that is far from the code is just wrong.
            is_near = len(camp.disputes) <= NEAR_SHARE * len(camp.answers)
            return Ruling(camp, is_worth_asking=is_near or bool(self.bridge(camp).edits))
        is_unstated = not case.statement.text or _ignores_an_argument(case, camp)
        if is_unstated or panel.siding_with_code(camp) >= voices:
            return Ruling(camp, is_worth_asking=True)
        bridge = self.bridge(camp)
        if bridge.edits:
            reason = "One small edit makes the code agree with them on every input tried."
        elif voices == case.references_asked > 2 and not bridge.is_untidy:
            reason = "All of them agree on every input tried."
        else:
            return Ruling(camp, is_worth_asking=True)
        # Leaving something out is the mistake that references share most.
        votes = voices + bridge.follows_docstring - bridge.removes_logic
        lead, unasked = self._opinions(panel, camp)
        votes += max(-1, min(lead, 1))
        if unasked and lead < 1 and not (bridge.follows_docstring and votes >= VOTES_NEEDED):
            return Ruling(camp, is_worth_asking=True, wants_opinion_on=unasked)
        return Ruling(camp, reason if votes >= VOTES_NEEDED else None, is_worth_asking=True)

    def _opinions(self, panel: Panel, camp: ReferenceGroup) -> tuple[int, str | None]:
        """By how many stated values the camp leads the code, and the next call to ask about."""
        opinions, lead = self._case.opinions, 0
        asked_kinds, unasked = [], []
        for candidate in camp.disputes:
            theirs, ours = camp.answers[candidate], panel.outcomes[candidate]
            if candidate.call in opinions:
                asked_kinds.append(theirs.value)
                if stated := opinions[candidate.call]:
                    lead += same(stated, theirs.value) - same(stated, ours.value)
            elif theirs.status is Status.RETURNED:
                unasked.append(candidate)
        if len(asked_kinds) >= MAX_OPINIONS or not unasked:
            return lead, None
        return lead, min(unasked, key=lambda i: asked_kinds.count(camp.answers[i].value)).call

    def bridge(self, camp: ReferenceGroup) -> Bridge:
        case, key = self._case, (self._case.current, camp.members[0])
        demands = [claim.demand for claim in camp.claims([*camp.disputes[:5], *camp.answers])]
        edits = self._matching[key] if key in self._matching else edits_to_try(case)
        matching = self._matching[key] = edits_meeting(case, edits, demands)[:MAX_BRIDGES]
        versions = {e: Outline(e.applied_to(case.current), case.current.name) for e in matching}
        scores = {
            edit: readability(case, code)
            for edit, code in versions.items()
            if newly_dead_statements(case, code, case.inputs) <= 0
        }
        return Bridge(
            tuple(edit for edit, score in scores.items() if score >= 1),
            follows_docstring=any(score > 1 for score in scores.values()),
            is_untidy=bool(matching) and not any(score >= 1 for score in scores.values()),
            removes_logic=any(_removes_logic(case, edit) for edit in matching),
        )


def _ignores_an_argument(case: Casefile, camp: ReferenceGroup) -> bool:
    """The docstring cannot have said all that the code does with it."""
    function = case.current.function
    used = {parameter.arg for parameter in parameters_of(function)} & names_used(function)
    return any(used - {"self", "cls"} - names_used(member.function) for member in camp.members)


def _removes_logic(case: Casefile, edit: Edit) -> bool:
    old, new = case.current.source[edit.start : edit.stop], edit.text
    return len(re.findall(r"\w+", old)) - len(re.findall(r"\w+", new)) >= 2
