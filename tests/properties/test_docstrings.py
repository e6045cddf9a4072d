import ast
import operator

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from adversarial_validator.project.spec.edge_rules import read_edge_rules
from adversarial_validator.project.spec.literals import leading_value
from adversarial_validator.project.spec.preconditions import Bound, Quantity, read_bounds
from adversarial_validator.project.spec.statement import read_statement
from adversarial_validator.records import Expectation
from tests.helpers import outline_of
from tests.properties.seeded import plain_data, seeded

OUTLINE = outline_of("def f(n):\n    return 0\n")
N = Quantity("n")
FORMS = [
    ">>> f({0!r})\n{1!r}",
    ">>> x = {0!r}\n>>> f(x)\n{1!r}",
    ">>> assert f({0!r}) == {1!r}",
    "f({0!r}) == {1!r}",
    "For example, `f({0!r})` returns `{1!r}`, as you would hope.",
    "f({0!r})  # => {1!r}",
    "Input: n = {0!r}\nOutput: {1!r}",
    "- {0!r} -> {1!r}",
]


def examples_in(text):
    return [
        (example.call, example.expected)
        for example in read_statement(OUTLINE, text).examples
        if example.expectation is Expectation.EQUALS
    ]


@seeded
@given(st.sampled_from(FORMS), plain_data, plain_data)
def test_a_written_example_is_read_back(form, argument, result):
    [(call, expected)] = examples_in(form.format(argument, result))
    assert call == ast.unparse(ast.parse(f"f({argument!r})"))
    assert repr(ast.literal_eval(expected)) == repr(result)


@seeded
@given(
    st.sampled_from(
        [
            "It is not true that f({0!r}) == {1!r}",
            "Currently f({0!r}) returns {1!r}",
            "2 * f({0!r}) == {1!r}",
            "f({0!r}) == {1!r} + n",
            "f({0!r}) is {1!r} or more",
            "f({0!r}) != {1!r}",
            "f({0!r}) >= {1!r}",
            "self.f({0!r}) == {1!r}",
        ]
    ),
    plain_data,
    plain_data,
)
def test_what_is_not_a_promise_is_no_example(form, argument, result):
    assert examples_in(form.format(argument, result)) == []


@seeded
@given(plain_data, st.sampled_from(["", ".", ", since it's so", " (see below", "\n[1]"]))
def test_a_value_ends_where_the_prose_goes_on(value, prose):
    source, rest = leading_value(f"{value!r}{prose}")
    assert (repr(ast.literal_eval(source)), rest) == (repr(value), prose)
    assert leading_value(source) == (source, "")


@st.composite
def numbers(draw):
    """A number, and a way in which people write it."""
    whole, power = draw(st.integers(0, 10**7)), draw(st.integers(1, 12))
    value, text = draw(
        st.sampled_from(
            [
                (whole, str(whole)),
                (whole, f"{whole:,}"),
                (whole, f"{whole:_}"),
                (whole + 0.5, f"{whole}.5"),
                (10**power, f"10^{power}"),
                (2**power, f"2**{power}"),
                (10**power, f"1e{power}"),
                (15 * 10 ** (power - 1), f"1.5e{power}"),
                (float(f"1e-{power}"), f"1e-{power}"),
                (float(f"1e-{power}"), f"10^-{power}"),
            ]
        )
    )
    sign = draw(st.sampled_from(["", "-", "\u2212"]))
    return (-value if sign else value), sign + text


RANGES = [
    "{} <= n <= {}",
    "Constraints:\n  * `{} \u2264 n \u2264 {}`",
    "n is from {} to {}.",
    "n must be between {} and {}, inclusive.",
    "n: an integer in the range [{}, {}]",
    "n must be at least {}. n is at most {}.",
]


@seeded
@given(st.sampled_from(RANGES), st.lists(numbers(), min_size=2, max_size=2).map(sorted))
def test_a_written_range_is_read_back(form, ends):
    (low, low_text), (high, high_text) = ends
    assume(low < high)
    assert read_bounds(form.format(low_text, high_text), ["n"]) == [Bound(low, N), Bound(N, high)]


@seeded
@given(
    st.sampled_from(RANGES),
    numbers(),
    st.sampled_from([" * 10^4", "*k", " - 1", " million", "k", "^100", "\u2074", " \u00d7 10"]),
)
def test_the_start_of_a_longer_number_is_never_a_limit(form, number, continuation):
    bounds = read_bounds(form.format("-10^20", number[1] + continuation), ["n"])
    assert [bound for bound in bounds if bound.low == N] == []


@seeded
@given(st.sampled_from([("<", operator.lt), (">=", operator.ge)]), numbers(), numbers())
def test_a_comparison_admits_what_it_says_unless_it_describes_behaviour(sign, limit, probe):
    symbol, holds = sign
    [bound] = read_bounds(f"Assume n {symbol} {limit[1]}.", ["n"])
    low, high = (probe[0] if side == N else side for side in (bound.low, bound.high))
    assert (low < high if bound.strict else low <= high) == holds(probe[0], limit[0])
    assert read_bounds(f"Return 0 if n {symbol} {limit[1]}.", ["n"]) == []


@seeded
@given(
    st.sampled_from(
        ["Return {1} if n is {0}.", "If `n` is {0}, return {1}.", "({1} when n is {0})"]
    ),
    st.sampled_from(["empty", "zero", "negative"]),
    st.none() | st.booleans() | st.integers() | st.sampled_from([[], {}, (), "", "n/a", -0.5]),
)
def test_an_edge_rule_is_read_back_and_its_denial_is_not(form, edge, value):
    [rule] = read_edge_rules(form.format(edge, repr(value)), ["n", "k"])
    assert (rule.parameter, rule.edge, rule.expected) == ("n", edge, repr(value))
    assert not list(read_edge_rules(form.format(f"not {edge}", repr(value)), ["n", "k"]))


@pytest.mark.parametrize(
    "junk",
    [
        "f(1)" + " " * 15_000 + "?",
        "f(" * 7_000,
        "Input: 1" + ", " * 7_000,
        "(\n" * 7_000,
        "a" * 15_000,
        "n, " * 5_000,
        "f(1) == (" + "1+" * 900 + "1)",
        ">>> f(1)\n" + "1+" * 900 + "1",
        ">>> f(1)\n0x" + "f" * 9_000,
        "0 <= n <= " + "9" * 5_000,
    ],
    ids=lambda junk: junk[:12],
)
def test_junk_costs_only_itself(junk):
    assert ("f(2)", "4") in examples_in(f"f(2) -> 4\n\n{junk}")
