"""Finds where the code behaves differently from the reference that the user supplied."""

from collections.abc import Sequence
from dataclasses import replace

from adversarial_validator.engine.arguments.scenario import Scenario
from adversarial_validator.engine.compare.changes import BehaviourChange, all_changes
from adversarial_validator.engine.compare.checks import check_for, followed_alike
from adversarial_validator.engine.compare.pair import ReferencePair
from adversarial_validator.engine.oracles.examples import returning_line
from adversarial_validator.engine.oracles.judgement import EXPOSES, Failure, Judgement
from adversarial_validator.engine.run.checks import check_from
from adversarial_validator.engine.run.runner import Runner
from adversarial_validator.engine.run.subject import Subject
from adversarial_validator.records import Finding, Grade, Origin

_BASIS = "Your reference gives this."


def judge_by_trusted(
    subject: Subject, scenarios: Sequence[Scenario], runner: Runner, known: Judgement
) -> Judgement:
    if subject.trusted is None:
        return Judgement()
    pair = ReferencePair(subject.trusted, subject, runner, scenarios)
    runs, failures = pair.runs, []
    for change in all_changes(pair)[:1]:
        grade = Grade.QUESTION if change.doubt else Grade.CONFIRMED
        failures.append(failure_of(pair, change, grade, Origin.USER_REFERENCE, _BASIS))
        runs = [*pair.run(followed_alike(pair, change, subject.plain(scenarios))), *runs]
    # A result that varies is compared in its steady parts, but a test cannot expect it.
    steady = () if subject.variability else runs
    checks = [check_from(run.call, run.before, Origin.USER_REFERENCE, _BASIS) for run in steady]
    return Judgement(() if known.failures else tuple(failures), tuple(checks), (judge_by_trusted,))


def failure_of(
    pair: ReferencePair, change: BehaviourChange, grade: Grade, origin: Origin, basis: str
) -> Failure:
    """Return the failure for a difference between the code and a reference."""
    run, (fault, before, after) = change.run, change.difference
    line = run.after.line or returning_line(pair.new.subject.code, run.after)
    finding = Finding(
        grade, fault, run.call, before, after, f"{basis} {change.doubt}".strip(), line
    )
    check = replace(check_for(pair, change, origin, basis), reason=EXPOSES)
    return Failure(finding, check, run.scenario.origin)
