"""Results and refusals of another kind, from a function that is described as it was."""

import ast
import json
import re
from contextlib import suppress
from dataclasses import replace

from adversarial_validator.arguments.scenario import Scenario
from adversarial_validator.commands.review.proof.blame import Ruling, concern_about, high, medium
from adversarial_validator.commands.review.proof.promises import (
    annotation_allows,
    documented_key,
    promises_exception,
    promises_type,
)
from adversarial_validator.compare.pair import Run
from adversarial_validator.oracles.examples import broken_checks
from adversarial_validator.records.reviewing import Concern, Seat
from adversarial_validator.revisions.changed_pair import ChangedPair
from adversarial_validator.run.checks import call_in_words, expected_in_words, holds
from adversarial_validator.run.outcomes import has_answer, in_words
from adversarial_validator.sandbox import Outcome, Status
from adversarial_validator.sandbox.values import parse
from adversarial_validator.source.outline import Outline, walk_body

API = Seat.API_CONTRACT
_NUMBERS = {"int", "float", "bool"}


def broken_statement(pair: ChangedPair) -> Concern | None:
    """An example or an edge rule of the docstring, which the previous version met."""
    old, new = pair.old, pair.new
    # The project's tests are run as tests, and reported there.
    prose = tuple(e.call for e in new.subject.statement.examples if e.is_prose)
    stated = new.stated.examples
    rules = new.stated.stated_checks(new.corpus.scenarios)[len(stated) :]
    own = [c for c in stated if c.doctest or c.call.removeprefix("repr(").startswith(prose)]
    for check, outcome in broken_checks(new.subject, own + rules, new.runner):
        [before], [after] = old.again([check.call]), new.again([check.call])
        if holds(check, before) and has_answer(after) and not holds(check, after):
            call = call_in_words(check)
            return concern_about(
                pair,
                Run(Scenario(check.call, {}), before, replace(after, arcs=outcome.arcs)),
                high(9, check.basis),
                rule="breaks-docstring",
                problem=f"no longer does what its docstring says for {call}.",
                fix="Restore that result, or correct the docstring if the change is meant.",
                expected=expected_in_words(check),
            )
    return None


def result_concern(pair: ChangedPair) -> Concern | None:
    if run := pair.smallest(lambda r: _breaks_annotation(pair, r)) or pair.smallest(
        lambda r: _has_other_kind(pair, r)
    ):
        return concern_about(
            pair,
            run,
            _ruling_on_kind(pair, run),
            rule="result-type",
            problem=f"now returns {_kind(run.after)} where it returned {_kind(run.before)}.",
            fix="Return what it did, or change its annotation, docstring and callers too.",
        )
    if (lost := _lost_keys(pair)) and (run := pair.smallest(lambda r: lost[0] in _keys(r.before))):
        docstring = pair.new.subject.original.docstring
        named = [key for key in lost if re.search(rf"(?<!\w){re.escape(key)}(?!\w)", docstring)]
        is_denied = re.search(r"\b(?:without|except|omit|exclud|never|not|no)\b|omit", docstring)
        promise = f"The docstring names {named[0]!r}." if named and not is_denied else ""
        promise = promise or documented_key(pair.new.versions, lost, _keys(run.after))
        return concern_about(
            pair,
            run,
            high(8, promise, API) if promise else medium("", API),
            rule="keys-lost",
            problem=f"no longer returns the key {', '.join(map(repr, lost))}.",
            fix="Keep the key, or change its docstring and every reader of it.",
        )
    return None


def _kind(outcome: Outcome) -> str:
    name = outcome.type_names[0]
    if outcome.is_iterator or name == "NoneType":
        return "an iterator" if outcome.is_iterator else "None"
    value = parse(outcome.value) if name == "tuple" else None
    return f"a tuple of {len(value)}" if isinstance(value, tuple) else f"a value of type {name}"


def _breaks_annotation(pair: ChangedPair, run: Run) -> bool:
    if not run.both_return or _kind(run.before) == _kind(run.after):
        return False
    old, new = pair.old.subject.original, pair.new.subject.original
    was_allowed = annotation_allows(old, run.before) is not False
    return was_allowed and annotation_allows(new, run.after) is False


def _has_other_kind(pair: ChangedPair, run: Run) -> bool:
    before, after = run.before, run.after
    if not run.both_return or before.type_names == after.type_names:
        return False
    if annotation_allows(pair.new.subject.original, after):
        return False
    if {before.type_names[0], after.type_names[0]} <= _NUMBERS or before.value == "None":
        return False
    if before.is_iterator:
        return not after.is_iterator and "list" not in after.type_names
    # A Counter for a dict, or a named tuple for a tuple, takes nothing away.
    return before.type_names[0] not in after.type_names and not (
        after.type_names[0] in before.type_names and before.value == after.value
    )


def _ruling_on_kind(pair: ChangedPair, run: Run) -> Ruling:
    code, old, new = pair.new.subject.original, run.before.type_names[0], run.after.type_names[0]
    if _breaks_annotation(pair, run):
        assert code.function.returns
        return high(8, f"It is still annotated `-> {code.text(code.function.returns)}`.", API)
    kept = [r for r in pair.plain_runs if r.both_return and r.after.type_names[0] == old]
    if kept or promises_type(code.docstring, new):
        return medium("", API)
    if promises_type(code.docstring, old):
        return high(8, f"The docstring still promises a {old}.", API)
    says_none = re.search(r"\bNone\b|nothing|in[ -]place", code.docstring)
    if (
        run.after.value == "None"
        and re.match(r"returns?\b", code.docstring, re.I)
        and not says_none
    ):
        return high(8, "The docstring still promises a result.", API)
    is_number = "Decimal" in (old, new) or "Fraction" in (old, new)
    if not pair.touched.is_changed and not is_number and not _only_forwards(code):
        return high(7, "Nothing in it was changed to match.", API)
    return medium("", API)


def _only_forwards(code: Outline) -> bool:
    """A wrapper that promises nothing is meant to follow what it wraps."""
    results = [node.value for node in walk_body(code.function) if isinstance(node, ast.Return)]
    return all(isinstance(value, ast.Call | ast.Name | ast.Attribute) for value in results)


def _keys(outcome: Outcome) -> set[str]:
    """Of a record, or of the records in a list, also when they are JSON text."""
    value = parse(outcome.value) if "{" in outcome.value else None
    if isinstance(value, str | bytes):
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    records = value if isinstance(value, list) else [value]
    return {key for r in records if isinstance(r, dict) for key in r if isinstance(key, str)}


def _lost_keys(pair: ChangedPair) -> list[str]:
    """The keys that the previous code spelt out, and that no result has now."""
    runs = [run for run in pair.plain_runs if run.both_return]
    before = {key for run in runs for key in _keys(run.before) if repr(key) not in run.call}
    after = {key for run in runs for key in _keys(run.after)}
    return sorted((before & {*pair.old.subject.words.strings}) - after)


def refusal_concern(pair: ChangedPair) -> Concern | None:
    docstring = pair.new.subject.original.docstring

    def is_lost(run: Run) -> bool:
        """The refusal is gone, or is of a class that an old `except` would miss."""
        before, after = run.before, run.after
        promised = promises_exception(docstring, before)
        is_refusal = before.status is Status.RAISED and (before.deliberate or promised)
        if not is_refusal or (promised or before.exception) in after.type_names:
            return False
        if after.status is Status.RAISED:
            return not promises_exception(docstring, after)
        return after.status is Status.RETURNED

    documented = [run for run in pair.runs if promises_exception(docstring, run.before)]
    run = pair.smallest(is_lost, documented) or pair.smallest(is_lost, pair.runs)
    if run is None:
        return None
    promised, is_raised = promises_exception(docstring, run.before), bool(run.after.exception)
    # A fix may well move a boundary, but then some input is still refused.
    remains = any(promised in other.after.type_names for other in pair.runs)
    is_swapped = is_raised and run.after.deliberate and run.after.message == run.before.message
    is_grave = promised and (is_swapped or not remains)
    return concern_about(
        pair,
        run,
        high(8, f"The docstring still promises {promised}.", API) if is_grave else medium("", API),
        rule="exception-changed" if is_raised else "exception-lost",
        problem=f"no longer raises {run.before.exception}"
        + (f", but {in_words(run.after)}." if is_raised else " for an input that it refused."),
        fix=f"Raise {run.before.exception} or a subclass, or change its docstring and callers too.",
    )
