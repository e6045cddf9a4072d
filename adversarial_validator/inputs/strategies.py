"""Fresh inputs from Hypothesis. It builds only data here: no code of the user's runs."""

import datetime
import math
import string
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import replace
from unittest import mock

import hypothesis
from hypothesis import strategies as st
from hypothesis.errors import HypothesisDeprecationWarning
from hypothesis.internal.conjecture import providers
from hypothesis.internal.constants_ast import Constants

from adversarial_validator.arguments import shapes
from adversarial_validator.arguments.domain import Domain
from adversarial_validator.arguments.library_types import UTC
from adversarial_validator.arguments.moments import in_zone
from adversarial_validator.arguments.parts import with_all_changed
from adversarial_validator.arguments.scenario import Scenario
from adversarial_validator.arguments.vocabulary import Vocabulary
from adversarial_validator.inputs.ordinary import ordinary_inputs, takes_objects
from adversarial_validator.sandbox.values import Construct
from adversarial_validator.spec.preconditions import Quantity

MAX_ITEMS = 5
MAX_PARTS = 12
"""Hypothesis takes seconds over values of more parts."""
_ODD_CHARACTERS = " \t\n.,-_/!?'\"0123456789éß"


def draw_inputs(domain: Domain, words: Vocabulary, count: int, seed: int) -> list[Scenario]:
    if takes_objects(domain):
        drawn = ordinary_inputs(domain, words, count, seed)
        if len(domain.parts) <= MAX_PARTS:
            drawn += _draw(domain, words, count // 2, seed)
        else:
            drawn += ordinary_inputs(domain, words, count // 2, seed, edges=0.15)
    else:
        drawn = _draw(domain, words, count, seed)
    if domain.wants_aware:
        return [with_all_changed(each, domain.signature, in_zone(UTC)) for each in drawn]
    return drawn


def _draw(domain: Domain, words: Vocabulary, count: int, seed: int) -> list[Scenario]:
    strategies = {name: _Builder(name, domain, words).of(s) for name, s in domain.shapes.items()}
    optional = {
        p.name: strategies.pop(p.name) for p in domain.signature.parameters if p.is_optional
    }
    drawn: list[Scenario] = []

    @hypothesis.seed(seed)
    @hypothesis.settings(
        max_examples=count,
        database=None,
        deadline=None,
        derandomize=False,
        phases=[hypothesis.Phase.generate],
        suppress_health_check=list(hypothesis.HealthCheck),
        verbosity=hypothesis.Verbosity.quiet,
    )
    @hypothesis.given(st.fixed_dictionaries(strategies, optional=optional))
    def collect(values: dict[str, object]) -> None:
        drawn.append(domain.signature.input(values))

    # Another thread, such as a Dask worker's, may use `random`, and Hypothesis would blame us.
    unfounded = warnings.catch_warnings(action="ignore", category=HypothesisDeprecationWarning)
    with _no_ambient_constants(), unfounded:
        collect()
    return drawn


@contextmanager
def _no_ambient_constants() -> Iterator[None]:
    """Hypothesis mixes in literals from every local module that happens to be imported.

    That would make a seed's inputs depend on how we were installed, and it writes a
    `.hypothesis` folder. There is no setting to turn it off.
    """
    with mock.patch.object(providers, "_get_local_constants", Constants, create=True):
        yield


class _Builder:
    def __init__(self, name: str, domain: Domain, words: Vocabulary) -> None:
        self._low, self._high = domain.limits(Quantity(name))
        self._shortest = int(min(max(domain.limits(Quantity(name, is_length=True))[0], 0), 50))
        self._words = words
        shown = [part for e in domain.examples for part in shapes.contents(e.values.get(name))]
        self._texts = [part for part in shown if isinstance(part, str)]

    def of(self, shape: shapes.Shape) -> st.SearchStrategy[object]:
        match shape:
            case shapes.Scalar(samples=samples) if samples:
                return st.sampled_from(samples)
            case shapes.Scalar() | shapes.Many() | shapes.Table() if shape.limits:
                return self._within(shape).of(replace(shape, limits=()))
            case shapes.Scalar(kind=kind):
                return self._scalar(kind)
            case shapes.Choice(options=options):
                return st.sampled_from(options)
            case shapes.OneOf(options=options):
                return st.one_of([self.of(option) for option in options])
            case shapes.Row(items=items):
                return st.tuples(*map(self.of, items))
            case shapes.Many(container=container, item=item):
                return self._lists(self.of(item)).map(lambda drawn: _collect(container, drawn))
            case shapes.Table(key=key, value=value):
                pairs = self._lists(st.tuples(self.of(key), self.of(value)))
                return pairs.map(lambda drawn: _collect(dict, drawn))
            case shapes.Record(fields=fields):
                parts = st.tuples(*(self._field(shape, *field) for field in fields))
                return parts.map(lambda drawn: shape.built(dict(filter(None, drawn))))
        return self._integers()

    def _within(self, shape: shapes.Shape) -> "_Builder":
        narrower, (low, high) = copy(self), shapes.range_of(shape)
        if not shapes.is_numeric(shape):
            narrower._shortest = int(min(max(low, 0), 50))
        elif low <= high:
            narrower._low, narrower._high = low, high
        return narrower

    def _field(
        self, record: shapes.Record, key: str, shape: shapes.Shape
    ) -> st.SearchStrategy[tuple[str, object] | None]:
        given = self.of(shape).map(lambda value: (key, value))
        return st.none() | given if key in record.optional else given

    def _lists(self, item: st.SearchStrategy[object]) -> st.SearchStrategy[list[object]]:
        return st.lists(item, min_size=self._shortest, max_size=self._shortest + MAX_ITEMS)

    def _scalar(self, kind: str) -> st.SearchStrategy[object]:
        days = st.dates(datetime.date(1995, 1, 1), datetime.date(2035, 12, 31))
        match kind:
            case "float":
                parts = st.tuples(self._integers(), st.sampled_from((0.0, 0.5, 0.25, 0.1, 0.75)))
                return parts.map(sum)
            case "str":
                return self._strings()
            case "bytes":
                return self._strings().map(lambda text: text.encode(errors="replace"))
            case "date":
                return days.map(lambda day: Construct(kind, day.timetuple()[:3]))
            case "datetime":
                moments = st.tuples(days, st.integers(0, 23), st.integers(0, 59))
                return moments.map(lambda m: Construct(kind, (*m[0].timetuple()[:3], *m[1:])))
            case "timedelta":
                spans = st.tuples(st.sampled_from(("days", "hours", "seconds")), self._integers())
                return spans.map(lambda span: Construct(kind, (), (span,)))
            case "Decimal":
                cents = st.tuples(
                    self._integers(), st.sampled_from(("00", "50", "05", "99", "125"))
                )
                return cents.map(lambda pair: Construct(kind, (f"{pair[0]}.{pair[1]}",)))
            case "Fraction":
                return st.tuples(self._integers(), st.integers(1, 9)).map(
                    lambda p: Construct(kind, p)
                )
        return self._integers()

    def _integers(self) -> st.SearchStrategy[int]:
        ranges = [self._span(1, 12), self._span(-9, 30), self._span(-100, 999)]
        marks = [int(n) for n in self._words.landmarks() if self._low <= n <= self._high]
        return st.one_of(*ranges, *([st.sampled_from(marks)] if marks else []))

    def _span(self, low: int, high: int) -> st.SearchStrategy[int]:
        """A range as wide as `low` to `high`, moved inside the stated limits."""
        start = math.floor(max(min(low, self._high - (high - low)), self._low))
        return st.integers(start, math.ceil(min(start + high - low, self._high)))

    def _strings(self) -> st.SearchStrategy[str]:
        special = "".join(self._words.strings)
        alphabets = [
            "".join(self._texts) or "abc",
            string.ascii_lowercase,
            string.ascii_letters + " " * 8,
            "abAB" + special,
            "abAB" + _ODD_CHARACTERS,
        ]
        texts = [
            st.lists(st.sampled_from(alphabet), min_size=1, max_size=10).map("".join)
            for alphabet in alphabets
        ]
        return st.one_of(*texts, st.sampled_from([*self._texts, *self._words.strings, "a", ""]))


def _collect(container: type, items: list[object]) -> object:
    try:
        return container(items)
    except TypeError:  # Unhashable items, from an annotation such as set[list[int]].
        return container()
