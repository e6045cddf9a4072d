"""Finds the ways in which one version of a function behaves differently from its baseline."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from adversarial_validator.engine.arguments.parts import numbers_in
from adversarial_validator.engine.compare.differences import Aspect, Difference
from adversarial_validator.engine.compare.follow_ups import Followed, Inspection
from adversarial_validator.engine.compare.pair import AnyPair, PairedRun
from adversarial_validator.engine.compare.state_probes import follow_up_runs
from adversarial_validator.engine.inputs.ancestry import has_known_types
from adversarial_validator.engine.run.outcomes import STALLS, has_failed, in_words, is_attributable
from adversarial_validator.records import Fault
from adversarial_validator.sandbox import Outcome

MODEST_NUMBER = 1000
_NUMBERS = {"bool", "int", "float", "Decimal", "Fraction"}


@dataclass(frozen=True)
class BehaviourChange:
    """One kind of difference, on the smallest scenario that shows it."""

    run: PairedRun
    aspect: Aspect
    doubt: str = ""
    """The reason why callers may not mind the change. It is empty for a sure change."""

    @property
    def inspection(self) -> Inspection | None:
        """The kind of follow-up that shows the change, or None if the call itself does."""
        scenario = self.run.scenario
        return scenario.follow_up.inspection if isinstance(scenario, Followed) else None

    @property
    def difference(self) -> Difference:
        found = self.run.differences[self.aspect]
        is_state = (
            self.inspection not in (None, Inspection.ITEMS, Inspection.WRITES)
            and found.fault is Fault.WRONG_VALUE
        )
        return found._replace(fault=Fault.LEAKED_STATE) if is_state else found


def all_changes(pair: AnyPair) -> list[BehaviourChange]:
    """Return the sure changes, or if there are none, those that callers may not mind."""
    return sure_changes(pair) or doubtful_changes(pair)


def doubtful_changes(pair: AnyPair) -> list[BehaviourChange]:
    return list(_smallest(pair, pair.runs, is_sure=False))


def sure_changes(pair: AnyPair) -> list[BehaviourChange]:
    """Return the changes that callers would notice. With none, the versions behave the same."""
    if sure := direct_changes(pair):
        return sure
    for runs in follow_up_runs(pair):
        if change := next(_smallest(pair, runs, is_sure=True), None):
            return [change]
    return []


def is_different(pair: AnyPair) -> bool:
    """Return whether `all_changes` would find any. This is quick, since nothing is shrunk."""
    if any(run.differs and _is_evidence(pair, run) for run in pair.runs):
        return True
    return any(
        _is_evidence(pair, run) and not _doubt(pair, run, aspect)
        for runs in follow_up_runs(pair)
        for run in runs
        for aspect in run.differences
    )


def direct_changes(pair: AnyPair) -> list[BehaviourChange]:
    """Return the sure changes that the calls show by themselves, with no follow-up."""
    return list(_smallest(pair, pair.runs, is_sure=True))


def _smallest(
    pair: AnyPair, runs: Sequence[PairedRun], *, is_sure: bool
) -> Iterator[BehaviourChange]:
    """Yield the smallest change in each aspect. A run counts only under its plainest aspect."""
    runs = sorted((run for run in runs if run.differences), key=lambda run: run.scenario.size)

    def plainest(run: PairedRun) -> BehaviourChange | None:
        changes = (BehaviourChange(run, each, _doubt(pair, run, each)) for each in run.differences)
        usable = changes if _is_evidence(pair, run) else ()
        return next((each for each in usable if bool(each.doubt) is not is_sure), None)

    def shows(aspect: Aspect, run: PairedRun) -> bool:
        change = plainest(run)
        return change is not None and change.aspect is aspect

    for aspect in Aspect:
        found = pair.smallest(partial(shows, aspect), runs)
        if change := found and plainest(found):
            yield change


def _is_evidence(pair: AnyPair, run: PairedRun) -> bool:
    """Return whether the run counts. It does not if the baseline failed on an unfit input."""
    before, domain = run.before, pair.old.subject.domain
    if not has_failed(before):
        return True
    if before.exception == "TypeError" and before.line is None:
        return False  # It did not take such arguments yet.
    is_guess = domain.guessed or domain.is_mixed or isinstance(run.scenario, Followed)
    return is_attributable(run.scenario, before) and not (_is_misuse(before) and is_guess)


def _is_misuse(outcome: Outcome) -> bool:
    return bool({"TypeError", "AttributeError"} & {*outcome.type_names})


def _doubt(pair: AnyPair, run: PairedRun, aspect: Aspect) -> str:
    """Return why callers may not mind this difference, or "" if they would."""
    before, after, baseline = run.before, run.after, pair.old.subject
    if after.status in STALLS and run.scenario.magnitude > MODEST_NUMBER:
        return "The numbers are large, so it may only have become slower."
    is_finite = all(abs(n) < math.inf for n in numbers_in([*run.scenario.values.values()]))
    if run.both_return and not is_finite and run.scenario not in baseline.domain.examples:
        return "Only NaN or infinity shows it."
    if baseline.domain.sets_fields(run.scenario.origin):
        return "We set one of its attributes, perhaps as no caller does."
    if has_failed(before) and has_failed(after) and not pair.validity(run.scenario):
        return "Both versions crash on this unusual input."
    is_guess = baseline.domain.guessed and not has_known_types(baseline, run.scenario)
    if is_guess and not pair.is_exact and _is_misuse(after):
        return "We guessed the types of its arguments."
    if aspect is Aspect.EXCEPTION:
        return f"An `except {before.exception}` still catches it."
    if aspect is Aspect.MESSAGE:
        return "Only the message differs."
    if aspect is Aspect.TYPE and before.is_iterator == after.is_iterator:
        old, new = before.type_names[0], after.type_names[0]
        # `sum([])` is 0 where a loop gave 0.0. That is harmless if other calls still give floats.
        is_kept = {old, new} <= _NUMBERS and any(
            other.both_return and other.after.type_names[0] == old for other in pair.runs
        )
        if is_kept or old in after.type_names or (new in before.type_names and new != "int"):
            return f"The value, {in_words(after)}, is equal to what it was."
    return ""
