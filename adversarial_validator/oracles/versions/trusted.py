"""The code differs from the implementation that the user supplied."""

from collections.abc import Sequence
from dataclasses import replace

from adversarial_validator.arguments.scenario import Scenario
from adversarial_validator.oracles.effects import as_value, calls_to, effects_of
from adversarial_validator.oracles.examples import broken_checks, contradiction
from adversarial_validator.oracles.judgement import EXPOSES, Failure, Judgement
from adversarial_validator.oracles.versions.differences import Aspect
from adversarial_validator.oracles.versions.pair import Pair, Run, Version
from adversarial_validator.records import Check, Expectation, Finding, Grade, Origin
from adversarial_validator.run.checks import check_from
from adversarial_validator.run.outcomes import has_answer, is_telling
from adversarial_validator.run.runner import Runner
from adversarial_validator.run.subject import Subject

_COUNTS = {Aspect.VALUE, Aspect.ENDING}


def judge_by_trusted(
    subject: Subject, scenarios: Sequence[Scenario], runner: Runner, known: Judgement
) -> Judgement:
    if subject.trusted is None or subject.variability:
        return Judgement()
    trusted = Version(replace(subject, program=subject.trusted), runner, is_measured=False)
    pair = Pair(trusted, Version(subject, runner), list(runner.judged(subject, scenarios)))
    checks = tuple(_check(run) for run in pair.runs if _is_valid(run))
    if known.failures:
        return Judgement(checks=checks)
    if not (run := pair.smallest(_is_wrong, pair.runs)):
        return Judgement(checks=checks) + _judge_calls(pair)
    broken = broken_checks(subject, [_check(run)], runner)
    failures = (contradiction(subject, *each, Grade.CONFIRMED, run.scenario) for each in broken)
    return Judgement(tuple(failures), checks)


def _judge_calls(pair: Pair[Version]) -> Judgement:
    run = pair.smallest(lambda r: _is_valid(r) and Aspect.CALLS in r.differences, pair.runs)
    if run is None:
        return Judgement()
    old, new = effects_of(run.before, [run.after]), effects_of(run.after, [run.before])
    call = calls_to((each.name for each in (*old, *new)), run.call)
    check = Check(call, Expectation.EQUALS, as_value(old), Origin.USER_REFERENCE, EXPOSES)
    line = next((each.line for each in new if each[:2] not in [c[:2] for c in old]), None)
    fault, before, after = run.differences[Aspect.CALLS]
    line = line or pair.new.subject.code.function.lineno
    basis = "Your reference does this."
    finding = Finding(Grade.CONFIRMED, fault, run.call, before, after, basis, line)
    return Judgement((Failure(finding, check, run.scenario),), (check,), (judge_by_trusted,))


def _is_valid(run: Run) -> bool:
    """An input on which the reference fails is not a valid one."""
    is_answered = has_answer(run.before) and not run.before.touched_files
    return is_answered and is_telling(run.scenario, run.after)


def _is_wrong(run: Run) -> bool:
    return _is_valid(run) and bool(_COUNTS & run.differences.keys())


def _check(run: Run) -> Check:
    return check_from(run.call, run.before, Origin.USER_REFERENCE, "Your reference gives this.")
