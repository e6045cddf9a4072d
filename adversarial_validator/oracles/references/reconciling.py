"""The single edits that make the code agree with a group of references everywhere."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from adversarial_validator.arguments.scenario import Scenario
from adversarial_validator.edits import Edit
from adversarial_validator.edits.screening import SurvivingEdits
from adversarial_validator.oracles.references.readability import (
    newly_dead_statements,
    readability,
    removes_logic,
)
from adversarial_validator.oracles.references.vote import ReferenceGroup
from adversarial_validator.run.checks import demand_of
from adversarial_validator.run.runner import Runner
from adversarial_validator.run.subject import Subject
from adversarial_validator.source.outline import Outline

MAX_EDITS = 8


@dataclass(frozen=True)
class ReconcilingEdits:
    edits: tuple[Edit, ...]
    """Those that leave the code tidy."""
    follows_docstring: bool
    """One brings in a documented constant or comparison, or a use for an idle variable."""
    removes_logic: bool
    is_untidy: bool
    """There are such edits, and each makes the code read worse, which speaks for the code."""
    changes_a_number: bool
    is_about_ties: bool
    """One makes a comparison strict or not, and none moves a number instead."""


class Reconciler:
    def __init__(self) -> None:
        self._surviving = SurvivingEdits()

    def edits_for(
        self, subject: Subject, scenarios: Sequence[Scenario], runner: Runner, group: ReferenceGroup
    ) -> ReconcilingEdits:
        code = subject.code
        demands = list(map(demand_of, group.checks([*group.disputes[:5], *group.answers])))
        matching = self._surviving.meeting(subject, group.members[0], demands, runner)[:MAX_EDITS]
        versions = {edit: Outline(edit.applied_to(code), code.name) for edit in matching}
        scores = {
            edit: readability(subject, edited)
            for edit, edited in versions.items()
            if newly_dead_statements(subject, edited, scenarios, runner) <= 0
        }
        changes_a_number = any(_changes_a_number(code, edit) for edit in matching)
        return ReconcilingEdits(
            tuple(edit for edit, score in scores.items() if score >= 1),
            follows_docstring=any(score > 1 for score in scores.values()),
            is_untidy=bool(matching) and not any(score >= 1 for score in scores.values()),
            removes_logic=any(removes_logic(code, edit) for edit in matching),
            changes_a_number=changes_a_number,
            is_about_ties=not changes_a_number and any(_moves_ties(code, e) for e in matching),
        )


def _changes_a_number(code: Outline, edit: Edit) -> bool:
    old, new = code.source[edit.start : edit.stop].lstrip("-"), edit.text.lstrip("-")
    return old != new and all(re.fullmatch(r"[\d._]+", text) for text in (old, new))


def _moves_ties(code: Outline, edit: Edit) -> bool:
    return {code.source[edit.start : edit.stop], edit.text} in ({"<", "<="}, {">", ">="})
