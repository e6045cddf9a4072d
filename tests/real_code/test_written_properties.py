"""Properties that a scripted model writes, where none of its references can be used."""

import pytest

from adversarial_validator.models.replies import condition_in
from adversarial_validator.spec.sentences import claims_in
from tests.helpers import Roles, bugs, check, emitted_tests_pass, function_of

REFUND = '''\
def refund(paid: int, claimed: int) -> int:
    """What a claim pays. It is never more than was paid.

    >>> refund(50, 20)
    20
    """
    return claimed
'''
RIGHT = REFUND.replace("return claimed", "return min(claimed, paid)")
CAPPED = [" result > paid:\n    raise ValueError", " claimed:\n    assert result <= paid"]


def checked(source, ollama, properties):
    roles = Roles(ollama, reference=["return -1"], attack=["refund(9, 2)"])
    roles.replies["property"] = list(properties)
    return check(source, ollama=ollama), roles


def test_two_readings_that_fail_alike_and_a_small_repair_make_a_bug(ollama, tmp_path):
    result, roles = checked(REFUND, ollama, CAPPED)
    [bug] = bugs(result)
    assert "It is never more than was paid." in bug.basis
    assert function_of(result.fixed_source, "refund")(3, 8) == 3
    assert not any("return claimed" in prompt for prompt in roles.asked["property"])
    assert not emitted_tests_pass(result, REFUND, tmp_path)
    assert emitted_tests_pass(result, RIGHT, tmp_path)


def test_one_reading_makes_only_a_question(ollama):
    result, _ = checked(REFUND, ollama, [CAPPED[0], " nonsense("])
    assert [finding.grade for finding in result.findings] == ["question"]


@pytest.mark.parametrize(
    "reading",
    [
        pytest.param(" paid:\n    assert result == paid", id="false on a known call"),
        pytest.param(" paid > 60:\n    assert result % 7", id="no small edit meets it"),
        pytest.param(" paid:\n    assert os.remove(result)", id="needs an import"),
        pytest.param(" paid:\n    assert claimed < paid", id="is not about the result"),
    ],
)
def test_a_reading_that_fails_its_test_is_dropped(ollama, reading):
    result, roles = checked(RIGHT, ollama, [reading])
    assert roles.asked["property"]
    assert result.findings == ()


def test_a_reading_that_overlooks_part_of_the_code_is_dropped(ollama):
    plain = " claimed:\n    assert result == claimed"
    result, roles = checked(RIGHT, ollama, [plain])
    assert len(roles.asked["property"]) > 1
    assert result.findings == ()


def test_a_reading_that_holds_ends_the_asking(ollama):
    _, roles = checked(RIGHT, ollama, CAPPED)
    assert len(roles.asked["property"]) == 1


@pytest.mark.parametrize(
    ("reply", "condition"),
    [
        ("result = f(x)\n# Why.\nif x:\n    assert result, 'no'", "(result) if (x) else True"),
        ("if result > x:\n    assert False", "not (result > x)"),
        ("for y in result:\n    assert y", "all((y) for y in (result))"),
        ("if x:\n    result = 2\n    assert result", None),
        ("if x", None),
    ],
)
def test_a_check_is_read_as_one_expression(reply, condition):
    assert condition_in(reply) == condition


@pytest.mark.parametrize(
    ("docstring", "claims"),
    [
        ("Add the tax.", ["Add the tax."]),
        (
            "Add the tax.\n\nIt rounds up, e.g. To cents. Food has\nno tax.\n\nArgs:\n  a: A b c.",
            ["Food has no tax.", "It rounds up, e.g. To cents."],
        ),
        (">>> f(1, 2, 3)\n6", []),
    ],
)
def test_the_rules_of_a_docstring_come_before_its_summary(docstring, claims):
    assert claims_in(docstring) == claims
