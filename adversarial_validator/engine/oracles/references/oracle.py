"""Judges the code by the model's references, and asks for more while they could matter."""

import math
from collections.abc import Sequence
from dataclasses import replace

from adversarial_validator.engine.arguments.scenario import Scenario, smallest_first
from adversarial_validator.engine.compare.changes import BehaviourChange, sure_changes
from adversarial_validator.engine.compare.differences import Aspect
from adversarial_validator.engine.compare.pair import ReferencePair
from adversarial_validator.engine.oracles.examples import contradiction
from adversarial_validator.engine.oracles.judgement import ANSWER, Failure, Judgement, Rival
from adversarial_validator.engine.oracles.references.disputes import Dispute, Evidence, Realism
from adversarial_validator.engine.oracles.references.rule import LIKELY, ORDERS, QUESTION, score
from adversarial_validator.engine.oracles.trusted import failure_of
from adversarial_validator.engine.run.runner import Runner
from adversarial_validator.engine.run.subject import Subject
from adversarial_validator.engine.run.variability import is_repeatable
from adversarial_validator.records import Grade, Origin

MAX_REFERENCES = 3
_UNSETTLED = (
    "The model's references disagree with it, and earned too little trust. "
    "Add an example to the docstring, or try a larger --model."
)


def judge_by_references(
    subject: Subject, scenarios: Sequence[Scenario], runner: Runner, known: Judgement
) -> Judgement:
    if subject.trusted or known.bugs or not is_repeatable(subject, runner):
        return Judgement()
    evidence = Evidence(subject, scenarios, runner)
    remaining = MAX_REFERENCES - subject.references.asked
    unasked = 1 - len(subject.references.preferences.get(subject.code.source, ())) / ORDERS
    strongest = next((each for each in evidence.disputes if each.can_convict), None)
    # The preference takes the most reading, so it is asked for only while it decides the case.
    if (
        strongest
        and _is_likely(strongest, consensus=-remaining, preference=unasked)
        and not _is_likely(strongest, consensus=-remaining, preference=-unasked)
    ):
        rival = Rival(strongest.reference, strongest.scenario.call)
        return Judgement(wants_preference_for=rival, doubt=_UNSETTLED)
    if strongest and strongest.score >= LIKELY:
        found = _believed(subject, evidence, strongest, runner)
        is_settled = _is_likely(strongest, consensus=-remaining, preference=-unasked)
    else:
        found = _supported(subject, evidence, runner)
        if asked := next((each for each in evidence.disputes if each.score >= QUESTION), None):
            question = _failure(subject, evidence, asked, runner, Grade.QUESTION)
            believed = _believed(subject, evidence, asked, runner)
            # A mere doubt about an edge does not keep the code from passing.
            is_open = asked.realism >= Realism.ORDINARY or asked.score >= LIKELY
            found += Judgement((question,), doubt=ANSWER if is_open else None, if_believed=believed)
        # A failing test hints that the first reference shares the code's mistake.
        meets_tests = evidence.passed_tests(subject.code) == set(subject.references.tests)
        has_second_opinion = subject.references.asked > 1
        is_answered = (
            bool(evidence.supporters or asked)
            if has_second_opinion
            else bool(evidence.supporters) and meets_tests
        )
        may_convict = any(_is_likely(each, remaining, unasked) for each in evidence.disputes)
        is_settled = is_answered and not may_convict
    return replace(found, wants_reference=remaining > 0 and not is_settled)


def _is_likely(dispute: Dispute, consensus: float, preference: float) -> bool:
    """Return whether it would be a likely bug if further replies moved two signals this far."""
    now = dispute.signals
    then = now._replace(consensus=now.consensus + consensus, preference=now.preference + preference)
    return score(then) >= LIKELY


def _believed(subject: Subject, evidence: Evidence, dispute: Dispute, runner: Runner) -> Judgement:
    """Return the judgement that follows if the dispute's reference is right."""
    failure = _failure(subject, evidence, dispute, runner, Grade.LIKELY)
    least = min(dispute.realism, Realism.ORDINARY)
    vouched = evidence.vouched_by(dispute.reference, least)
    basis = f"An implementation written {subject.blind_source} gives this."
    checks = (evidence.check_on(dispute.reference, each, basis) for each in vouched)
    return Judgement((failure,), (failure.check, *checks))


def _supported(subject: Subject, evidence: Evidence, runner: Runner) -> Judgement:
    """Return the judgement that follows if the code is right wherever its supporters agree."""
    if not evidence.supporters:
        return Judgement(doubt=_UNSETTLED if evidence.disputes else None)
    first = evidence.supporters[0]
    basis = f"An implementation written {subject.blind_source} gives"
    ballot = evidence.ballots[first]
    agreed = smallest_first(s for s in ballot.agreed if evidence.realism(s) >= Realism.ORDINARY)
    checks = tuple(evidence.check_on(first, each, f"{basis} this.") for each in agreed)
    # The references vote on results. Any other difference is worth a question if all show one.
    refused = [each for each, outcome in evidence.outcomes.items() if outcome.deliberate]
    tried = (*agreed, *subject.plain(refused))
    calls = [each for each in tried if each.origin is each and each not in evidence.test_calls]
    programs = (subject.with_code(each).program for each in evidence.supporters)
    pairs = [ReferencePair(program, subject, runner, calls) for program in programs]
    changes = [list(filter(_is_worth_asking, sure_changes(pair))) for pair in pairs]
    if not all(changes):
        return Judgement(checks=checks)
    basis += " the same results, but does this."
    question = failure_of(pairs[0], changes[0][0], Grade.QUESTION, Origin.MODEL_REFERENCES, basis)
    return Judgement((question,), checks)


def _is_worth_asking(change: BehaviourChange) -> bool:
    """Nobody wants code to spoil its arguments merely because a reference does."""
    before, after = change.run.before, change.run.after
    is_tidier = change.aspect is Aspect.ARGUMENTS and not after.changed_arguments
    return before.status is after.status and not is_tidier


def _failure(
    subject: Subject, evidence: Evidence, dispute: Dispute, runner: Runner, grade: Grade
) -> Failure:
    signals, scenario = dispute.signals, dispute.scenario
    count = dispute.votes.agreeing + 1
    who = f"{count} implementations" if count > 1 else "An implementation"
    basis = f"{who} written {subject.blind_source} {'give' if count > 1 else 'gives'} this."
    if dispute.has_test:
        basis += " A test written likewise fails on your code, and passes there."
    if signals.preference < 0:
        basis += " Shown both, the model prefers your code."
    if dispute.votes.opposing:
        basis += " Another sides with your code."
    check = evidence.check_on(dispute.reference, scenario, basis)
    [outcome] = runner.run_checks(subject, [check])
    shown = None if scenario in evidence.test_calls else scenario.origin
    failure = contradiction(subject, check, outcome, grade, shown)
    percent = round(100 / (1 + math.exp(-dispute.score)))
    return failure._replace(finding=replace(failure.finding, suspicion=percent))
