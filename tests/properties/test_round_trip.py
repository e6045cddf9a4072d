"""Values out of the sandbox. tests/sandbox/test_values.py has the round trip through `parse`."""

from collections import deque
from datetime import UTC, timedelta, timezone
from importlib import import_module

import pytest
from hypothesis import given
from hypothesis import strategies as st

from adversarial_validator.sandbox import Program, Sandbox, Status
from adversarial_validator.sandbox.values import (
    KNOWN_CONSTRUCTORS,
    is_opaque,
    names_in,
    parse,
    render,
    same,
)
from tests.properties.seeded import seeded

ZONES = st.sampled_from([None, UTC, timezone(timedelta(hours=-5), "datetime.EST")])
EXACT = (
    st.none()
    | st.integers()
    | st.integers(-2, 2).map(lambda n: n * 10**5_000)
    | st.text("a'\"\\\n\0\x85\u2028\ud800é😀<", max_size=4)
    | st.binary(max_size=3)
    | st.dates()
    | st.timedeltas()
)
SCALARS = (
    EXACT
    | st.booleans()
    | st.floats()
    | st.complex_numbers()
    | st.decimals(allow_nan=False)
    | st.fractions()
    | st.datetimes(timezones=ZONES)
    | st.times(timezones=ZONES)
    | st.builds(range, st.integers(-3, 3), st.integers(-3, 3), st.sampled_from([1, -2]))
    | st.binary(max_size=3).map(bytearray)
)


def nested(leaves):
    return st.recursive(
        leaves,
        lambda parts: (
            st.lists(parts, max_size=3)
            | st.lists(parts, max_size=2).map(tuple)
            | st.lists(parts, max_size=2).map(deque)
            | st.dictionaries(EXACT, parts, max_size=2)
            | st.sets(EXACT, max_size=3)
            | st.frozensets(EXACT, max_size=3)
        ),
        max_leaves=5,
    )


def rebuilt(text):
    """What an emitted test gets from this text, given only the imports that it is said to need."""
    needed = names_in(parse(text)) & KNOWN_CONSTRUCTORS.keys()
    return eval(text, {n: getattr(import_module(KNOWN_CONSTRUCTORS[n]), n) for n in needed})


@seeded
@given(nested(SCALARS))
def test_the_text_of_a_value_builds_that_value(value):
    text = render(value)
    assert not is_opaque(parse(text))
    copy = rebuilt(text)
    assert type(copy) is type(value)
    assert copy == value or "nan" in text
    assert render(copy) == text == render(parse(text))


@seeded
@given(nested(EXACT), nested(EXACT))
def test_texts_are_the_same_exactly_when_their_values_are_equal(left, right):
    for other in (right, [left], rebuilt(render(left))):
        assert same(render(left), render(other)) == (left == other)
        assert same(render(other), render(left)) == (left == other)


@seeded
@given(st.lists(EXACT, unique=True, max_size=5), st.data())
def test_the_order_of_a_set_or_a_dict_makes_no_difference(keys, data):
    shuffled = data.draw(st.permutations(keys))
    assert render(set(keys)) == render(set(shuffled))
    assert same(render(dict.fromkeys(keys)), render(dict.fromkeys(shuffled)))


@pytest.fixture(scope="module")
def sandbox():
    with Sandbox() as opened:
        yield opened


@seeded
@given(st.lists(nested(SCALARS), min_size=1, max_size=3))
def test_a_value_crosses_the_real_sandbox_unchanged(sandbox, values):
    texts = [render(value) for value in values]
    program = Program("def echo(value):\n    return value\n", "echo")
    outcomes = sandbox.run(program, [f"echo({text})" for text in texts])
    assert [(o.status, o.value) for o in outcomes] == [(Status.RETURNED, text) for text in texts]
