"""What a parameter is given when nothing states its type."""

import pytest

from adversarial_validator.engine.arguments.shapes import FLOAT, INT, STR, Many, union
from adversarial_validator.engine.run.subject import read_subject
from adversarial_validator.sandbox import Program
from tests.helpers import bugs, check


def domain_of(parameter, body):
    return read_subject(Program(f"def f({parameter}):\n    return {body}\n", "f")).domain


@pytest.mark.parametrize(
    ("parameter", "body", "shape"),
    [
        ("n", "[i for i in range(2, int(n**0.5)) if n % i == 0]", INT),
        ("n", "n // 2.0 + n % 2", INT),
        ("x", "x < 0.5", FLOAT),
        ("source", "open(source).read()", STR),
        ("username", "username", STR),
        ("words", "len(words)", Many(list, STR)),
        ("xs", "[x for x in xs if isinstance(x, str)]", Many(list, union([INT, STR]))),
    ],
)
def test_the_use_or_the_name_proposes_a_type(parameter, body, shape):
    assert domain_of(parameter, body).shapes[parameter] == shape


def test_a_list_is_found_by_trial_where_no_use_shows_it():
    result = check("def f(lst):\n    return list(filter(None, lst))\n", max_rounds=1)
    assert bugs(result) == []
    assert any(case.call.startswith("f([") for case in result.suite.checks)


@pytest.mark.parametrize(
    ("body", "text"),
    [
        ("date.fromisoformat(s)", "2024-02-29"),
        ("datetime.fromisoformat(s)", "2023-12-31T23:59:59"),
        ("datetime.strptime(s, '%d/%m')", "29/02"),
    ],
)
def test_texts_follow_the_layout_that_the_code_parses(body, text):
    assert text in domain_of("s: str", body).formatted
