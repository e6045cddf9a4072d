"""Finds the calls that differ from a given one in a single place."""

import ast
import calendar
import datetime
import math
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from itertools import combinations
from typing import Any, NamedTuple

from adversarial_validator.engine.arguments import shapes
from adversarial_validator.engine.arguments.domain import Domain
from adversarial_validator.engine.arguments.moments import moment_of
from adversarial_validator.engine.arguments.parts import (
    arguments_of,
    contents,
    inside_of,
    is_number,
    keyed_parts,
    rebuilt,
)
from adversarial_validator.engine.arguments.scenario import Scenario
from adversarial_validator.engine.arguments.shapes import Shape
from adversarial_validator.engine.arguments.signature import Passing
from adversarial_validator.engine.arguments.vocabulary import Vocabulary
from adversarial_validator.sandbox.values import (
    KNOWN_CONSTRUCTORS,
    LIVE,
    ON_DISK,
    Construct,
    holds_code,
    names_in,
    render,
)

MAX_ALTERNATIVES = 4


class SmallChange(NamedTuple):
    value: Any
    declared: str = ""
    """If the annotations name this very case, it in words, such as "`line['off']` is left out"."""
    is_of_a_date: bool = False


class Changer:
    """Finds the neighbours of a scenario."""

    def __init__(self, domain: Domain, words: Vocabulary, *, may_give_none: bool) -> None:
        """`may_give_none` says that the result is optional, so an empty collection is valid."""
        self._domain, self._words, self._may_give_none = domain, words, may_give_none
        self._shown: dict[object, dict[str, object]] = {}
        """The examples' values, by the parameter, field or key that holds them."""
        for key, part in keyed_parts([dict(example.values) for example in domain.examples]):
            self._shown.setdefault(key, {})[render(part)] = part

    def neighbours(self, parent: Scenario) -> dict[Scenario, SmallChange]:
        domain, found = self._domain, dict[Scenario, SmallChange]()
        for parameter in domain.signature.parameters:
            name, shape = parameter.name, domain.shapes[parameter.name]
            is_typed = parameter.annotation or parameter.passing is Passing.RECEIVER
            is_declared = bool(is_typed) and name not in domain.guessed
            # A missing `key=` fits its annotation, and yet may not suit the items.
            takes_code = "Callable" in ast.unparse(parameter.annotation or ast.Constant(None))
            optional = [name] if parameter.is_optional else []
            for change in self._of_parts(dict(parent.values), {name: shape}, optional, "{}"):
                scenario = domain.signature.input(change.value, parent.steps)
                # A default is one value among others, and may not suit the other arguments.
                is_given = name in scenario.values and not takes_code
                # No type says what a file holds, or how an object fits in with its test.
                is_given &= not {ON_DISK, LIVE} & names_in(parent.values.get(name))
                if not (is_declared and is_given and _keeps_relations(parent, scenario)):
                    change = SmallChange(change.value)
                if (
                    scenario != parent
                    and domain.admits(scenario)
                    and self._keeps_types(parent, scenario, name, is_declared)
                ):
                    found.setdefault(scenario, change)
        return found

    def _keeps_types(self, parent: Scenario, child: Scenario, name: str, is_declared: bool) -> bool:
        """Reject risky changes of type: two parameters with union types often have to match."""
        old, new = (type(each.values.get(name)) for each in (parent, child))
        if old is new or (is_declared and type(None) in (old, new)) or name not in child.values:
            return True
        unions = [
            shape
            for shape in self._domain.shapes.values()
            if len(set(shapes.options_of(shape)) - {shapes.NONE}) > 1
        ]
        is_like_default = new is type(self._domain.defaults.get(name, ...))
        return name not in parent.values or ((is_declared or is_like_default) and len(unions) < 2)

    def _of_parts(
        self,
        whole: object,
        by_key: Mapping[Any, Shape],
        optional: Collection[str],
        at: str,
    ) -> Iterator[SmallChange]:
        """Yield changes to a call's arguments, an instance's fields or a dict's values.

        `at` is the template that names a part in a description, such as `line[{!r}]`.
        """
        parts = inside_of(whole)
        for key, shape in by_key.items():
            place, inner = at.format(key), list[SmallChange]()
            if key in parts:
                inner += self._of(parts[key], shape, place)
                if key in optional:
                    rest = {other: part for other, part in parts.items() if other != key}
                    yield SmallChange(rebuilt(whole, rest), f"`{place}` is left out")
            elif key in optional:
                inner += _alternatives(shape, place, None)
            if isinstance(key, str) and (key in parts or key in optional):
                shown = list(self._shown.get(key, {}).values())[:MAX_ALTERNATIVES]
                inner += (SmallChange(other) for other in shown if shapes.fits(other, shape))
            yield from (c._replace(value=rebuilt(whole, {**parts, key: c.value})) for c in inner)

    def _of(self, value: object, shape: Shape, place: str) -> Iterator[SmallChange]:
        if shapes.is_live(value):
            yield from (c for c in _alternatives(shape, place, None) if c.value is None)
            return
        option = shapes.option_for(shape, value)
        yield from _alternatives(shape, place, option)
        if option in (None, shapes.UNKNOWN):
            option = shapes.shape_of(value)
        inside = place.replace("{", "{{").replace("}", "}}")
        match option, value:
            case _, Construct("date" | "datetime", (int(), int(), int(), *_)):
                yield from _other_days(value, place)
            case _, Construct("np.array" | "pd.Series" | "pd.DataFrame", (list(rows), *_)):
                yield from map(SmallChange, _other_rows(value, rows))
                yield from self._of_parts(value, {"0": shapes.shape_of(rows)}, (), inside)
            case shapes.Scalar(), _:
                yield from map(SmallChange, self._other_scalars(value))
            case shapes.Structure(fields=fields, optional=optional), Construct() | dict():
                at = inside + ("[{!r}]" if isinstance(value, dict) else ".{}")
                yield from self._of_parts(value, dict(fields), optional, at)
            case shapes.DictOf(value=item), dict():
                is_mixed = _is_mixed(value.values())
                by_key = {k: shapes.shape_of(v) if is_mixed else item for k, v in value.items()}
                yield from self._of_parts(value, by_key, (), inside + "[{!r}]")
            case shapes.FixedTuple(items), tuple():
                yield from self._of_parts(value, dict(enumerate(items)), (), inside + "[{}]")
            case shapes.Many(container, item), list() | tuple():
                for change in self._of_items(list(value), item, place):
                    yield change._replace(value=container(change.value))

    def _of_items(self, items: list[object], item: Shape, place: str) -> Iterator[SmallChange]:
        yield SmallChange([], f"`{place}` is empty" if self._may_give_none else "")
        yield SmallChange(items[::-1])
        for index, each in enumerate(items[:MAX_ALTERNATIVES]):
            before, after = items[:index], items[index + 1 :]
            yield SmallChange([*items, each])
            if len(items) > 1:
                yield from (SmallChange([each]), SmallChange(before + after))
            shape = shapes.shape_of(each) if _is_mixed(items) else item
            for change in self._of(each, shape, f"{place}[{index}]"):
                yield change._replace(value=[*before, change.value, *after])
                if isinstance(each, Construct | dict | tuple):  # This makes a near tie.
                    yield SmallChange([*items, change.value])

    def _other_scalars(self, value: object) -> list[object]:
        match value:
            case int() | float():
                compared = [type(value)(n) for n in self._words.numbers[:MAX_ALTERNATIVES] if n > 1]
                below = [n - 1 for n in compared]
                numbers = [value + 1, value - 1, 3 * value + 1, *compared, *below]
                return [n for n in numbers if n * value > 0 or n == 1]  # Keep the sign.
            case Construct("Decimal", (str(digits),)) if re.fullmatch(r"-?\d+(\.\d+)?", digits):
                number = Decimal(digits)
                unit = Decimal(1).scaleb(-len(digits.partition(".")[2])).copy_sign(number)
                others = (number + unit, number + 2 * unit, 3 * number + unit)
                return [Construct("Decimal", (str(other),)) for other in others]
            case str():
                return [_successor(value), *self._words.strings[:MAX_ALTERNATIVES], ""]
        return []


def _is_mixed(parts: Iterable[object]) -> bool:
    """Tell whether the parts differ in type, so that one shape for all would let them swap."""
    return len(set(map(type, parts)) - {type(None)}) > 1


def _alternatives(shape: Shape, place: str, present: Shape | None) -> Iterator[SmallChange]:
    """Yield the other members of a choice, and samples of each other type that `shape` allows."""
    options = shapes.options_of(shape)
    for option in options:
        if isinstance(option, shapes.Enumerated):
            if not holds_code(option.options):
                for each in option.options:
                    # An instance from an example is not a case that the annotations name.
                    is_named = not isinstance(each, Construct) or each.name in KNOWN_CONSTRUCTORS
                    yield SmallChange(each, f"`{place}` is {render(each)}" if is_named else "")
        elif option != present or shapes.NONE in options:
            yield from map(SmallChange, _samples(option))


def _samples(shape: Shape) -> list[object]:
    match shape:
        case shapes.Scalar("int" | "float" as kind):
            return [2, 0] if kind == "int" else [2.5, 0.0]
        case shapes.Scalar("str"):
            return ["a", ""]
        case shapes.Many(container):
            return [container()]
    return []


def _successor(text: str) -> str:
    """Return the text with its last letter or digit changed, so that it keeps its format."""
    return re.sub(r"[A-Za-z0-9](?=[^A-Za-z0-9]*$)", lambda last: _following(last[0]), text)


def _following(character: str) -> str:
    return {"z": "a", "Z": "A", "9": "0"}.get(character, chr(ord(character) + 1))


def _other_rows(table: Construct, rows: list[Any]) -> Iterator[Construct]:
    """Yield an array or a frame with more rows, fewer rows or a missing value."""
    places = dict.fromkeys([0, len(rows) // 2]) if rows else ()
    with_gaps = ([*rows[:at], _missing(rows[at]), *rows[at + 1 :]] for at in places)
    for new in (rows * 2, rows[:1], [], *with_gaps):
        kwargs = tuple(
            (key, labels[: len(new)] if key == "index" and isinstance(labels, list) else labels)
            for key, labels in table.kwargs
            if key != "index" or len(new) <= len(rows)
        )
        yield Construct(table.name, (new, *table.args[1:]), kwargs)


def _missing(row: object) -> object:
    """Return the row with NaN in place of each number."""
    if isinstance(row, list | dict):
        return rebuilt(row, {key: _missing(part) for key, part in inside_of(row).items()})
    return math.nan if is_number(row) else row


def _other_days(value: Construct, place: str) -> Iterator[SmallChange]:
    year, month, day, *rest = value.args
    with suppress(TypeError, ValueError, OverflowError):
        given = datetime.date(year, month, day)  # type: ignore[arg-type]
        year, month = given.year, given.month
        ends = [given.replace(day=1), given.replace(day=calendar.monthrange(year, month)[1])]
        ends += [datetime.date(year, *end) for end in ((1, 1), (1, 31), (3, 31), (12, 31))]
        ends.append(datetime.date(year - year % 4, 2, 29))
        others = [given + datetime.timedelta(days) for days in (1, -1, 2, 5, 40, 400, -400)]
        for moved in (*ends, *others):
            new = replace(value, args=(moved.year, moved.month, moved.day, *rest))
            words = f"`{place}` is {render(new)}" if moved in ends else ""
            yield SmallChange(new, words, is_of_a_date=True)


def _keeps_relations(parent: Scenario, child: Scenario) -> bool:
    """Tell whether the dates keep their order, and no date that occurs twice has changed."""
    old, new = (list(filter(moment_of, each.parts)) for each in (parent, child))
    if len(old) != len(new):
        return True
    is_shared = any(old.count(was) > 1 for was, now in zip(old, new, strict=True) if was != now)
    return not is_shared and _order(old) == _order(new)


def _order(dates: list[object]) -> list[bool]:
    moments = filter(None, map(moment_of, dates))
    return [first < second for first, second in combinations(moments, 2)]


def types_in(value: object) -> set[object]:
    """Return the types in a value, and each constructor with the keys of its arguments."""
    parts = contents(value)
    built = [(p.name, *arguments_of(p)) for p in parts if isinstance(p, Construct)]
    return {*map(type, parts), *built}
