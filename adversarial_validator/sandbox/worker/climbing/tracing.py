"""The hooks that instrumented code calls to evaluate and record its conditions."""

import operator
import re
from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal
from typing import Any, NamedTuple

from ..guard import Interrupted

MAX_EVENTS = 1500
PREDICATES = {"startswith", "endswith", *(name for name in dir(str) if name.startswith("is"))}
MATCHERS = {"match", "fullmatch", "search"}
SEARCHES = {"split", "rsplit", "partition", "rpartition", "find", "rfind", "index", "count"}
LOOKUPS = {"get", "pop"}
PARSERS = {"int", "float", "Decimal", "fromhex", "strptime", "fromisoformat", "ip_address"}
WATCHED_CALLS = PREDICATES | MATCHERS | SEARCHES | LOOKUPS | PARSERS | {"isinstance"}

_COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "is": operator.is_,
    "is not": operator.is_not,
    "in": lambda item, holder: item in holder,
    "not in": lambda item, holder: item not in holder,
}
_FALSE: dict[type, object] = {
    kind: kind() for kind in (bool, int, float, Decimal, str, bytes, list, tuple, dict, set)
}


class ConditionEvent(NamedTuple):
    """One evaluation of one condition."""

    site: int
    outcome: bool
    relation: str
    left: Any
    right: Any
    modulus: int
    """The `m` if an operand is the result of `x % m`, and otherwise 0."""


class Tracer:
    """Each hook does what the original expression did. `site` is the index of the condition."""

    def __init__(self) -> None:
        self.events: list[ConditionEvent] = []
        self.middle: object = None
        """The operand that the next link of `a < b < c` shares with the last."""
        self._remainder: object = None
        self._modulus = 0

    def compare(self, site: int, relation: str, left: object, right: object) -> object:
        result = _COMPARISONS[relation](left, right)
        if result is True or result is False:
            self._record(site, result, relation, left, right)
        self.middle = right
        return result

    def truth(self, site: int, value: object) -> object:
        self._record(site, bool(value), "!=", value, _FALSE.get(type(value)))
        return value

    def loop(self, site: int, items: Iterable[object]) -> Iterator[object]:
        for item in items:
            self._record(site, True, "loop", None, None)
            yield item
        self._record(site, False, "loop", None, None)

    def case(self, site: int, subject: object, sample: object) -> bool:
        """Record a `case` as failed, until `matched` says otherwise. This guard never passes."""
        self._record(site, False, "==", subject, sample)
        return False

    def matched(self) -> bool:
        """Mark the last event as a success."""
        self.events[-1:] = [event._replace(outcome=True) for event in self.events[-1:]]
        return True

    def remainder(self, left: Any, right: Any) -> object:
        self._remainder = result = left % right
        self._modulus = right if type(right) is int else 0
        return result

    def masked(self, site: int, left: Any, right: Any) -> object:
        result = left & right
        if type(left) is type(right) is int:
            self._record(site, result != 0, "&", left, right)
            self._remainder, self._modulus = result, 0 if right & (right + 1) else right + 1
        return result

    def item(self, site: int, holder: Any, key: object) -> object:
        if issubclass(type(holder), dict):
            self._record(site, key in holder, "in", key, holder)
        return holder[key]

    def call(self, site: int, name: str, function: Any, /, *args: Any, **kwargs: Any) -> object:
        owner, first = getattr(function, "__self__", None), args[0] if args else None
        is_text = type(owner) in (str, bytes)
        if name in PARSERS and type(first) is str:
            self._record(site, False, "parses", first, name)
            result = function(*args, **kwargs)
            self.matched()
            return result
        if name in LOOKUPS and args and issubclass(type(owner), dict):
            self._record(site, first in owner, "in", first, owner)  # type: ignore[operator]
        elif name in SEARCHES and (is_text or (args and type(owner) in (list, tuple))):
            part = first if args and first is not None else " " if type(owner) is str else b" "
            self._record(site, part in owner, "in", part, owner)  # type: ignore[operator]
        result = function(*args, **kwargs)
        if name == "isinstance" and args[1:]:
            self._record(site, bool(result), name, first, args[1])
        elif name in PREDICATES:
            self._record(site, bool(result), name if is_text else "other", owner, first)
        elif name in MATCHERS:
            text_at = 0 if type(owner) is re.Pattern else 1  # `re.match` takes the pattern first.
            if len(args) > text_at:
                self._record(site, result is not None, "parses", args[text_at], name)
        return result

    def _record(self, site: int, outcome: bool, relation: str, left: object, right: object) -> None:
        is_remainder = left is self._remainder or right is self._remainder
        modulus, self._modulus = self._modulus if is_remainder else 0, 0
        self.events.append(
            tuple.__new__(ConditionEvent, (site, outcome, relation, left, right, modulus))
        )
        if len(self.events) > MAX_EVENTS:
            raise Interrupted
