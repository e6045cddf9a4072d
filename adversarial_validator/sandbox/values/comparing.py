"""Whether two texts stand for the same value."""

import cmath
from collections.abc import Collection
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from typing import Any

from .parsing import parse
from .rendering import render
from .symbols import Construct

_RELATIVE_TOLERANCE = 1e-9
_ABSOLUTE_TOLERANCE = 1e-12
_NUMBERS = (int, float, complex, Decimal, Fraction)
# Members that match only approximately are paired by search, which is quadratic.
_MAX_SEARCHED = 300

# One expected text meets many others. Sharing is safe, as these values never leave this module.
_parsed = lru_cache(maxsize=256)(parse)


def same(left_text: str, right_text: str) -> bool:
    """Compare like `==`, except that floats need only be close and NaN equals NaN, at any depth."""
    return left_text == right_text or _equal(_parsed(left_text), _parsed(right_text))


def _equal(left: Any, right: Any) -> bool:
    left, right = _as_plain(left), _as_plain(right)
    if isinstance(left, _NUMBERS) and isinstance(right, _NUMBERS):
        return _close(left, right)
    if isinstance(left, set | frozenset) and isinstance(right, set | frozenset):
        return len(left) == len(right) and _can_pair(left - right, right - left)
    if type(left) is not type(right):
        return bool(left == right)
    if isinstance(left, list | tuple):
        return len(left) == len(right) and all(map(_equal, left, right))
    if isinstance(left, dict):
        return _equal_dicts(left, right)
    if isinstance(left, Construct):
        return (
            left.name == right.name
            and _equal(left.args, right.args)
            and _equal_dicts(dict(left.kwargs), dict(right.kwargs))
        )
    return bool(left == right)


def _as_plain(value: object) -> object:
    """Convert a written `Decimal` or `Fraction` to that number, and an array to a list."""
    if isinstance(value, Construct) and not value.kwargs:
        try:
            match value.name, value.args:
                case "Decimal", (str() | int() as digits,):
                    return Decimal(digits)
                case "Fraction", (int() as numerator, int() as denominator):
                    return Fraction(numerator, denominator)
                case "np.array", (list() as items,):
                    return items
        except ArithmeticError:
            pass
    return value


def _close(left: Any, right: Any) -> bool:
    try:
        if left == right:
            return True
        if left != left or right != right:
            return bool(left != left and right != right)
        is_inexact = isinstance(left, float | complex) or isinstance(right, float | complex)
        return is_inexact and cmath.isclose(
            left, right, rel_tol=_RELATIVE_TOLERANCE, abs_tol=_ABSOLUTE_TOLERANCE
        )
    except ArithmeticError:
        return False


def _equal_dicts(left: dict[Any, Any], right: dict[Any, Any]) -> bool:
    return (
        len(left) == len(right)
        and all(_equal(item, right[key]) for key, item in left.items() if key in right)
        and _can_pair(
            [pair for pair in left.items() if pair[0] not in right],
            [pair for pair in right.items() if pair[0] not in left],
        )
    )


def _can_pair(left: Collection[object], right: Collection[object]) -> bool:
    """Return whether each item on the left can be matched with its own equal on the right."""
    if len(left) != len(right):
        return False
    if len(left) > _MAX_SEARCHED:
        return all(map(_equal, sorted(left, key=render), sorted(right, key=render)))
    unpaired = list(right)
    for item in left:
        partner = next((at for at, other in enumerate(unpaired) if _equal(item, other)), None)
        if partner is None:
            return False
        del unpaired[partner]
    return True
