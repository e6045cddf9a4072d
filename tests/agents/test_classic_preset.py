from adversarial_validator.records import StopReason, Verdict
from tests.helpers import Roles, check

DOUBLE = 'def double(n: int):\n    """Twice n."""\n    return n + 2\n'


def test_takes_the_models_word_rewrites_and_writes_the_tests_again(ollama):
    roles = Roles(
        ollama,
        tests=["assert double(2) == 4\nassert double(3) == 6"],
        attack=["assert double(0) == 0"],
        fix=["return n * 2"],
    )
    result = check(DOUBLE, ollama=ollama, preset="classic")
    assert result.fixed_source == DOUBLE.replace("+", "*")
    assert result.inputs_tried == 3
    assert roles.asked["reference"] == []
    assert ["n + 2" in prompt for prompt in roles.asked["tests"]] == [True, False]


def test_stalls_when_the_rewrites_go_round_in_a_circle(ollama):
    Roles(
        ollama,
        tests=["assert double(3) == 7"],
        attack=["assert double(2) == 4"],
        fix=["return n * 2", "return n + 2"],
    )
    result = check(DOUBLE, ollama=ollama, preset="classic")
    assert (result.verdict, result.stop_reason) == (Verdict.BUG, StopReason.STALLED)


def test_stops_at_the_round_limit(ollama):
    Roles(ollama, tests=["assert double(2) == 4"], attack=["assert double(2) == 4"])
    result = check(DOUBLE, ollama=ollama, preset="classic", max_rounds=1)
    assert (result.verdict, result.stop_reason) == (Verdict.INCONCLUSIVE, StopReason.MAX_ROUNDS)


def test_a_missed_raise_is_covered_by_expecting_the_error(ollama):
    source = DOUBLE.replace(
        "    return n + 2", "    if n < 0:\n        raise ValueError\n    return n * 2"
    )
    attack = "with pytest.raises(ValueError):\n    double(-1)"
    Roles(ollama, tests=["assert double(2) == 4"], attack=[attack, "assert double(3) == 6"])
    result = check(source, ollama=ollama, preset="classic")
    assert (result.verdict, result.branch_coverage) == (Verdict.PASSED, 100)
    assert ollama.requests[1]["messages"][-1]["content"].endswith("with pytest.raises")


def test_it_attacks_even_in_a_round_that_already_has_a_bug(ollama):
    roles = Roles(ollama, tests=["assert double(3) == 6"], attack=["assert double(0) == 0"])
    check(DOUBLE, ollama=ollama, preset="classic", max_rounds=1)
    assert len(roles.asked["attack"]) == 1
