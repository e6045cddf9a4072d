"""The rule for when references that disagree with the code are believed.

References from one model share mistakes, so it takes more than their agreement: a small edit
that reconciles the code with them, and the model's answer when it is asked for a value outright.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeAlias

from adversarial_validator.arguments.scenario import Scenario
from adversarial_validator.inputs.shrinking import smallest
from adversarial_validator.oracles.examples import contradiction
from adversarial_validator.oracles.judgement import Failure, Judgement
from adversarial_validator.oracles.references.reconciling import Reconciler, ReconcilingEdits
from adversarial_validator.oracles.references.vote import ReferenceGroup, ReferenceVote, vote_on
from adversarial_validator.records import Grade
from adversarial_validator.run.runner import Runner
from adversarial_validator.run.subject import Subject
from adversarial_validator.sandbox import Status
from adversarial_validator.sandbox.values import same
from adversarial_validator.source.outline import names_used, parameters_of

MAX_REFERENCES = 6
MIN_REFERENCES = 2
MAX_OPINIONS = 3
NEAR_SHARE = 0.25
VOTES_NEEDED = 3
_Reconcile: TypeAlias = Callable[[ReferenceGroup], ReconcilingEdits]


@dataclass(frozen=True)
class _Ruling:
    group: ReferenceGroup
    reason: str | None = None
    """Why the group is believed, if it is."""
    is_worth_asking: bool = True
    wants_opinion_on: str | None = None


class ReferenceOracle:
    def __init__(self) -> None:
        self._reconciler = Reconciler()

    def __call__(
        self, subject: Subject, scenarios: Sequence[Scenario], runner: Runner, known: Judgement
    ) -> Judgement:
        vote = vote_on(subject, subject.plain(scenarios), runner)
        reconcile = partial(self._reconciler.edits_for, subject, scenarios, runner)
        found = Judgement()
        if support := vote.support:
            found = Judgement(checks=tuple(support.checks()))
        elif vote.groups and not subject.trusted and not known.bugs:
            ruling = max(
                (_ruling(subject, vote, group, reconcile) for group in vote.groups),
                key=lambda r: (bool(r.reason), bool(r.wants_opinion_on), r.is_worth_asking),
            )
            is_settled = ruling.is_worth_asking and not ruling.wants_opinion_on
            found = Judgement(
                (_dispute(subject, ruling, runner),) if is_settled else (),
                tuple(ruling.group.checks()) if ruling.reason else (),
                doubt="The model's references disagree with it, and earned too little trust.",
                wants_opinion_on=ruling.wants_opinion_on,
            )
        wants_more = _could_use_reference(subject, vote, known + found, reconcile)
        return replace(found, wants_reference=wants_more)


def _could_use_reference(
    subject: Subject, vote: ReferenceVote, known: Judgement, reconcile: _Reconcile
) -> bool:
    asked = subject.references.asked
    if known.bugs or subject.trusted or subject.variability or asked >= MAX_REFERENCES:
        return False
    if support := vote.support:
        # A second voice can turn a crash on a plain input from a question into a bug.
        is_handled = any(question.scenario in support.answers for question in known.questions)
        return is_handled and len(support.members) < 2 and asked <= MIN_REFERENCES
    if asked < MIN_REFERENCES or (vote.groups and asked == MIN_REFERENCES):
        return True
    # Only a reference that is one edit from the code is worth a second opinion.
    return bool(subject.statement.text) and any(reconcile(group).edits for group in vote.groups)


def _ruling(
    subject: Subject, vote: ReferenceVote, group: ReferenceGroup, reconcile: _Reconcile
) -> _Ruling:
    voices = len(group.members)
    if voices == 1:
        # A lone reference that is far from the code is just wrong.
        is_near = len(group.disputes) <= NEAR_SHARE * len(group.answers)
        return _Ruling(group, is_worth_asking=is_near or bool(reconcile(group).edits))
    is_unstated = not subject.statement.text or _ignores_an_argument(subject, group)
    if is_unstated or vote.siding_with_code(group) >= voices:
        return _Ruling(group)
    edits = reconcile(group)
    if edits.edits:
        reason = "One small edit makes the code agree with them on every input tried."
    elif voices == subject.references.asked > 2 and not edits.is_untidy:
        reason = "All of them agree on every input tried."
    else:
        return _Ruling(group)
    # Leaving something out is the mistake that references share most.
    votes = voices + edits.follows_docstring - edits.removes_logic
    lead, unasked = _opinions(subject, vote, group)
    votes += max(-1, min(lead, 1))
    if unasked and lead < 1 and not (edits.follows_docstring and votes >= VOTES_NEEDED):
        return _Ruling(group, wants_opinion_on=unasked)
    return _Ruling(group, reason if votes >= VOTES_NEEDED else None)


def _opinions(
    subject: Subject, vote: ReferenceVote, group: ReferenceGroup
) -> tuple[int, str | None]:
    """By how many stated values the group leads the code, and the next call to ask about."""
    opinions, lead = subject.references.opinions, 0
    asked_kinds, unasked = [], []
    for scenario in group.disputes:
        theirs, ours = group.answers[scenario], vote.outcomes[scenario]
        if scenario.call in opinions:
            asked_kinds.append(theirs.value)
            if stated := opinions[scenario.call]:
                lead += same(stated, theirs.value) - same(stated, ours.value)
        elif theirs.status is Status.RETURNED:
            unasked.append(scenario)
    if len(asked_kinds) >= MAX_OPINIONS or not unasked:
        return lead, None
    return lead, min(unasked, key=lambda each: asked_kinds.count(group.answers[each].value)).call


def _ignores_an_argument(subject: Subject, group: ReferenceGroup) -> bool:
    """The docstring cannot have said all that the code does with it."""
    function = subject.code.function
    used = {parameter.arg for parameter in parameters_of(function)} & names_used(function)
    return any(used - {"self", "cls"} - names_used(member.function) for member in group.members)


def _dispute(subject: Subject, ruling: _Ruling, runner: Runner) -> Failure:
    def view(scenarios: Sequence[Scenario]) -> ReferenceGroup:
        return vote_on(subject, scenarios, runner).group_of(ruling.group.members)

    scenario = smallest(subject, ruling.group.disputes, lambda smaller: view(smaller).disputes)
    [check] = view([scenario]).checks()
    basis = f"{check.basis} {ruling.reason or 'That is too little to call it a bug.'}"
    grade = Grade.LIKELY if ruling.reason else Grade.QUESTION
    outcome = runner.outcome(subject, scenario)
    return contradiction(subject, replace(check, basis=basis), outcome, grade, scenario)
