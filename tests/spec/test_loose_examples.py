"""An example that is rough, or wrong in its own text, is a note and no bug."""

import pytest

from tests.helpers import bugs, check


def checked(docstring, body):
    return check(f'def f(x):\n    """\n{docstring}\n    """\n    return {body}\n', max_rounds=1)


@pytest.mark.parametrize(
    ("docstring", "body"),
    [
        ("f(100) -> 38", "(x - 32) * 5 / 9"),
        ("f(100) = 1", "x / 60"),
        ("f(100) = 1.7", "x / 60"),
        ("f(10) == {'each': [3, 7]}", "{'each': [x / 3, x / 1.5]}"),
        ("f(10) = 3 (roughly)", "x / 3"),
    ],
)
def test_rough_prose_is_a_note(docstring, body):
    result = checked(docstring, body)
    assert bugs(result) == []
    assert result.notes[0].startswith("Left out the example for f(10")


@pytest.mark.parametrize(
    ("docstring", "body"),
    [("f(100) -> 38", "x / 3"), ("f(5) -> 2.0", "x / 2"), ("f(5) -> 2.5", "x // 2")],
)
def test_more_than_rounding_is_a_bug(docstring, body):
    assert checked(docstring, body).has_bug


@pytest.mark.parametrize("line", ["songs = f(1)", "xs = [0]\n>>> xs += f(1)", "a, = f(1)"])
def test_a_value_after_a_statement_is_a_note(line):
    result = checked(f">>> {line}\n[1]", "[x]")
    assert bugs(result) == []
    assert "a statement that prints none" in result.notes[0]
