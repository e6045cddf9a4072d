"""What a function does now that its previous version did not."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from adversarial_validator.agents.generator import Generator
from adversarial_validator.arguments.scenario import Scenario
from adversarial_validator.commands.review.proof import references, values
from adversarial_validator.commands.review.proof.boundaries import boundary_concern
from adversarial_validator.commands.review.proof.changed_functions import ChangedFunction
from adversarial_validator.commands.review.proof.changed_pair import ChangedPair, open_pair
from adversarial_validator.commands.review.proof.contracts import (
    broken_statement,
    refusal_concern,
    result_concerns,
)
from adversarial_validator.commands.review.proof.crashes import crash_concern, may_be_slowness
from adversarial_validator.commands.review.proof.echoes import is_echo
from adversarial_validator.commands.review.proof.effects import leak_concern, mutation_concern
from adversarial_validator.commands.review.proof.importing import broken_import
from adversarial_validator.commands.review.proof.references import Tally
from adversarial_validator.commands.review.proof.scaling import scaling_concern
from adversarial_validator.commands.review.proof.tree_version import TreeVersion, open_version
from adversarial_validator.commands.review.versions import Versions
from adversarial_validator.commands.workflow import WorkflowRun
from adversarial_validator.errors import LoadError, OutOfTimeError
from adversarial_validator.records.reviewing import BLOCKING_CONFIDENCE, Concern, Level
from adversarial_validator.run.variability import SET_ORDER


@dataclass(frozen=True)
class Dispute:
    """A changed value that references could settle, and what it takes to run it again."""

    concern: Concern
    scenarios: tuple[Scenario, ...]
    examples: tuple[str, ...]


@dataclass(frozen=True)
class Comparison:
    concerns: tuple[Concern, ...] = ()
    notes: tuple[str, ...] = ()
    dispute: Dispute | None = field(default=None, repr=False)

    @property
    def wants_reference(self) -> bool:
        return self.dispute is not None


def compare(
    run: WorkflowRun,
    versions: Versions,
    touched: ChangedFunction,
    examples: Sequence[str] = (),
    known: Sequence[Concern] = (),
) -> Comparison:
    """`known` holds the concerns about earlier subjects, which are not told again.

    Raises `OutOfTimeError` only when the whole run's time is up.
    """
    label, found = touched.new.label, list[Concern]()
    try:
        if touched.old is None:
            with open_version(run, versions, touched.new) as new:
                return _unloadable(touched, new, known) or Comparison()
        with open_pair(run, versions, touched, examples) as pair:
            if unloadable := _unloadable(touched, pair.new, known):
                return unloadable
            pair.old.runner.load(pair.old.subject.program)
            pair.search(run)
            for concern in _concerns(pair, run.settings.seed):
                found += [] if is_echo(versions, touched, concern, known) else [concern]
            return Comparison(tuple(found), _notes(pair), _dispute(pair, found, examples))
    except LoadError:
        return Comparison(notes=(f"{label} was not compared: its previous version does not load.",))
    except OutOfTimeError:
        run.budget.check()
        return Comparison(tuple(found), (f"{label} is too slow to be compared in full.",))


def put_to_references(
    run: WorkflowRun, versions: Versions, touched: ChangedFunction, comparison: Comparison
) -> Comparison:
    """Ask for references for as long as one could change the outcome."""
    if not (dispute := comparison.dispute):
        return comparison
    with open_pair(run, versions, touched, dispute.examples) as pair:
        for side in (pair.old, pair.new):  # The model's time is not the function's.
            side.runner.budget.deadline = run.budget.deadline
        pair.scenarios, subject, count = dispute.scenarios, pair.new.stated, Tally()
        generator = Generator(pair.new.corpus, pair.new.runner, run.asker)
        while count.could_convict(references.MAX_REFERENCES - subject.references.asked):
            is_more_allowed = subject.references.asked < references.MAX_REFERENCES
            if not (told := is_more_allowed and generator.add_reference(subject)):
                break
            subject, count = told, references.tally(pair, told, dispute.concern.call)
    concerns = comparison.concerns
    if count.convicts:
        concerns = tuple(_convicted(c, count) if c is dispute.concern else c for c in concerns)
    return Comparison(concerns, comparison.notes)


def _unloadable(
    touched: ChangedFunction, new: TreeVersion, known: Sequence[Concern]
) -> Comparison | None:
    if not (failure := new.load_failure()):
        return None
    concern = broken_import(touched, new, failure)
    if concern is None:
        return Comparison(notes=(f"{touched.new.file_label} does not load in the sandbox.",))
    is_told = any((told.rule, told.actual) == (concern.rule, concern.actual) for told in known)
    return Comparison(() if is_told else (concern,))


def _concerns(pair: ChangedPair, seed: int) -> Iterator[Concern]:
    crash = crash_concern(pair)
    is_slowdown = crash is not None and may_be_slowness(pair, crash)
    if crash and not is_slowdown:
        yield crash
    told = [*_on_results(pair)] if _is_steady(pair) else []
    yield from told
    slower = None if crash and crash.blocks and not is_slowdown else scaling_concern(pair, seed)
    # A lost cache looks like a hang, and its growth says more.
    if crash and is_slowdown and not (slower and slower.blocks):
        yield crash
    if slower:
        yield slower


def _on_results(pair: ChangedPair) -> Iterator[Concern]:
    if stated := broken_statement(pair) or (
        boundary_concern(pair) if pair.keeps_contract else None
    ):
        yield stated
    results = [*result_concerns(pair)] if pair.keeps_contract and not stated else []
    yield from results
    if pair.keeps_docstring:
        refusal = None if stated else refusal_concern(pair)
        yield from filter(None, (refusal, mutation_concern(pair), leak_concern(pair)))
    if not stated and not results and (value := values.value_concern(pair)):
        yield value


def _is_steady(pair: ChangedPair) -> bool:
    """An order that only the new version leaves to a set is a difference like any other."""
    old, new = pair.variability
    return old is None and new in (None, SET_ORDER)


def _notes(pair: ChangedPair) -> tuple[str, ...]:
    label = pair.touched.new.label
    if not pair.touched.is_changed:
        return ()
    if not any(run.both_return or run.before.value for run in pair.runs):
        return (f"{label} was not compared: no input of ours suits both versions.",)
    if not _is_steady(pair):
        cause = next(filter(None, pair.variability))
        return (f"The results of {label} were not compared: they depend on {cause}.",)
    return ()


def _dispute(
    pair: ChangedPair, found: Sequence[Concern], examples: Sequence[str]
) -> Dispute | None:
    if any(concern.blocks for concern in found):
        return None
    differing = {run.call for run in pair.plain_runs if values.has_other_value(run)}
    concern = next((c for c in found if c.rule == values.RULE), None)
    if not concern or not differing or not references.can_be_put_to_references(pair):
        return None
    shown = filter(None, [pair.old.subject.domain.signature.input_in(concern.call)])
    inputs = dict.fromkeys([*shown, *(run.scenario for run in pair.plain_runs)])
    return Dispute(concern, tuple(inputs), tuple(examples))


def _convicted(concern: Concern, tally: Tally) -> Concern:
    support = (
        f"The docstring is unchanged, and {tally.for_old} implementations written from it alone "
        "match the previous version. None sides with the new one."
    )
    return replace(
        concern,
        severity=Level.HIGH,
        confidence=BLOCKING_CONFIDENCE,
        rule="value-contradicted",
        fix="Restore the old result, or say in the docstring that the new one is meant.",
        evidence=concern.evidence.removesuffix(values.MAY_BE_MEANT) + support,
    )
