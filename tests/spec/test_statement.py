import ast
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adversarial_validator.errors import InputError
from adversarial_validator.project.spec.examples import parse_given_example
from adversarial_validator.project.spec.statement import read_statement
from adversarial_validator.records import Expectation
from adversarial_validator.source.files import expression_in
from tests.helpers import outline_of


def stated(text, head="f(n)"):
    return read_statement(outline_of(f"def {head}:\n    return 0\n"), text)


def examples(text, head="f(n)"):
    return [(e.call, e.expected) for e in stated(text, head).examples if e.expectation]


@pytest.mark.parametrize(
    "text",
    [
        ">>> f(3)\n6",
        ">>> f(3) == 6\nTrue",
        ">>> f(3) == 6",
        ">>> assert f(3) == 6",
        ">>> x = 3\n>>> f(x)\n6",
        ">>>f(3)\n6",
        ">>> f(3)  # returns 6",
        "f(3) == 6",
        "f(3) = 6",
        "f(3) -> 6",
        "* f(3) => 6",
        "f(3) ==> 6, since it doubles",
        "f(3) ➞ 6",
        "f(3)  # returns 6",
        "f(3)  # 6",
        "For example `f(3)` should return `6`.",
        "Input: 3\nOutput: 6",
        "Input: n = 3\nOutput: 6 # twice three",
        "For n = 3 the result is 6.",
        "For n = 3, the output should be 6",
        "3 -> 6",
        "Twice n: f(3) == 6",
        "It doubles, so f(3) is 6.",
        "Twice n (e.g. f(3) == 6).",
        "1. f(3) == 6",
        "assert f(3) == 6",
    ],
)
def test_reads_an_example(text):
    assert examples(text) == [("f(3)", "6")]


@pytest.mark.parametrize(
    "text",
    [
        "f(n) = 2",
        "f(3) = 1 + 5",
        "f(3) is not 6",
        "f(1) + f(3) == 6",
        "len(f(3)) == 6",
        "f(3) returns 6 if the cache is warm",
        "Currently f(3) returns 5.",
        "f(3) returns 6 or 7",
        "f(3) returns 1, 2",
        "f(3)  # 6 items",
        "other_f(3) == 6",
        "-f(3) == 6",
        ">>> f(3)",
        ">>> f(3)  # doctest: +SKIP\n6",
        ">>> f(3)\n[1, ..., 6]",
        ">>> random.seed(1)\n>>> f(3)\n6",
        "1 -> 2 -> 3",
        "f(a) = 1, f(b) = 2, f(c) = 3",
    ],
)
def test_leaves_out_what_is_ambiguous(text):
    assert examples(text) == []


@pytest.mark.parametrize(
    "text",
    [
        "Each one's share; f(3) = 6 (roughly).",
        "Hours, so f(3) = 6 and two thirds.",
        "f(3) = 6, give or take.",
        "f(3) is about 6.",
        "Roughly, f(3) = 6.",
        "The fee.\n\nTODO: next year f(3) should return 6.",
        "The fee. From March on: f(3) == 6",
        "The fee. Once rates change, for n = 3 the result is 6.",
        "The fee. In the next release\nf(3) returns 6.",
        "The fee.\n\nTODO:\n    f(3) == 6",
        "f(3) returns 6\nonce the rates change.",
        "f(3) raises ValueError from next year on.",
        "f(3)  # False (should be True)",
    ],
)
def test_a_hedged_or_dated_example_is_only_named(text):
    assert examples(text) == []
    assert [each.what for each in stated(text).doubtful] == ["the example for f(3)"]


def test_a_doctests_comment_is_no_example():
    statement = stated(">>> f(3)  # 2 is the factor\n6\n>>> f(4)  # doctest: +SKIP")
    assert ([e.expected for e in statement.examples], statement.doubtful) == (["6"], ())


def test_reads_a_bare_assert():
    text = "assert f(3)\nassert not f(4)"
    assert examples(text) == [("bool(f(3))", "True"), ("bool(f(4))", "False")]


def test_examples_may_follow_each_other():
    text = "So f(1) == 2, f(2) is True (it is even) and f(3) raises ValueError, while f(4) -> 8."
    assert [value for _, value in examples(text)] == ["2", "True", "ValueError", "8"]


def test_reads_several_arguments_by_name_and_words_for_booleans():
    text = 'For b = "x", a = [1, 2] the result is true'
    assert examples(text, "f(a, b)") == [("f([1, 2], 'x')", "True")]


def test_a_silent_doctest_among_others_means_none():
    assert examples(">>> f(0)\n>>> f(3)\n6") == [("f(0)", "None"), ("f(3)", "6")]


@pytest.mark.parametrize(
    ("lines", "call"),
    [
        ("xs = [1]|f(xs)\n1|f(xs)", "((xs := [1]), f(xs), f(xs))[-1]"),
        ("xs = [1]|ys = xs|ys.pop()\n1|f(xs)", "((xs := [1]), (ys := xs), ys.pop(), f(xs))[-1]"),
        ("d = {}|d['a'] = 1|f(d)", "((d := {}), d.__setitem__('a', 1), f(d))[-1]"),
        ("xs = [1]|f([xs, xs])", "((xs := [1]), f([xs, xs]))[-1]"),
        ("xs = [1]|other = [2]|other.pop()\n2|f(xs)", "f([1])"),
        ("n = 2|f(1)\n1|f([n for n in range(3)], n)", "f([n for n in range(3)], 2)"),
        ("def odd(n: int): return n % 2|f(odd)", "f(lambda n: n % 2)"),
        ("xs = [1]|for x in (2, 3): xs.append(x)|f(xs)", None),
        ("class Box: pass|f(Box())", None),
    ],
)
def test_a_doctest_takes_along_the_lines_that_it_depends_on(lines, call):
    text = "".join(f">>> {line}\n" for line in lines.split("|")) + "42"
    assert [found for found, value in examples(text) if value == "42"] == [call] * bool(call)


def test_reads_a_loop_that_prints():
    text = ">>> for x in f(2):\n...     print(x)\n0\n1"
    assert examples(text) == [("[print(x) for x in f(2)]", "'0\\n1'")]


@pytest.mark.parametrize(
    "text",
    [">>> f(-1)\nTraceback (most recent call last):\nValueError: no", "f(-1) raises ValueError"],
)
def test_reads_an_expected_exception(text):
    [example] = stated(text).examples
    assert (example.expectation, example.expected) == (Expectation.RAISES, "ValueError")


@pytest.mark.parametrize(
    ("text", "bounds"),
    [
        ("n is from 0 to 6.", ["0 <= n", "n <= 6"]),
        ("Requires 1 <= n <= len(xs).", ["1 <= n", "n <= len(xs)"]),
        ("Takes the last n (>= 1) items.", ["1 <= n"]),
        ("Falls on n (1-31).", ["1 <= n", "n <= 31"]),
        ("For a positive integer n, add them up.", ["0 < n"]),
        ("n is at least 2.", ["2 <= n"]),
        ("xs must be non-empty.", ["1 <= len(xs)"]),
        ("0 ≤ n ≤ 10^4", ["0 <= n", "n <= 10000"]),
        ("Return -1 if n < 0.", []),
        ("n < 0: the result is empty", []),
        ("Return 1 for a positive n and -1 for a negative one.", []),
        ("Return 1 for positive n, else 0", []),
        ("Return 'some' for a non-empty xs.", []),
        ("For n > 0, the square. Otherwise the cube.", []),
        ("The root of positive n; otherwise nothing.", []),
        ("n must be positive, otherwise the result is undefined.", ["0 < n"]),
        ("For a positive n, return 1 if it is prime, else 0.", ["0 < n"]),
        ("Return only the positive numbers.", []),
    ],
)
def test_reads_limits_but_not_behaviour(text, bounds):
    assert [str(bound) for bound in stated(text, "f(xs, n)").bounds] == bounds


@pytest.mark.parametrize(
    ("text", "rules"),
    [
        ("The mean, or None for an empty list.", [("empty", "None")]),
        ("Raises ValueError if n is negative.", [("negative", "ValueError")]),
        ("If n is zero, return 1.", [("zero", "1")]),
        ("Return 0 if n is zero and the flag is set.", []),
        ("Do not return None if n is zero.", []),
    ],
)
def test_reads_rules_about_edges(text, rules):
    assert [(rule.edge, rule.expected) for rule in stated(text).edge_rules] == rules


@pytest.mark.parametrize(
    ("text", "is_promised"),
    [("Does not modify xs.", True), ("Returns a new list.", True), ("Sorts xs in place.", False)],
)
def test_reads_a_promise_to_leave_arguments_alone(text, is_promised):
    assert bool(stated(text, "f(xs)").keeps_arguments) is is_promised


@pytest.mark.parametrize("text", ["f(2) == 4", "assert 4 == f(2)", "f(2) -> 4"])
def test_reads_a_given_example(text):
    example = parse_given_example(text, "f")
    assert (example.call, example.expected) == ("f(2)", "4")


def test_a_given_example_may_name_its_place():
    example = parse_given_example("f(-1) raises ValueError  # tests/test_f.py:12", "f")
    assert (example.expected, example.place) == ("ValueError", "tests/test_f.py:12")


@pytest.mark.parametrize("text", ["", "f(2)", "g(2) == 4", "f(2 == 4"])
def test_refuses_an_unreadable_given_example(text):
    with pytest.raises(InputError, match=r"f\(2\) == 4"):
        parse_given_example(text, "f")


@pytest.mark.parametrize(
    "text",
    [
        "(x < 0 for x in [result])",
        "[x < 0 for x in result]",
        "n == 0 or map(bool, result)",
        "all((x > 0 for x in row) for row in result)",
        "lambda: result > 0",
        "result.isdigit",
    ],
)
def test_a_property_that_is_always_true_is_refused(text):
    with pytest.raises(InputError, match="tests nothing"):
        read_statement(outline_of("def f(n): ..."), properties=[text])
    assert "tests nothing" in stated(f"post: {text}").unreadable[0]


@pytest.mark.parametrize("text", ["all(x for x in result)", "[x for x in result if x]", "result"])
def test_a_property_may_rest_on_truth(text):
    assert len(stated(f"post: {text}").properties) == 1


@pytest.mark.parametrize(
    ("text", "types"),
    [
        (":param n: str, the name", ["str"]),
        (":param n:string, the name", ["str"]),
        (":param n: The capacity, float.", ["float"]),
        (":param n: a list of strings", ["list[str]"]),
        ("Args:\n    n: int or None. The count.", ["int | None"]),
        (":param n: name, as it is printed", []),
        (":param n: list of courses", []),
    ],
)
def test_reads_a_type_in_a_parameters_description(text, types):
    assert [ast.unparse(node) for node in stated(text).sections.types.values()] == types


PIECES = re.findall(
    r"\S+|\s", "f( ) [ ] 3 -1 1e5 'a' \" , = == -> >>> # n\nFor Input: Output: is <= ... ."
)


@settings(derandomize=True, database=None, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=14))
def test_whatever_is_read_is_python(pieces):
    examples = stated("f(7) == 7\n\n" + "".join(pieces)).examples
    calls = [example.call for example in examples if example.call or not example.doctest]
    assert "f(7)" in calls
    assert all(map(expression_in, calls))
