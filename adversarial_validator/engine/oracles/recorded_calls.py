"""Replays the calls that the project's tests made, and keeps those that end as they did then."""

from dataclasses import replace

from adversarial_validator.engine.run.checks import holds
from adversarial_validator.engine.run.outcomes import has_answer
from adversarial_validator.engine.run.runner import Runner
from adversarial_validator.engine.run.subject import Subject
from adversarial_validator.project.spec.examples import Example
from adversarial_validator.records import Check, Origin
from adversarial_validator.sandbox import Outcome, Status
from adversarial_validator.sandbox.values import pauses_in


def with_faithful_recordings(subject: Subject, runner: Runner) -> Subject:
    """Drop the recorded calls that do not replay, or that the user has given an example for.

    No note is made, since the fault would lie in our copy of the call or in the clock.
    """
    name, signature = subject.program.name, subject.domain.signature
    if not (recorded := subject.recorded.get(name)):
        return subject
    scenarios = {example: signature.input_in(example.call) for example in recorded}
    calls = [*(e.call for e in recorded), *(s.call for s in scenarios.values() if s)]
    outcomes = dict(zip(calls, runner.run(subject.program, calls, measure=True), strict=True))
    stated = {signature.input_in(example.call) for example in subject.given} - {None}

    def is_faithful(example: Example) -> bool:
        outcome, scenario = outcomes[example.call], scenarios[example]
        as_searched = outcomes[scenario.call] if scenario else outcome
        return _ends_as_recorded(example, outcome) and as_searched.status is outcome.status

    kept = tuple(e for e in recorded if is_faithful(e) and scenarios[e] not in stated)
    if kept == recorded:
        return subject
    return replace(subject, recorded={**subject.recorded, name: kept}).told()


def _ends_as_recorded(example: Example, outcome: Outcome) -> bool:
    if not example.is_recorded:  # A failed assertion, which the code is known to break.
        return True
    if example.expectation is None and pauses_in(example.call):
        return has_answer(outcome) or outcome.message.startswith("raised SystemExit")
    if example.expectation is None:
        return outcome.status is Status.RETURNED or outcome.exception == example.expected != ""
    return holds(Check(example.call, example.expectation, example.expected, Origin.USER), outcome)
