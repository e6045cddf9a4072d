"""Examples and descriptions that stand beside the code, as learners write them."""

import pytest

from adversarial_validator.agents.conversation import Conversation
from adversarial_validator.project.spec.statement import read_statement
from adversarial_validator.records import Grade, Verdict
from adversarial_validator.source.outline import Outline
from tests.helpers import bugs, check

DOUBLE = "def f(n):\n    return n * 2\n"


def stated(script, code=DOUBLE, name="f"):
    return read_statement(Outline(code + script.replace("|", "\n") + "\n", name))


def results(script, *code):
    examples = stated(script, *code).examples
    return [(e.call, e.expected) for e in examples if e.expectation and not e.is_tentative]


@pytest.mark.parametrize(
    "script",
    [
        "print(f(3))  # 6",
        "print(f(3))  # Output: 6",
        "print(f(3))  # Expected output: 6",
        "print(f(3))  # should print 6",
        "print(f(3))|# Output: 6",
        "print(f(3))|# Output:|# 6",
        "# Output: 6|print(f(3))",
        "print('Twice:', f(3))  # Output: Twice: 6",
        "n = 3|result = f(n)|print(f'Twice: {result}')  # 6",
        "f(3)  # 6",
        "result = f(3)  # returns 6",
        "if __name__ == '__main__':|    print(f(3))  # 6",
        "assert f(3) == 6, 'it doubles'",
        "def test_f():|    result = f(3)|    assert result == 6",
    ],
)
def test_reads_an_example_beside_the_function(script):
    assert results(script) == [("f(3)", "6")]


@pytest.mark.parametrize(
    "script",
    [
        "# Output: 2|print(f(1))|# Output: 4|print(f(2))",
        "print(f(1))|# Output: 2|print(f(2))|# Output: 4",
    ],
)
def test_a_comment_between_two_calls_belongs_to_one(script):
    assert results(script) == [("f(1)", "2"), ("f(2)", "4")]


@pytest.mark.parametrize(
    "script",
    [
        "print(f(3))  # an odd number",
        "print(f(3))|# 2|print(4)",
        "print(f(1))|print(f(2))|# Output:|# 2|# 4",
        "LIMIT = f(10)  # 10",
    ],
)
def test_a_remark_is_no_result(script):
    assert results(script) == []


@pytest.mark.parametrize("line", ["print(f(3))  # 6", "print(f(3))\n# Output: 6"])
def test_a_docstring_may_print_its_example(line):
    assert results("", f'def f(n):\n    """\n{line}\n    """\n') == [("f(3)", "6")]


def test_only_a_comment_is_prose():
    examples = stated("print(f(3))  # 6|assert f(4) == 8").examples
    assert [example.is_prose for example in examples] == [True, False]


@pytest.mark.parametrize(
    ("script", "code"),
    [
        ("for n in (1, 2):|    assert f(n) > n", DOUBLE),
        ("def test_f(n):|    assert f(n) > n", DOUBLE),
        ("print(f(1))  # 1", "SEEN = []\ndef f(n):\n    SEEN.append(n)\n    return len(SEEN)\n"),
        ("print(f(1))  # 2|RATE = 3", "RATE = 2\ndef f(n):\n    return n * RATE\n"),
    ],
)
def test_what_cannot_stand_alone_is_named(script, code):
    assert results(script, code) == []
    assert "the example on line" in stated(script, code).unreadable[0]


@pytest.mark.parametrize(
    ("script", "right", "wrong"),
    [
        ("print(f(2000))  # True", "n % 400 == 0", "n % 100 != 0"),
        ("print(f('to be'))  # Output: be to", "' '.join(n.split()[::-1])", "n[::-1]"),
        ("print(f(5))  # 101", "format(n, 'b')", "format(n, 'o')"),
        ("def test_f():|    assert not f(3)", "n % 2 == 0", "n % 2 == 1"),
    ],
)
def test_a_script_tells_right_code_from_wrong(script, right, wrong):
    script = script.replace("|", "\n")
    assert bugs(check(f"def f(n):\n    return {right}\n{script}", max_rounds=1)) == []
    [bug] = bugs(check(f"def f(n):\n    return {wrong}\n{script}", max_rounds=1))
    assert bug.grade is Grade.CONFIRMED


def test_a_bare_word_counts_if_the_code_agrees_and_is_named_if_not():
    source = "def f(s):\n    return {}\nprint(f('ab'))  # ba\n"
    assert check(source.format("s[::-1]"), max_rounds=1).trusted_values == 1
    result = check(source.format("s"), max_rounds=1)
    assert result.verdict is Verdict.INCONCLUSIVE
    assert "'ba'" in result.notes[0]


def test_the_model_sees_the_opening_comment_and_no_other():
    body = "    # noqa\n    # Twice the number.\n    m = n\n    # Add them.\n    return m + n\n"
    code = Outline(f"def f(n):\n{body}", "f")
    opening = Conversation.about(code, "").blind_rewrite(0, 0).opening
    assert opening.endswith('def f(n):\n    """Twice the number.\n    """')
    assert read_statement(code).text == "Twice the number."
