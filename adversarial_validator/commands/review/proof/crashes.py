"""Calls that returned before the change, and now crash or hang."""

import ast
import re
from collections.abc import Iterator

from adversarial_validator.arguments import shapes
from adversarial_validator.arguments.scenario import Scenario
from adversarial_validator.arguments.validity import Validity
from adversarial_validator.commands.review.proof.blame import Ruling, concern_about, high, medium
from adversarial_validator.commands.review.proof.edges import ruling_on_edge
from adversarial_validator.commands.review.proof.surroundings import ruling_on_absence
from adversarial_validator.compare.pair import Run
from adversarial_validator.records import Expectation
from adversarial_validator.records.reviewing import Concern, Level
from adversarial_validator.revisions.changed_pair import ChangedPair
from adversarial_validator.revisions.tree_version import TreeVersion
from adversarial_validator.run.checks import holds
from adversarial_validator.run.outcomes import (
    SMALL_NUMBER,
    STALLS,
    has_failed,
    in_words,
    is_telling,
    lines_run,
)
from adversarial_validator.sandbox import Outcome, Status
from adversarial_validator.source.outline import last_line, walk_body

MODEST_NUMBER = 1000
QUICK_SECONDS = 0.005
UNDEFINED = ("NameError", "UnboundLocalError", "ImportError")
_SLIPS = re.compile(r"to unpack|empty|not in list|not found|must not be zero|format (?:code|spec)")


def crash_concern(pair: ChangedPair) -> Concern | None:
    """The gravest. Others are often the same fault seen from elsewhere."""
    rulings = {run.call: ruling for run in pair.runs if (ruling := ruling_on_crash(pair, run))}
    for rank in sorted(set(map(_rank, rulings.values())), reverse=True):

        def is_as_grave(run: Run, rank: tuple[bool, int] = rank) -> bool:
            ruling = ruling_on_crash(pair, run)
            return ruling is not None and _rank(ruling) == rank

        if (run := pair.smallest(is_as_grave, pair.runs)) and (concern := _confirmed(pair, run)):
            return concern
    return None


def may_be_slowness(pair: ChangedPair, concern: Concern) -> bool:
    """A hang on a number that is large enough for an exponential time to explain it."""
    scenario = pair.old.subject.domain.signature.input_in(concern.call)
    return concern.rule == "now-hangs" and (not scenario or scenario.magnitude > SMALL_NUMBER)


def _rank(ruling: Ruling) -> tuple[bool, int]:
    return ruling.severity is Level.HIGH, ruling.confidence


def _confirmed(pair: ChangedPair, run: Run) -> Concern | None:
    ruling = ruling_on_crash(pair, run)
    assert ruling
    if run.after.status not in STALLS:
        problem = f"now {in_words(run.after)}, on an input for which it returned."
        fix = "Handle this input as before, or refuse it on purpose and say so."
        return concern_about(pair, run, ruling, rule="now-crashes", problem=problem, fix=fix)
    if pair.new.patiently(run.call).status not in STALLS:
        return None
    problem = "no longer finishes, on an input for which it returned at once."
    fix = "Make sure that each loop or recursion comes nearer to its end."
    return concern_about(pair, run, ruling, rule="now-hangs", problem=problem, fix=fix)


def ruling_on_crash(pair: ChangedPair, run: Run) -> Ruling | None:
    """None if it is no regression, or one that only our input is to blame for."""
    after, new, renamed = run.after, pair.new, pair.in_new(run.scenario)
    if run.before.status is not Status.RETURNED or renamed is None:
        return None
    if _escapes_a_handler(pair, run):
        return high(8, "Its `except` clause used to catch this case.")
    if not has_failed(after) or not _is_about_the_code(run):
        return None
    old_source = pair.old.subject.original.source
    absence = ruling_on_absence(new, old_source, after.exception, after.message, run.call)
    if absence or after.exception in UNDEFINED:
        return absence or high(9, "No input makes that right.")
    if is_announced(new, after) or may_be_our_guess(new, renamed, after):
        return None
    validity = pair.validity(run.scenario)
    if run.scenario in pair.new.subject.domain.examples:
        return high(9, "The input is one of your examples.")
    if validity < Validity.FAMILIAR and refuses_a_format(run.scenario, after):
        reason = "That may be a refusal of text in the wrong format."
        return medium(reason, confidence=5) if validity and pair.keeps_contract else None
    if after.exception == "KeyError" and _is_new_field(pair, run):
        return medium("Its argument now needs a key that it did not use before.")
    if not validity:
        return ruling_on_edge(pair, run)
    if _has_new_meaning(pair):
        return medium("Its parameters changed too, so the input may be out of date.")
    return high(8, "The input is ordinary, and no `raise` of the project's refuses it.")


def is_announced(side: TreeVersion, outcome: Outcome) -> bool:
    """The docstring or a test gives this exception as the way to refuse."""
    stated = (check for check in side.stated.examples if check.expectation is Expectation.RAISES)
    if any(holds(check, outcome) and outcome.deliberate for check in stated):
        return True
    raising = [c.call for c in side.stated.examples if c.expectation is Expectation.RAISES]
    shown = side.runner.run(side.subject.program, raising)
    if any((o.exception, o.line) == (outcome.exception, outcome.line) for o in shown):
        return True
    text = side.subject.statement.text
    return bool(outcome.exception) and outcome.exception in text and not _is_denied(text, outcome)


def _is_denied(text: str, outcome: Outcome) -> bool:
    return bool(re.search(rf"(?i:never|instead of|rather than)[^.]*{outcome.exception}", text))


def may_be_our_guess(side: TreeVersion, scenario: Scenario, outcome: Outcome) -> bool:
    """The complaint names a type that we chose for an argument with no annotation."""
    if not {"TypeError", "AttributeError"} & {*outcome.type_names}:
        return False
    guessed = [scenario.values[n] for n in side.subject.domain.guessed if n in scenario.values]
    names = {type(part).__name__ for value in guessed for part in shapes.contents(value)}
    names |= {"string"} if "str" in names else set()
    return bool(names & {*re.findall(r"\w+", outcome.message)})


def refuses_a_format(scenario: Scenario, outcome: Outcome) -> bool:
    """As `int`, `Decimal` and `date.fromisoformat` do, on the project's behalf."""
    parts = shapes.contents([*scenario.values.values()])
    is_refusal = {"ValueError", "InvalidOperation", "error", "PatternError"} & {*outcome.type_names}
    has_text = any(isinstance(part, str | bytes) for part in parts)
    is_range = re.search(r"is not a valid|must be in|out of range", outcome.message)
    return bool(is_refusal and (has_text or is_range)) and not _SLIPS.search(outcome.message)


def _is_about_the_code(run: Run) -> bool:
    """And not about the input's sheer size."""
    if is_telling(run.scenario, run.after) or run.after.touched_files:
        return True
    is_modest = run.scenario.magnitude <= MODEST_NUMBER and run.before.seconds < QUICK_SECONDS
    return run.after.status in STALLS and is_modest


def _escapes_a_handler(pair: ChangedPair, run: Run) -> bool:
    """An unchanged caller caught the old exception, and does not catch the new one."""
    if pair.touched.is_changed or run.after.status is not Status.RAISED:
        return False
    ran = lines_run([run.before])
    is_inside = any(start <= (run.after.line or 0) <= end for start, end in _handlers(pair.new))
    return not is_inside and any(ran & {*range(a, b + 1)} for a, b in _handlers(pair.old))


def _handlers(side: TreeVersion) -> Iterator[tuple[int, int]]:
    for node in walk_body(side.subject.original.function):
        if isinstance(node, ast.ExceptHandler):
            yield node.body[0].lineno, last_line(node.body[-1])


def _is_new_field(pair: ChangedPair, run: Run) -> bool:
    """Our records hold only the keys that the previous version read."""
    key, parts = run.after.message, shapes.contents([*run.scenario.values.values()])
    is_known = key in map(repr, pair.old.subject.words.strings) or key in run.call
    return key.startswith("'") and not is_known and any(isinstance(p, dict) for p in parts)


def _has_new_meaning(pair: ChangedPair) -> bool:
    old, new = pair.old.subject.domain.shapes, pair.new.subject.domain.shapes
    return bool(old.keys() - new.keys())
