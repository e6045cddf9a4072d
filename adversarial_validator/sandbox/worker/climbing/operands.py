"""How far a condition was from another outcome, and which operands would give it that one."""

import datetime
import enum
import math
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import islice
from typing import Any

from ...values import NamedValue, Opaque
from .tracing import ConditionEvent

MAX_MEMBERS = 40
ANY: Any = ...
"""In a wanted value, a part that may be anything."""
OperandChange = tuple[Any, Any]
"""An operand as it was, and as it should be."""

_NEGATIONS = {"!=": "==", "is not": "==", "not in": "in", ">=": "<", "<=": ">"}
_SCALARS = {type(None), type(ANY), bool, int, float, str, bytes, Decimal}
_TIMES = {datetime.date, datetime.datetime, datetime.timedelta}
_EPOCH = datetime.datetime(2000, 1, 1)
_OF_EACH_TYPE: dict[type, object] = {
    bool: True,
    int: 1,
    float: 1.5,
    str: "a",
    bytes: b"a",
    list: [1],
    tuple: (1,),
    set: {1},
    dict: {},
    type(None): None,
}
_OTHER_WORDS = 4
_UNKNOWN = Opaque("<object>")


def number_of(value: Any) -> Any:
    """Return `value` as a number, or None. A date counts in days, and other times in seconds."""
    kind = type(value)
    if kind is int:
        return value if value.bit_length() < 200 else None
    if kind is float or (kind is Decimal and value.is_finite()):
        return float(value) if math.isfinite(value) else None
    if kind is datetime.datetime:
        return (value.replace(tzinfo=None) - _EPOCH).total_seconds()
    if kind is datetime.timedelta:
        return value.total_seconds()
    return value.toordinal() if kind is datetime.date else None


def shifted(value: Any, amount: float) -> Any:
    """Return `value` increased by `amount`, in the units of `number_of`."""
    kind = type(value)
    if kind is float:
        return round(value + amount, 4)
    if kind is Decimal:
        return value + Decimal(str(round(amount, 2)).removesuffix(".0"))
    if kind is int:
        return value + round(amount)
    unit = "days" if kind is datetime.date else "seconds"
    return value + datetime.timedelta(**{unit: round(amount)})


def plain(value: Any, depth: int = 3) -> Any:
    """Return a copy that is safe to compare and print, as it runs none of the program's code."""
    kind = type(value)
    if kind in _SCALARS or kind in _TIMES:
        return value
    if issubclass(kind, enum.Enum):
        return NamedValue(f"{kind.__qualname__}.{value._name_}")
    if kind in (bytearray, range):
        return bytes(value) if kind is bytearray else [*value[:2], *value[-2:]]
    if depth and (issubclass(kind, dict) or kind is type({}.keys())):
        pairs = islice(dict.items(value if issubclass(kind, dict) else dict.fromkeys(value)), 200)
        return {plain(key, depth - 1): plain(item, depth - 1) for key, item in pairs}
    for base in (list, tuple, set, frozenset) if depth else ():
        if issubclass(kind, base):
            return base(plain(item, depth - 1) for item in islice(base.__iter__(value), 200))
    return _UNKNOWN


def gap_of(event: ConditionEvent) -> Any:
    """Return left minus right, if the operands are numbers or tuples that differ in a number."""
    left, right = event.left, event.right
    if event.relation in ("in", "not in"):
        if type(right) is not range or not right:
            return None
        right = right[0] if type(left) is not int or left < right[0] else min(left, right[-1])
    elif event.relation == "&":
        return None
    elif type(left) is type(right) is tuple:
        pairs = zip(plain(left), plain(right), strict=False)
        left, right = next(((a, b) for a, b in pairs if a != b), (0, 0))
    first, second = number_of(left), number_of(right)
    return None if first is None or second is None else first - second


def wanted_gap(event: ConditionEvent, outcome: bool) -> float:
    """Return the gap nearest to zero that gives this outcome."""
    relation, outcome = _without_negation(event, outcome)
    unit = 0.01 if {type(event.left), type(event.right)} & {float, Decimal} else 1
    if relation in ("<", ">"):
        return outcome * (unit if relation == ">" else -unit)
    return 0 if outcome else unit


def distance(event: ConditionEvent, outcome: bool) -> float:
    """Return the branch distance: 0 if the event had this outcome, and more the further it was."""
    if event.outcome is outcome:
        return 0
    if (gap := gap_of(event)) is not None:
        return float(abs(gap - wanted_gap(event, outcome))) or 1e-6
    relation, outcome = _without_negation(event, outcome)
    left, right = event.left, event.right
    if not outcome or type(left) not in (str, bytes, list, tuple):
        return 1
    if type(right) is type(left) and relation in ("==", "startswith", "endswith"):
        left, right = plain(left), plain(right)
        if relation != "==":
            left = left[: len(right)] if relation == "startswith" else left[-len(right) :]
        wrong = sum(a != b for a, b in zip(left, right, strict=False))
        return max(1, wrong + abs(len(left) - len(right)))
    return 1


def operand_changes(
    event: ConditionEvent, outcome: bool, formatted: Sequence[str], words: Sequence[str]
) -> Iterator[OperandChange]:
    """Yield changes to an operand that may give the condition this outcome."""
    relation, outcome = _without_negation(event, outcome)
    left, right = plain(event.left), plain(event.right)
    if relation == "in":
        yield from _membership(left, right, outcome)
    elif relation == "&":
        yield from ((a, a | b if outcome else a & ~b) for a, b in ((left, right), (right, left)))
    elif relation in ("<", ">") and outcome:
        low, high = (left, right) if relation == "<" else (right, left)
        yield from ((low, each) for each in _neighbours(high, -1))
        yield from ((high, each) for each in _neighbours(low, 1))
    elif relation in ("<", ">") or (relation == "==" and outcome):
        yield from ((left, right), (right, left))
    elif relation == "isinstance" and outcome:
        kinds = event.right if type(event.right) is tuple else (event.right,)
        yield from ((left, each) for kind, each in _OF_EACH_TYPE.items() if kind in kinds)
    elif not outcome:
        yield from ((left, each) for each in _others(left))
        if type(right) is str and relation != "parses":  # Another of the code's own words.
            alike = sorted(set(words) - {right}, key=lambda w: (abs(len(w) - len(right)), w))
            yield from ((right, each) for each in alike[:_OTHER_WORDS])
    elif relation == "parses" and type(left) is str:
        is_number = right in ("int", "float", "Decimal", "fromhex")
        digits = "".join(each if each in "0123456789" else "1" for each in left)
        yield from ((left, each) for each in ((digits, "1", "12") if is_number else formatted))
    elif type(left) in (str, bytes):
        yield from ((left, each) for each in _satisfying(left, relation, right))


def _without_negation(event: ConditionEvent, outcome: bool) -> tuple[str, bool]:
    """Restate the demand without a negation: a true `!=` is a false `==`."""
    if event.relation in _NEGATIONS:
        return _NEGATIONS[event.relation], not outcome
    return "==" if event.relation == "is" else event.relation, outcome


def _neighbours(value: Any, side: int) -> Iterator[Any]:
    """Yield values just above `value` if `side` is 1, or just below it if `side` is -1."""
    if number_of(value) is not None:
        yield shifted(value, side)
        if type(value) in (float, Decimal):
            yield shifted(value, side / 100)
    elif type(value) is str and value:
        yield value[:-1] + chr(min(max(ord(value[-1]) + side, 32), 126))
    elif type(value) in (tuple, list) and value:
        yield from (value[:-1] + type(value)([last]) for last in _neighbours(value[-1], side))


def _others(value: Any) -> Iterator[Any]:
    if type(value) in (str, bytes):
        marks = ("1", "a", "-", " ", "A") if type(value) is str else (b"\x01", b"a")
        yield from (value + mark for mark in marks)
        yield from (mark + value[1:] for mark in marks if value)
        yield value[:0]
    elif type(value) in (list, tuple):
        yield from (value + type(value)([ANY]), value[:-1])
    else:
        yield from (*_neighbours(value, 1), *_neighbours(value, -1), ANY)


def _membership(item: Any, holder: Any, outcome: bool) -> Iterator[OperandChange]:
    kind = type(holder)
    if kind is bytes and type(item) is int:
        yield from ((item, each) for each in holder[:MAX_MEMBERS])
        item = bytes([item % 256])
    if not outcome:
        yield from ((item, each) for each in _others(item))
    if kind in (str, bytes) and type(item) is kind:
        if not outcome:
            yield holder, holder.replace(item, item[:0])
            return
        half, last = len(holder) // 2, holder.rpartition(item or holder or item + holder)[2]
        yield from ((holder, holder + item + last), (holder, holder[:half] + item + holder[half:]))
        yield from ((holder, holder + item), (holder, item + holder))
        yield holder, holder + item + ("2" if kind is str else b"2")
        if len(item) == 1:
            yield from ((item, holder[at : at + 1]) for at in range(min(len(holder), MAX_MEMBERS)))
    elif kind in (dict, list, tuple, set, frozenset):
        members = sorted(holder, key=repr) if kind in (set, frozenset) else list(holder)
        if outcome:
            yield from ((item, each) for each in members[:MAX_MEMBERS])
        kept = [*members, item] if outcome else [each for each in members if each != item]
        yield holder, {key: holder.get(key, ANY) for key in kept} if kind is dict else kind(kept)


def _satisfying(text: Any, method: str, argument: Any) -> Iterator[Any]:
    if method in ("startswith", "endswith"):
        for end in argument if type(argument) is tuple else [argument]:
            if type(end) is type(text) and method == "startswith":
                yield from (end + text, end + text[len(end) :])
            elif type(end) is type(text):
                yield from (text + end, text[: -len(end)] + end)
    elif type(text) is str and (holds := getattr(str, method, None)):
        for filler in filter(holds, "1aA "):
            yield "".join(each if holds(each) else filler for each in text) or filler
