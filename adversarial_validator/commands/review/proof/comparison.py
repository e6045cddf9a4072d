"""What a function does now that its previous version did not."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from adversarial_validator.commands.review.proof import behaviour
from adversarial_validator.commands.review.proof.echoes import is_echo
from adversarial_validator.commands.review.proof.growth import growth_concern
from adversarial_validator.commands.review.proof.importing import broken_import
from adversarial_validator.commands.review.proof.pacing import budget_for
from adversarial_validator.commands.review.proof.regressions import broken_example, crash_concern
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
class Dispute:
    """A changed value that references could settle, and what it takes to run it again."""

    concern: ReviewFinding
    scenarios: tuple[Scenario, ...]
    calls: Known


@dataclass(frozen=True)
class Comparison:
    concerns: tuple[ReviewFinding, ...] = ()
    notes: tuple[str, ...] = ()
    dispute: Dispute | None = field(default=None, repr=False)
    is_complete: bool = False
    """Every changed line ran in both versions."""

    @property
    def wants_reference(self) -> bool:
        return self.dispute is not None


def compare(
    run: WorkflowRun,
    versions: Versions,
    touched: ChangedFunction,
    calls: Known | None = None,
    known: Sequence[ReviewFinding] = (),
    *,
    is_exact: bool = False,
) -> Comparison:
    """`known` holds the concerns about earlier subjects, which are not told again.

    With `is_exact`, any difference blocks. Raises `OutOfTimeError` only when the whole run's
    time is up.
    """
    label, found, calls = touched.new.label, list[ReviewFinding](), calls or Known()
    budget = budget_for(run, touched.new)
    try:
        if touched.old is None:
            with open_version(versions, touched.new, budget) as new:
                return _unloadable(touched, new, known) or Comparison()
        with open_pair(versions, touched, budget, calls, is_exact=is_exact) as pair:
            if unloadable := _unloadable(touched, pair.new, known):
                return unloadable
            pair.old.runner.load(pair.old.subject.program)
            PairSearch(pair, run.settings.seed).run_fully()
            for concern in _concerns(pair, run.settings.seed):
                found += [] if is_echo(versions, touched, concern, known) else [concern]
            unproved = pair.unproved("the base")
            is_told = unproved and (touched.is_changed or is_exact)
            notes = (f"{label} was not fully compared: {unproved}.",) if is_told else ()
            return Comparison(tuple(found), notes, _dispute(pair, found, calls), not unproved)
    except LoadError:
        return Comparison(notes=(f"{label} was not compared: its previous version does not load.",))
    except OutOfTimeError:
        run.budget.check()
        return Comparison(tuple(found), (f"{label} is too slow to be compared in full.",))


def put_to_references(
    run: WorkflowRun, versions: Versions, touched: ChangedFunction, comparison: Comparison
) -> Comparison:
    """Convict a changed value if the rule believes a reference that gives the previous one.

    The validator may have missed the calls on which the two versions differ.
    """
    if not (dispute := comparison.dispute):
        return comparison
    with open_pair(versions, touched, budget_for(run, touched.new), dispute.calls) as pair:
        for side in (pair.old, pair.new):  # The model's time is not the function's.
            side.runner.budget.deadline = run.budget.deadline
        new, concern = pair.new, dispute.concern
        new.corpus.add(new.subject, filter(None, map(pair.in_new, dispute.scenarios)))
        _, judgement = weigh_references(new.stated, new.corpus, new.runner, run.asker)
        believed = [c for c in judgement.checks if judgement.bugs and c.call == concern.call]
        [before], [after] = (side.again([concern.call]) for side in (pair.old, new))
        if any(holds(check, before) and not holds(check, after) for check in believed):
            concern = _convicted(concern, new.subject.blind_source)
    concerns = tuple(concern if c is dispute.concern else c for c in comparison.concerns)
    return replace(comparison, concerns=concerns, dispute=None)


def _unloadable(
    touched: ChangedFunction, new: TreeVersion, known: Sequence[ReviewFinding]
) -> Comparison | None:
    if not (failure := new.load_failure()):
        return None
    concern = broken_import(touched, new, failure)
    if concern is None:
        return Comparison(notes=(f"{touched.new.file_label} does not load in the sandbox.",))
    is_told = any((told.rule, told.actual) == (concern.rule, concern.actual) for told in known)
    return Comparison(() if is_told else (concern,))


def _concerns(pair: ChangedPair, seed: int) -> Iterator[ReviewFinding]:
    crash = None if pair.is_exact else crash_concern(pair)
    example = None if pair.is_exact else broken_example(pair)
    yield from filter(None, [crash, example])
    for change in all_changes(pair):
        is_the_crash = crash and (has_failed(change.run.after) or change.run.call == crash.call)
        is_the_example = example and change.aspect is Aspect.VALUE
        if change.look or not (is_the_crash or is_the_example):
            yield behaviour.change_concern(pair, change)
    if not (crash and crash.blocks) and (slower := growth_concern(pair, seed)):
        yield slower


def _dispute(pair: ChangedPair, found: Sequence[ReviewFinding], calls: Known) -> Dispute | None:
    if any(concern.blocks for concern in found):
        return None
    differing = {run.call for run in pair.plain_runs if Aspect.VALUE in run.differences}
    concern = next((c for c in found if c.rule == behaviour.RULE), None)
    if not concern or not differing or not pair.touched.is_changed:
        return None
    if not pair.keeps_contract or behaviour.is_vouched_for(pair):  # The author meant it.
        return None
    shown = filter(None, [pair.old.subject.domain.signature.input_in(concern.call)])
    inputs = dict.fromkeys([*shown, *(run.scenario for run in pair.plain_runs)])
    return Dispute(concern, tuple(inputs), calls)


def _convicted(concern: ReviewFinding, blind_source: str) -> ReviewFinding:
    support = f"An implementation written {blind_source} gives the old result, and is likely right."
    return replace(
        concern,
        severity=Level.HIGH,
        confidence=BLOCKING_CONFIDENCE,
        rule="value-contradicted",
        fix="Restore the old result, or say in the docstring that the new one is meant.",
        evidence=concern.evidence.removesuffix(behaviour.MAY_BE_MEANT) + support,
    )
