"""The differences that block by themselves: a new crash, and a docstring example that broke."""

from dataclasses import replace

from adversarial_validator.commands.review.proof.blame import (
    MAY_LACK_SOMETHING,
    Ruling,
    finding_about,
    high,
    medium,
)
from adversarial_validator.engine.arguments.scenario import Scenario
from adversarial_validator.engine.arguments.validity import Validity
from adversarial_validator.engine.compare.changes import MODEST_NUMBER
from adversarial_validator.engine.compare.pair import PairedRun
from adversarial_validator.engine.oracles.examples import broken_checks
from adversarial_validator.engine.run.checks import call_in_words, expected_in_words, holds
from adversarial_validator.engine.run.outcomes import (
    STALLS,
    has_answer,
    has_failed,
    in_words,
    is_attributable,
    lines_run,
)
from adversarial_validator.loop.revisions.changed_pair import ChangedPair
from adversarial_validator.records.reviewing import Level, ReviewFinding
from adversarial_validator.sandbox import Status

QUICK_SECONDS = 0.005
UNDEFINED = ("NameError", "UnboundLocalError", "ImportError")


def crash_finding(pair: ChangedPair) -> ReviewFinding | None:
    """Return the most severe new crash or hang. The others are often the same fault."""
    for severity in (Level.HIGH, Level.MEDIUM):

        def has_severity(run: PairedRun, severity: Level = severity) -> bool:
            ruling = _ruling_on(pair, run)
            return ruling is not None and ruling.severity is severity

        if (run := pair.smallest(has_severity, pair.runs)) and (ruling := _ruling_on(pair, run)):
            if run.after.status in STALLS:
                rule, fix = "now-hangs", "Make sure that each loop or recursion nears its end."
            else:
                rule, fix = "now-crashes", "Handle this input as before, or refuse it on purpose."
            ending = "does not finish" if run.after.status in STALLS else in_words(run.after)
            problem = f"now {ending}, on an input for which it returned."
            return finding_about(pair, run, ruling, rule=rule, problem=problem, fix=fix)
    return None


def _ruling_on(pair: ChangedPair, run: PairedRun) -> Ruling | None:
    """Rate a run. Return None if it is no regression, or if our input may be to blame."""
    after, validity = run.after, pair.validity(run.scenario)
    if run.before.status is not Status.RETURNED or not has_failed(after):
        return None
    if after.touched_files or after.exception == "ModuleNotFoundError":
        return MAY_LACK_SOMETHING
    if after.exception in UNDEFINED:
        return high("No input makes that right.", confidence=9)
    is_quick = run.scenario.magnitude <= MODEST_NUMBER and run.before.seconds < QUICK_SECONDS
    if not is_attributable(run.scenario, after):
        is_stalled = after.status in STALLS and is_quick
        return medium("It may only have become slower.") if is_stalled else None
    if validity is Validity.STATED:
        return high("You have shown or said that this input is valid.", confidence=9)
    if pair.old.subject.domain.guessed and validity < Validity.FAMILIAR:
        return None
    is_documented = after.exception and after.exception in pair.new.subject.statement.text
    if is_documented or not pair.keeps_contract:
        return medium("Its docstring or annotations may call for that.")
    # That is how `int` and `date.fromisoformat` refuse a value on the project's behalf.
    if "ValueError" in after.type_names and validity < Validity.FAMILIAR:
        return medium("That may be a refusal of the input.", confidence=5)
    if validity:
        reason = "The input is ordinary, and no `raise` of the project's refuses it."
        return high(reason, confidence=8)
    usual = lines_run(each.before for each in pair.plain_runs)
    if usual and lines_run([run.before]) - usual:
        return high("The previous version had code for just this case.", confidence=8)
    return None


def broken_example(pair: ChangedPair) -> ReviewFinding | None:
    """Return a finding for a docstring example or edge rule that only the old version met."""
    old, new = pair.old, pair.new
    # The project's tests are run as tests, and reported there.
    prose = tuple(e.call for e in new.subject.statement.examples if e.is_prose)
    stated = new.stated.examples
    rules = new.stated.stated_checks(new.corpus.scenarios)[len(stated) :]
    own = [c for c in stated if c.doctest or c.call.removeprefix("repr(").startswith(prose)]
    for check, outcome in broken_checks(new.subject, own + rules, new.runner):
        [before], [after] = old.again([check.call]), new.again([check.call])
        if holds(check, before) and has_answer(after) and not holds(check, after):
            return finding_about(
                pair,
                PairedRun(Scenario(check.call, {}), before, replace(after, arcs=outcome.arcs)),
                high(check.basis, confidence=9),
                rule="breaks-docstring",
                problem=f"no longer does what its docstring says for {call_in_words(check)}.",
                fix="Restore that result, or correct the docstring if the change is meant.",
                expected=expected_in_words(check),
            )
    return None
