"""Running both versions of a function, and turning their differences into findings."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from adversarial_validator.commands.review.proof import behaviour
from adversarial_validator.commands.review.proof.echoes import is_echo
from adversarial_validator.commands.review.proof.growth import growth_finding
from adversarial_validator.commands.review.proof.importing import broken_import
from adversarial_validator.commands.review.proof.pacing import budget_for
from adversarial_validator.commands.review.proof.regressions import broken_example, crash_finding
from adversarial_validator.commands.weighing import weigh_references
from adversarial_validator.commands.workflow import WorkflowRun
from adversarial_validator.engine.arguments.scenario import Scenario
from adversarial_validator.engine.compare.changes import all_changes
from adversarial_validator.engine.compare.differences import Aspect
from adversarial_validator.engine.run.checks import holds
from adversarial_validator.engine.run.outcomes import has_failed
from adversarial_validator.errors import LoadError, OutOfTimeError
from adversarial_validator.loop.revisions.changed_pair import ChangedPair, Known, open_pair
from adversarial_validator.loop.revisions.pair_search import PairSearch
from adversarial_validator.loop.revisions.tree_version import TreeVersion, open_version
from adversarial_validator.project.git.paired_functions import ChangedFunction
from adversarial_validator.project.git.versions import Versions
from adversarial_validator.records.reviewing import BLOCKING_CONFIDENCE, Level, ReviewFinding


@dataclass(frozen=True)
class DisputedValue:
    """A changed value that references could settle, with the inputs needed to run it again."""

    finding: ReviewFinding
    scenarios: tuple[Scenario, ...]
    calls: Known


@dataclass(frozen=True)
class VersionComparison:
    findings: tuple[ReviewFinding, ...] = ()
    notes: tuple[str, ...] = ()
    dispute: DisputedValue | None = field(default=None, repr=False)
    is_complete: bool = False
    """Whether every changed line ran in both versions."""


def compare(
    run: WorkflowRun,
    versions: Versions,
    touched: ChangedFunction,
    calls: Known | None = None,
    known: Sequence[ReviewFinding] = (),
    *,
    is_exact: bool = False,
) -> VersionComparison:
    """Compare a function with its old version, without repeating the findings in `known`.

    With `is_exact`, any difference blocks. `OutOfTimeError` is raised only when the whole run's
    time is up.
    """
    label, found, calls = touched.new.label, list[ReviewFinding](), calls or Known()
    budget = budget_for(run, touched.new)
    try:
        if touched.old is None:
            with open_version(versions, touched.new, budget) as new:
                return _unloadable(touched, new, known) or VersionComparison()
        with open_pair(versions, touched, budget, calls, is_exact=is_exact) as pair:
            if unloadable := _unloadable(touched, pair.new, known):
                return unloadable
            pair.old.runner.load(pair.old.subject.program)
            PairSearch(pair, run.settings.seed).run_fully()
            for finding in _findings(pair, run.settings.seed):
                if not is_echo(versions, touched, finding, known):
                    found.append(finding)
            unproved = pair.unproved("the base")
            is_reported = unproved and (touched.is_changed or is_exact)
            notes = (f"{label} was not fully compared: {unproved}.",) if is_reported else ()
            return VersionComparison(
                tuple(found), notes, _dispute(pair, found, calls), not unproved
            )
    except LoadError:
        return VersionComparison(
            notes=(f"{label} was not compared: its previous version does not load.",)
        )
    except OutOfTimeError:
        run.budget.check()
        return VersionComparison(tuple(found), (f"{label} is too slow to be compared in full.",))


def put_to_references(
    run: WorkflowRun, versions: Versions, touched: ChangedFunction, comparison: VersionComparison
) -> VersionComparison:
    """Make a changed value block if a trusted reference gives the old value.

    This is needed because the validator may have missed the calls on which the versions differ.
    """
    if not (dispute := comparison.dispute):
        return comparison
    with open_pair(versions, touched, budget_for(run, touched.new), dispute.calls) as pair:
        for side in (pair.old, pair.new):  # Waiting for the model must not use up its budget.
            side.runner.budget.deadline = run.budget.deadline
        new, finding = pair.new, dispute.finding
        new.corpus.add(new.subject, filter(None, map(pair.in_new, dispute.scenarios)))
        _, judgement = weigh_references(new.stated, new.corpus, new.runner, run.asker)
        believed = [c for c in judgement.checks if judgement.bugs and c.call == finding.call]
        [before], [after] = (side.again([finding.call]) for side in (pair.old, new))
        if any(holds(check, before) and not holds(check, after) for check in believed):
            finding = _contradicted(finding, new.subject.blind_source)
    updated = tuple(finding if f is dispute.finding else f for f in comparison.findings)
    return replace(comparison, findings=updated, dispute=None)


def _unloadable(
    touched: ChangedFunction, new: TreeVersion, known: Sequence[ReviewFinding]
) -> VersionComparison | None:
    if not (failure := new.load_failure()):
        return None
    finding = broken_import(touched, new, failure)
    if finding is None:
        return VersionComparison(notes=(f"{touched.new.file_label} does not load in the sandbox.",))
    is_reported = any(
        (other.rule, other.actual) == (finding.rule, finding.actual) for other in known
    )
    return VersionComparison(() if is_reported else (finding,))


def _findings(pair: ChangedPair, seed: int) -> Iterator[ReviewFinding]:
    crash = None if pair.is_exact else crash_finding(pair)
    example = None if pair.is_exact else broken_example(pair)
    yield from filter(None, [crash, example])
    for change in all_changes(pair):
        is_the_crash = crash and (has_failed(change.run.after) or change.run.call == crash.call)
        is_the_example = example and change.aspect is Aspect.VALUE
        if change.inspection or not (is_the_crash or is_the_example):
            yield behaviour.change_finding(pair, change)
    if not (crash and crash.blocks) and (slower := growth_finding(pair, seed)):
        yield slower


def _dispute(
    pair: ChangedPair, found: Sequence[ReviewFinding], calls: Known
) -> DisputedValue | None:
    if any(finding.blocks for finding in found):
        return None
    differing = {run.call for run in pair.plain_runs if Aspect.VALUE in run.differences}
    finding = next((f for f in found if f.rule == behaviour.RULE), None)
    if not finding or not differing or not pair.touched.is_changed:
        return None
    if not pair.keeps_contract or behaviour.is_vouched_for(pair):  # The author meant it.
        return None
    shown = filter(None, [pair.old.subject.domain.signature.input_in(finding.call)])
    inputs = dict.fromkeys([*shown, *(run.scenario for run in pair.plain_runs)])
    return DisputedValue(finding, tuple(inputs), calls)


def _contradicted(finding: ReviewFinding, blind_source: str) -> ReviewFinding:
    support = f"An implementation written {blind_source} gives the old result, and is likely right."
    return replace(
        finding,
        severity=Level.HIGH,
        confidence=BLOCKING_CONFIDENCE,
        rule="value-contradicted",
        fix="Restore the old result, or say in the docstring that the new one is meant.",
        evidence=finding.evidence.removesuffix(behaviour.MAY_BE_MEANT) + support,
    )
