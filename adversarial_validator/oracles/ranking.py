"""How likely each finding is to be a bug, from the same evidence whichever oracle made it."""

from collections.abc import Sequence
from dataclasses import replace

from adversarial_validator.arguments.scenario import Scenario
from adversarial_validator.arguments.small_changes import Licence
from adversarial_validator.arguments.validity import Validity
from adversarial_validator.inputs.ancestry import descents, known_calls
from adversarial_validator.oracles.judgement import Failure
from adversarial_validator.oracles.references.vote import vote_on
from adversarial_validator.records import Fault, Grade, Origin
from adversarial_validator.run.outcomes import has_answer, has_failed
from adversarial_validator.run.runner import Runner
from adversarial_validator.run.subject import Subject
from adversarial_validator.sandbox import agree

MAX_VOTES = 3
_HOW_PYTHON_REFUSES = {"ValueError", "LookupError", "ArithmeticError"}


def ranked(
    subject: Subject, failures: Sequence[Failure], scenarios: Sequence[Scenario], runner: Runner
) -> list[Failure]:
    """The bugs as they were found, by grade. Then the questions, likeliest first."""
    bugs = [failure for failure in failures if failure.finding.is_bug]
    questions = [
        each._replace(finding=replace(each.finding, suspicion=points))
        for each in failures
        if not each.finding.is_bug
        for points in [_suspicion(subject, each, scenarios, runner)]
    ]
    return [
        *sorted(bugs, key=lambda bug: bug.finding.grade is not Grade.CONFIRMED),
        *sorted(questions, key=lambda question: -question.finding.suspicion),
    ]


def _suspicion(
    subject: Subject, failure: Failure, scenarios: Sequence[Scenario], runner: Runner
) -> int:
    """Invalid inputs are the main cause of false alarms, so validity counts double."""
    scenario = failure.scenario
    if scenario is None:  # It is about a sibling, or about several calls.
        return 2 * Validity.PLAIN + 1
    return (
        2 * _validity(subject, scenario, scenarios, runner)
        + _fault(subject, failure, scenario, runner)
        + _votes(subject, scenario, runner)
    )


def _validity(
    subject: Subject, scenario: Scenario, scenarios: Sequence[Scenario], runner: Runner
) -> int:
    level = int(subject.validity(scenario))
    if known_calls(subject, runner):
        descent = descents(subject, scenarios, runner).get(scenario)
        return level + bool(descent and descent.change.licence is not Licence.UNSURE)
    # Where we guessed the types, or most of our inputs fail, the fault is probably ours.
    plain = runner.observe(subject, subject.plain(scenarios)).values()
    return level - bool(subject.domain.guessed) - (2 * sum(map(has_answer, plain)) < len(plain))


def _fault(subject: Subject, failure: Failure, scenario: Scenario, runner: Runner) -> int:
    """2 if it goes against something written, and 0 if the error may serve as a refusal."""
    outcome = runner.outcome(subject, scenario)
    is_written = failure.check.origin in (Origin.USER, Origin.USER_REFERENCE)
    if is_written or failure.finding.fault is Fault.WRONG_TYPE:
        return 2
    return 0 if has_failed(outcome) and _HOW_PYTHON_REFUSES & {*outcome.type_names} else 1


def _votes(subject: Subject, scenario: Scenario, runner: Runner) -> int:
    """The most references that agree on another answer, less those that give the code's."""
    vote = vote_on(subject, [scenario], runner)
    answers = [answer for each in vote.references for answer in vote.answers(each).values()]
    others = [answer for answer in answers if not agree(answer, vote.outcomes[scenario])]
    against = max((sum(agree(one, other) for other in others) for one in others), default=0)
    return max(-MAX_VOTES, min(against - (len(answers) - len(others)), MAX_VOTES))
