"""Properties, the code's own asserts, and docstring sections."""

import ast
from textwrap import dedent

import pytest

from adversarial_validator import Settings, validate
from adversarial_validator.errors import InputError
from adversarial_validator.project.spec.statement import read_statement
from adversarial_validator.records import Grade, Verdict
from adversarial_validator.reports.pytest_file import render_tests
from tests.helpers import bugs, emitted_tests_pass, outline_of


def check(source, *properties, rounds=1):
    settings = Settings(use_model=False, time_budget=90, max_rounds=rounds)
    return validate(dedent(source).lstrip("\n"), properties=properties, settings=settings)


def test_a_breach_is_shrunk_repaired_and_tested(tmp_path):
    source = "def gap(a: int, b: int):\n    assert 0 < a < 6 and 0 < b < 6\n    return a - b\n"
    assert check(source, "result >= 0").verdict is Verdict.BUG  # Several repairs would meet it.
    result = check(source, "result in (a - b, b - a) and result >= 0")
    assert [(f.grade, f.call) for f in result.findings] == [(Grade.CONFIRMED, "gap(1, 2)")]
    assert "abs(a - b)" in result.fixed_source
    assert "result >= 0\n" in render_tests(result, None)
    assert emitted_tests_pass(result, result.fixed_source, tmp_path)


def test_a_repair_does_not_meet_a_property_by_doing_less():
    source = """
        def doubled(xs: list[int]):
            out = []
            for x in xs:
                out += [x] * 2
            out.append(sum(xs))
            return out
    """
    assert check(source, "len(result) < len(xs) or not xs").verdict is Verdict.BUG


@pytest.mark.parametrize(
    ("source", "expression"),
    [
        ("def f(list: bool):\n    yield list + 1", "len(result) == 1 and sum(result) == list + 1"),
        ("async def f(f: bool):\n    yield f + 1", "all(math.isclose(x, f + 1) for x in result)"),
        (
            "def f(result: bool, bool: bool):\n    return result + bool",
            "result == old(result) + bool",
        ),
    ],
    ids=["generator", "async generator", "names"],
)
def test_a_property_that_holds_passes_and_is_a_test(source, expression):
    result = check(source, expression, rounds=2)
    assert (result.verdict, result.findings) == (Verdict.PASSED, ())
    assert "_keeps_its_property(" in render_tests(result, None)


@pytest.mark.parametrize(
    ("expression", "reason"),
    [("result == result", "would not notice"), ("result.size > 0", "question")],
)
def test_a_property_that_tells_nothing_is_no_pass(expression, reason):
    result = check("def f(n: bool):\n    return n + 1", expression, rounds=2)
    assert result.verdict is Verdict.INCONCLUSIVE
    assert reason in result.reason


@pytest.mark.parametrize(
    ("expression", "message"),
    [("result >", "Cannot read"), ("reslt > 0", "Did you mean `result`"), ("f(1) > 0", "neither")],
)
def test_a_property_that_cannot_be_used_is_an_error(expression, message):
    with pytest.raises(InputError, match=message):
        check("def f(n: int):\n    return n", expression)


def test_pre_limits_post_and_a_doubtful_breach_is_a_question():
    result = check(
        '''
        def half(n: int):
            """
            pre: n % 2 == 0 and n < 9
            post: __return__ * 2 == n
            post: result > 0
            post: the result is small
            """
            return n // 2
    ''',
        rounds=2,
    )
    assert [(f.grade, f.call) for f in result.findings] == [(Grade.QUESTION, "half(0)")]
    assert "Could not check a property in the docstring" in result.reason


@pytest.mark.parametrize(
    ("limits", "grade"), [("1 <= parts <= 4 and 0 < total < 9", "confirmed"), ("True", "question")]
)
def test_a_later_assert_that_fails_is_a_bug_only_inside_stated_limits(limits, grade):
    result = check(f"""
        def split(total: int, parts: int):
            assert {limits}
            out = [total // parts] * parts
            out[0] -= total % parts
            assert sum(out) == total
            return out
    """)
    assert (result.findings[0].grade, result.findings[0].call) == (grade, "split(1, 2)")


def test_leading_asserts_are_limits_unless_versions_are_compared():
    code = outline_of("""
        def f(n, xs):
            assert 1 <= n <= len(xs) and xs
            assert all(x >= 0 for x in xs)
            n += 1
            assert n < 9
    """)
    limits = ["1 <= n", "n <= len(xs)", "1 <= len(xs)", "0 <= xs"]
    assert list(map(str, read_statement(code).bounds)) == limits
    assert not read_statement(code, asserts_are_preconditions=False).bounds


@pytest.mark.parametrize(
    "sections",
    [
        "Args:\n  n (int): Day number, between 0 and 6.\n  xs (list of strings): Often non-empty.\n"
        "Returns:\n  str: A name.\nRaises:\n  ValueError: If `m` < 0.\n  KeyError: m > 9",
        "Parameters\n---\nn : int, optional\n    Day number (0-6)\nxs : list of str\n\n"
        "Returns\n---\nstr\n    A name.\n\nRaises\n---\nValueError\n    When m is negative.",
        ":param int n: A day. Must be from 0 to 6.\n:param xs: Names.\n:type xs: list[str]\n"
        ":rtype: :class:`str`\n:raises ValueError: if m is negative",
    ],
    ids=["google", "numpy", "sphinx"],
)
def test_sections_say_what_sentences_do(sections):
    docstring = f"Name a day.\n\n{sections}"
    statement = read_statement(outline_of(f"def f(n, xs, m):\n    {docstring!r}"))
    assert list(map(str, statement.bounds)) == ["0 <= n", "n <= 6"]
    assert [(r.parameter, r.edge, r.expected) for r in statement.edge_rules] == [
        ("m", "negative", "ValueError")
    ]
    types = {name: ast.unparse(node) for name, node in statement.sections.types.items()}
    assert types == {"n": "int", "xs": "list[str]"}
    assert ast.unparse(statement.sections.returns) == "str"


def test_a_documented_type_serves_as_an_annotation():
    result = check('''
        def f(n):
            """
            Args:
                n (bool): Whether.

            Returns:
                str: A word.
            """
            return n
    ''')
    assert [(f.grade, f.call) for f in bugs(result)] == [(Grade.LIKELY, "f(True)")]


def test_a_raises_section_gives_way_to_another_refusal():
    result = check('''
        def take(is_open: bool, amount: int):
            """
            Raises:
                KeyError: If it is closed.
                ValueError: If amount is negative.
            """
            if not is_open:
                raise KeyError
            if amount < 0:
                raise ValueError
            return amount
    ''')
    assert not result.findings


def test_a_number_that_one_example_decides_is_not_trusted():
    result = check('''
        def mean(xs: list[int]) -> float:
            """The mean of a non-empty list. mean([2, 4]) == 3.0"""
            return sum(xs) / 3
    ''')
    assert result.verdict is Verdict.BUG
    assert "example" in result.reason
