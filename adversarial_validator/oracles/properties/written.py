"""Properties that the model writes from the docstring, where it cannot write the function.

Each is tested before it is believed: on the known calls, and against small edits of the code.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from adversarial_validator.arguments.scenario import Scenario
from adversarial_validator.edits.readability import readability, removes_logic
from adversarial_validator.edits.screening import SurvivingEdits, is_quick_answer
from adversarial_validator.inputs.ancestry import known_calls, spread
from adversarial_validator.oracles.judgement import Judgement
from adversarial_validator.oracles.properties.evaluating import (
    Assertion,
    breach_of,
    checks_of,
    truth_of,
)
from adversarial_validator.oracles.references.vote import vote_on
from adversarial_validator.records import Check, Grade, Origin
from adversarial_validator.run.checks import check_from, demand_of
from adversarial_validator.run.runner import Runner
from adversarial_validator.run.subject import Subject
from adversarial_validator.sandbox import Status
from adversarial_validator.source.outline import Outline
from adversarial_validator.spec.sentences import claims_in

MAX_CLAIMS = 2
MAX_READINGS = 3
READINGS_NEEDED = 2
MAX_SCENARIOS = 300
MAX_CHECKS = 60
MIN_HOLDING = 0.5


@dataclass(frozen=True)
class _Reading:
    """One of the model's assertions for a sentence, and where it is true."""

    assertion: Assertion
    truth: dict[Scenario, bool]

    @cached_property
    def failing(self) -> list[Scenario]:
        return [each for each, is_true in self.truth.items() if not is_true]

    @cached_property
    def holding(self) -> list[Scenario]:
        return [each for each, is_true in self.truth.items() if is_true]


class WrittenPropertyOracle:
    def __init__(self) -> None:
        self._surviving = SurvivingEdits()

    def __call__(
        self, subject: Subject, scenarios: Sequence[Scenario], runner: Runner, known: Judgement
    ) -> Judgement:
        plain = subject.plain(scenarios)
        # A reference that works says more for its tokens.
        if known.bugs or not subject.references.asked or vote_on(subject, plain, runner).groups:
            return Judgement()
        if subject.trusted or subject.variability:
            return Judgement()
        question = Judgement()
        for claim in claims_in(subject.statement.text)[:MAX_CLAIMS]:
            readings = _credible(subject, claim, spread(plain, MAX_SCENARIOS), runner)
            if any(not reading.failing for reading in readings):
                continue
            for reading in readings:
                is_agreed = sum(e.failing == reading.failing for e in readings) >= READINGS_NEEDED
                if (found := self._breach(subject, reading, runner, is_agreed=is_agreed)).bugs:
                    return found
                question = question if question.failures else found
            if len(subject.references.properties.get(claim, ())) < MAX_READINGS:
                return Judgement(wants_property_for=claim)
        return question

    def _breach(
        self, subject: Subject, reading: _Reading, runner: Runner, *, is_agreed: bool
    ) -> Judgement:
        """One that no small edit can meet is most often too strict, as by ignoring rounding."""
        checks = _required(subject, reading, runner)
        if not self._has_small_repair(subject, reading.assertion, checks, runner):
            return Judgement()
        grade = Grade.LIKELY if is_agreed else Grade.QUESTION
        failure = breach_of(subject, reading.assertion, reading.failing, runner, grade)
        return Judgement((failure,), (failure.check, *checks) if is_agreed else ())

    def _has_small_repair(
        self, subject: Subject, assertion: Assertion, checks: Sequence[Check], runner: Runner
    ) -> bool:
        """If taking logic away is enough, the model has only overlooked that logic."""
        code = subject.code
        edits = self._surviving.meeting(subject, assertion, list(map(demand_of, checks)), runner)
        if any(removes_logic(code, edit) for edit in edits):
            return False
        versions = (Outline(edit.applied_to(code), code.name) for edit in edits)
        return any(readability(subject, version) >= 1 for version in versions)


def _credible(
    subject: Subject, claim: str, scenarios: Sequence[Scenario], runner: Runner
) -> list[_Reading]:
    """Those that hold on every known call, and on most others."""
    known, readings = known_calls(subject, runner), []
    tried = list(dict.fromkeys([*known, *scenarios]))
    returning = sum(o.status is Status.RETURNED for o in runner.judged(subject, tried).values())
    for expression in filter(None, subject.references.properties.get(claim, ())):
        basis = f'The model reads "{claim}" so, without seeing the body.'
        assertion = Assertion(expression, Origin.MODEL_CLAIM, basis)
        reading = _Reading(assertion, truth_of(subject, assertion, tried, runner))
        if all(map(reading.truth.get, known)) and len(reading.holding) > MIN_HOLDING * returning:
            readings.append(reading)
    return readings


def _required(subject: Subject, reading: _Reading, runner: Runner) -> list[Check]:
    """Of a repair: that the property then holds, and that no result which met it changes."""
    mended = checks_of(subject, reading.assertion, spread(reading.failing, MAX_CHECKS), runner)
    kept = [
        check_from(scenario.call, outcome, Origin.CURRENT_BEHAVIOUR)
        for scenario, outcome in runner.judged(subject, spread(reading.holding, MAX_CHECKS)).items()
        if is_quick_answer(outcome)
    ]
    return [*mended.values(), *kept]
