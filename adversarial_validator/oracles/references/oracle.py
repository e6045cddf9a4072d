"""The rule for when references that disagree with the code are believed.

References from one model share mistakes, so it takes more than their agreement: a small edit
that reconciles the code with them, and the model's answer when it is asked for a value outright.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeAlias

from adversarial_validator.arguments.parts import parts_in
from adversarial_validator.arguments.scenario import Scenario, smallest_first
from adversarial_validator.compare.changes import sure_changes
from adversarial_validator.compare.pair import ReferencePair
from adversarial_validator.inputs.shrinking import smallest
from adversarial_validator.oracles.examples import contradiction
from adversarial_validator.oracles.judgement import Failure, Judgement
from adversarial_validator.oracles.references.reconciling import Reconciler, ReconcilingEdits
from adversarial_validator.oracles.references.vote import (
    ReferenceGroup,
    ReferenceVote,
    vote_on,
    with_follow_ups,
)
from adversarial_validator.oracles.trusted import failure_of
from adversarial_validator.records import Grade, Origin
from adversarial_validator.run.runner import Runner
from adversarial_validator.run.subject import Subject
from adversarial_validator.sandbox import Status
from adversarial_validator.sandbox.values import Name, render, same
from adversarial_validator.source.outline import names_used, parameters_of

MAX_REFERENCES = 6
MIN_REFERENCES = 2
MAX_OPINIONS = 3
NEAR_SHARE = 0.25
RARE_SHARE = 0.1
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
        vote = vote_on(subject, with_follow_ups(subject, subject.plain(scenarios), runner), runner)
        reconcile = partial(self._reconciler.edits_for, subject, scenarios, runner)
        found = Judgement()
        if support := vote.support:
            found = Judgement(
                _other_difference(subject, vote, support, runner), tuple(support.checks())
            )
        elif vote.groups and not subject.trusted and not known.bugs:
            ruling = max(
                (_ruling(subject, vote, group, reconcile) for group in vote.groups),
                key=lambda r: (bool(r.reason), bool(r.wants_opinion_on), r.is_worth_asking),
            )
            is_settled = ruling.is_worth_asking and not ruling.wants_opinion_on
            found = Judgement(
                (_dispute(subject, ruling, runner),) if is_settled else (),
                tuple(ruling.group.checks()) if ruling.reason else (),
                doubt="The model's references disagree with it, and earned too little trust. "
                "Add an example to the docstring, or try a larger --model.",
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
    return any(reconcile(group).edits for group in vote.groups)


def _ruling(
    subject: Subject, vote: ReferenceVote, group: ReferenceGroup, reconcile: _Reconcile
) -> _Ruling:
    voices = len(group.members)
    if _has_one_answer_to_everything(vote, group):
        return _Ruling(group, is_worth_asking=False)
    if voices == 1 and not (reconcile(group).edits and vote.siding_with(group)):
        # A lone reference that is far from the code is just wrong.
        is_near = len(group.disputes) <= NEAR_SHARE * len(group.answers)
        return _Ruling(group, is_worth_asking=is_near or bool(reconcile(group).edits))
    opposed = vote.siding_with_code(group)
    # A name says less than a docstring, so it must leave no reference in doubt.
    if opposed >= (voices if subject.statement.text else 1) or _ignores_an_argument(subject, group):
        return _Ruling(group)
    edits = reconcile(group)
    if not subject.statement.text and not _could_a_name_tell(group, edits):
        return _Ruling(group)
    if edits.edits:
        reason = "One small edit makes the code agree with them on every input tried."
    elif _loses_a_documented_result(subject, vote, group):
        return _Ruling(group, is_worth_asking=False)
    elif voices == subject.references.asked > 2 and not edits.is_untidy:
        reason = "All of them agree on every input tried."
    else:
        return _Ruling(group)
    votes = voices + vote.siding_with(group) + edits.follows_docstring
    votes -= edits.removes_logic or _overlooks_a_member(subject, group)
    lead, unasked = _opinions(subject, vote, group)
    votes += max(-1, min(lead, 1))
    if unasked and lead < 1 and not (edits.follows_docstring and votes >= VOTES_NEEDED):
        return _Ruling(group, wants_opinion_on=unasked)
    # On a rare edge, or with only a name to go by, the author may know what no reference does.
    # With no edit, there is nothing but their agreement.
    is_rare = len(group.disputes) < RARE_SHARE * len(group.answers)
    is_open = is_rare or not subject.statement.text or not edits.edits
    is_backed = lead > 0 or edits.follows_docstring or not is_open
    return _Ruling(group, reason if is_backed and votes >= VOTES_NEEDED else None)


def _could_a_name_tell(group: ReferenceGroup, edits: ReconcilingEdits) -> bool:
    """Not how a tie is broken, nor a rate, of which the model's usual one differs everywhere."""
    is_far = 2 * len(group.disputes) > len(group.answers)
    return bool(edits.edits) and not edits.is_about_ties and not (is_far and edits.changes_a_number)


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


def _has_one_answer_to_everything(vote: ReferenceVote, group: ReferenceGroup) -> bool:
    """References that never get past a guard all agree, whatever else they were meant to do."""
    ours = {vote.outcomes[each].value for each in group.answers}
    return len({answer.value for answer in group.answers.values()}) == 1 < len(ours)


def _loses_a_documented_result(
    subject: Subject, vote: ReferenceVote, group: ReferenceGroup
) -> bool:
    """The code gives a text that the docstring quotes, and they never do."""
    ours = {vote.outcomes[each].value for each in group.disputes}
    theirs = {answer.value for answer in group.answers.values()}
    return any(render(text) in ours - theirs for text in subject.stated_words.strings)


def _overlooks_a_member(subject: Subject, group: ReferenceGroup) -> bool:
    """They differ only on a member of an enum that neither they nor the docstring speak of."""

    def members_in(scenario: Scenario) -> set[str]:
        return {part.dotted for part in parts_in(scenario) if isinstance(part, Name)}

    usual = Counter(member for each in group.agreed for member in members_in(each))
    return any(
        2 * usual[member] < len(group.agreed)
        and not subject.statement.mentions(member.rpartition(".")[2])
        and not any(member in each.text(each.function) for each in group.members)
        for member in set.intersection(*map(members_in, group.disputes))
    )


def _dispute(subject: Subject, ruling: _Ruling, runner: Runner) -> Failure:
    def view(scenarios: Sequence[Scenario]) -> ReferenceGroup:
        return vote_on(subject, scenarios, runner).group_of(ruling.group.members)

    scenario = smallest(subject, ruling.group.disputes, lambda smaller: view(smaller).disputes)
    [check] = view([scenario]).checks()
    basis = f"{check.basis} {ruling.reason or 'That is too little to call it a bug.'}"
    grade = Grade.LIKELY if ruling.reason else Grade.QUESTION
    [outcome] = runner.run_checks(subject, [check])
    return contradiction(subject, replace(check, basis=basis), outcome, grade, scenario.origin)


def _other_difference(
    subject: Subject, vote: ReferenceVote, support: ReferenceGroup, runner: Runner
) -> tuple[Failure, ...]:
    """Ask about a difference beside the results, if every supporting reference shows one."""
    refused = {each for each, o in vote.answers(support.members[0]).items() if o.deliberate}
    agreed = smallest_first(each for each in support.agreed | refused if each.origin is each)
    programs = (subject.with_code(member).program for member in support.members)
    pairs = [ReferencePair(program, subject, runner, agreed) for program in programs]
    changes = list(map(sure_changes, pairs))
    if not all(changes):
        return ()
    basis = f"An implementation written {support.source} gives the same results, but does this."
    return (failure_of(pairs[0], changes[0][0], Grade.QUESTION, Origin.MODEL_REFERENCES, basis),)
