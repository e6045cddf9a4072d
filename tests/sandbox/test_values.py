import dataclasses
import enum
from collections import Counter, OrderedDict, defaultdict, deque, namedtuple
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from fractions import Fraction

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from adversarial_validator.sandbox.values import (
    Construct,
    NamedValue,
    Opaque,
    is_opaque,
    names_in,
    parse,
    render,
    same,
)

QUICK = settings(max_examples=200, database=None, deadline=None)
SCALARS = (
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.binary(max_size=4)
    | st.text("a'\"\\\n\0\x85\ud800é😀", max_size=4)
    | st.just(NamedValue("Lamp.ON"))
)
HASHABLES = st.recursive(
    SCALARS, lambda parts: st.tuples(parts) | st.frozensets(parts, max_size=3), max_leaves=4
)
VALUES = st.recursive(
    HASHABLES,
    lambda parts: (
        st.lists(parts, max_size=3)
        | st.sets(HASHABLES, max_size=3)
        | st.dictionaries(HASHABLES, parts, max_size=3)
        | st.builds(lambda a, b: Construct("Box", (a,), (("kg", b),)), parts, parts)
    ),
    max_leaves=8,
)


class Lamp(enum.IntEnum):
    ON = 1


class Mode(enum.Flag):
    READ = 1
    WRITE = 2


class Label(str):
    pass


@dataclasses.dataclass
class Box:
    kg: int


class Node:
    def __init__(self, value, rest=None):
        self.value = value
        self.rest = rest
        self._private = object()


@seed(1)
@QUICK
@given(VALUES)
def test_parse_inverts_render(value):
    text = render(value)
    assert not is_opaque(parse(text))
    assert render(parse(text)) == text
    assert same(text, f"({text})")


@seed(1)
@QUICK
@given(st.text("019.e-+*/%<[](){},:'ab=\\\0 ", max_size=12))
def test_any_text_parses_to_something_that_renders(text):
    assert isinstance(render(parse(text)), str)


@pytest.mark.parametrize(
    ("value", "text"),
    [
        ({"gap": [float("nan"), float("-inf")]}, "{'gap': [float('nan'), float('-inf')]}"),
        ([set(), frozenset(), {10, 9}], "[set(), frozenset(), {9, 10}]"),
        (frozenset("ba"), "frozenset({'a', 'b'})"),
        ({"b": 1, "a": (2,)}, "{'b': 1, 'a': (2,)}"),
        pytest.param(10**5000, hex(10**5000), id="huge"),
        ([1j, bytearray(b"a")], "[complex(0.0, 1.0), bytearray(b'a')]"),
        ([date(2024, 3, 4), time(1, 2)], "[date(2024, 3, 4), time(1, 2)]"),
        (datetime(2024, 3, 4, tzinfo=UTC), "datetime(2024, 3, 4, 0, 0, tzinfo=timezone.utc)"),
        (timedelta(1), "timedelta(days=1)"),
        ([Decimal("1.5"), Fraction(1, 2)], "[Decimal('1.5'), Fraction(1, 2)]"),
        ([range(3), range(0, 9, 2), deque([1])], "[range(0, 3), range(0, 9, 2), deque([1])]"),
        ([Lamp.ON, Mode.READ | Mode.WRITE, Box(1)], "[Lamp.ON, Mode(3), Box(kg=1)]"),
        ([Counter("a"), defaultdict(int), OrderedDict(a=1)], "[{'a': 1}, {}, {'a': 1}]"),
        ([namedtuple("Pair", "x y")(1, 2), Label("a")], "[(1, 2), 'a']"),
        ([object(), Node(1)], "[<object>, <Node rest=None value=1>]"),
        ({1: 2}.keys(), "<dict_keys [1]>"),
        ((n for n in ()), "<generator <generator object <genexpr>>>"),
    ],
)
def test_render(value, text):
    assert render(value) == text


def test_cycles_are_cut():
    ring = [1]
    ring.append(ring)
    assert render(ring) == "[1, <cycle>]"


def chain(last):
    node = Node(last)
    for _ in range(3000):
        node = Node(0, node)
    return node


@pytest.mark.parametrize(
    "build", [chain, lambda last: [*range(50_000), last], lambda last: "a" * 10**6 + str(last)]
)
def test_oversized_values_are_short_and_still_compare(build):
    text = render(build(1))
    assert len(text) < 100
    assert is_opaque(parse(text))
    assert same(text, render(build(1)))
    assert not same(text, render(build(2)))


def test_shared_parts_cannot_make_rendering_endless():
    value = []
    for _ in range(50):
        value = [value, value]
    assert render(value).startswith("<large list")


@pytest.mark.parametrize(
    ("text", "value"),
    [
        (" -1", -1),
        ("10**40", 10**40),
        ("'a' * 2 + 'b'", "aab"),
        ("[0] * 3", [0, 0, 0]),
        ("-float('inf')", float("-inf")),
        ("{Box(1, kg=Lamp.ON)}", {Construct("Box", (1,), (("kg", NamedValue("Lamp.ON")),))}),
        ("os.getcwd()", Construct("os.getcwd")),
        ("bytearray(9999999999)", Construct("bytearray", (9999999999,))),
    ],
)
def test_parse(text, value):
    assert parse(text) == value


@pytest.mark.parametrize(
    "text",
    [
        "",
        "<object>",
        "9**9**9",
        "1 << 10**12",
        "[[0] * 9999] * 9999",
        "'%999999999d' % 1",
        "1 / 0",
        "{[1]}",
        "{**x}",
        "f(**x)",
        "f(1)(2)",
        "[x for x in y]",
        pytest.param("[" * 5000, id="deep"),
        pytest.param("9" * 5000, id="long"),
    ],
)
def test_what_is_not_data_is_opaque(text):
    assert parse(text) == Opaque(text)


def test_names_and_opaque_parts_are_found_at_any_depth():
    assert names_in(parse("{Lamp.ON: [Box(day=date(1, 1, 1))]}")) == {"Lamp", "Box", "date"}
    assert is_opaque({1: Construct("Box", (), (("kg", Opaque("<x>")),))})


@pytest.mark.parametrize(
    ("left", "right", "expected"),
    [
        ("1", "1.0", True),
        ("True", "1", True),
        ("[{'a': 0.30000000000000004}]", "[{'a': 0.3}]", True),
        ("{0.30000000000000004: 1}", "{0.3: 1}", True),
        ("{0.30000000000000004}", "frozenset({0.3})", True),
        ("[float('nan'), 1]", "[float('nan'), 1.0]", True),
        ("{1: 2, 3: 4}", "{3: 4, 1: 2}", True),
        ("1e-13", "0", True),
        ("Decimal('1.50')", "Fraction(3, 2)", True),
        ("Box(a=1, b=2)", "Box(b=2.0, a=1)", True),
        ("[1]", "(1,)", False),
        ("1.0", "1.00001", False),
        ("10**20", "10**20 + 1", False),
        ("10**400", "1e308", False),
        ("float('nan')", "0", False),
        ("Decimal('sNaN')", "0", False),
        ("{1: 2}", "{1: 3}", False),
        ("Box(1)", "Bag(1)", False),
        ("<a>", "<b>", False),
    ],
)
def test_same(left, right, expected):
    assert same(left, right) is expected
    assert same(right, left) is expected


@pytest.mark.parametrize(
    "text",
    [
        "np.array([[1.5, float('nan')], [0.0, 2.0]])",
        "np.array(['2024-02-29'], dtype='datetime64[D]')",
        "pd.Series([1, 2], index=['a', 'b'], name='n')",
        "pd.DataFrame([[1, 'x'], [2, 'y']], columns=['n', 'label'])",
        "[pd.Timestamp('2024-02-29 12:00:00'), pd.NaT, pd.NA, pd.Index([3, 4])]",
    ],
)
def test_arrays_and_tables_are_written_as_the_calls_that_build_them(text):
    import numpy as np
    import pandas as pd

    assert render(eval(text, {"np": np, "pd": pd})) == text


def test_arrays_compare_closely_and_tables_by_their_labels_too():
    assert same("np.array([0.30000000000000004])", "[0.3]")
    assert not same("pd.Series([1], index=['a'])", "pd.Series([1], index=['b'])")
