"""The default loop against a scripted model."""

import pytest

from adversarial_validator.records import Grade, RepairMethod, StopReason, Verdict
from tests.helpers import Roles, bugs, check, function_of
from tests.scripted_ollama import Lines, Refusal, Stall, ending, token

FEE = '''\
def fee(age: int):
    """The fee for a positive age: 5 from 18, else 2."""
    if age >= 18:
        return 5
    return 2
'''
BUGGY_FEE = FEE.replace(">= 18", ">= 19")
RIGHT = ["return 5 if age >= 18 else 2", "return 2 if age < 18 else 5"]
LOCKED = """\
import hashlib
def unlock(code: int):
    if hashlib.md5(b"%d" % code).hexdigest().startswith("0b7e9261"):
        return "open"
    return "shut"
"""


def test_lenient_references_do_not_make_a_refusal_a_bug(ollama):
    source = """
        def sides(shape: str):
            'The sides of a "square"; raise ValueError for any other shape.'
            if shape == "square":
                return 4
            raise ValueError(shape)
    """
    lenient = 'if "square" in shape.lower():\n    return 4\nraise ValueError(shape)'
    Roles(ollama, reference=[lenient], attack=["sides('Square')", "sides('squares')"])
    assert check(source, ollama=ollama).verdict is Verdict.PASSED


def test_a_repair_mends_a_guard_rather_than_remove_it(ollama):
    source = 'def ratio(a: int, b: int):\n    "The quotient."\n'
    source += "    if b == 1:\n        return None\n    return a / b\n"
    tests = ["assert ratio(3, 1) == 3.0"]
    Roles(ollama, "b == 1", reference=["return a / b"], pytest=tests, attack=["ratio(1, 2)"])
    assert function_of(check(source, ollama=ollama).fixed_source, "ratio")(3, 0) is None


@pytest.mark.parametrize("preset", ["full", "classic"])
@pytest.mark.parametrize("guided", [True, False])
def test_only_guidance_puts_missed_branches_in_the_attack_prompt(ollama, preset, guided):
    attack = "unlock(5)" if preset == "full" else "assert unlock(5) == 'shut'"
    roles = Roles(ollama, attack=[attack], tests=["assert unlock(1) == 'shut'"])
    result = check(LOCKED, ollama=ollama, preset=preset, guided=guided)
    assert result.branch_coverage == 50
    assert roles.asked["attack"]
    for prompt in roles.asked["attack"]:
        assert ('("0b7e9261")` was never true' in prompt) is guided
        assert any(word in prompt.lower() for word in ("coverage", "branch", "never")) is guided


def test_the_models_attack_can_reach_what_the_search_cannot(ollama):
    Roles(ollama, attack=["unlock(2647)"])
    assert check(LOCKED, ollama=ollama).branch_coverage == 100


def test_every_prompt_starts_with_the_same_text(ollama):
    roles = Roles(ollama, reference=RIGHT, attack=["fee(30)"])
    check(FEE, ollama=ollama)
    opening = roles.asked["reference"][0]
    assert {prompt[: len(opening)] for prompt in roles.asked["attack"]} == {opening}


INITIALS = '''\
def initials(name: str):
    """The first letter of each word, in capitals.

    >>> initials("ada king")
    'AK'
    >>> initials("one two three")
    'OTT'
    """
    words = name.split()  # any spacing
    return words[0]
'''


def test_the_models_fix_keeps_the_users_comments(ollama):
    fix = 'words = name.split()\nreturn "".join(word[0] for word in words).upper()'
    Roles(ollama, fix=[fix], attack=["initials('a b')"])
    result = check(INITIALS, ollama=ollama)
    assert [repair.method for repair in result.repairs] == [RepairMethod.MODEL]
    assert result.fixed_source == INITIALS.replace("return words[0]", fix.split("\n")[1])


def test_a_whole_rewrite_is_the_last_resort_and_is_labelled(ollama):
    Roles(ollama, reference=['return "".join(w[0].upper() for w in name.split())'])
    result = check(INITIALS, ollama=ollama)
    assert [repair.method for repair in result.repairs] == [RepairMethod.REWRITE]
    assert "whole rewrite" in result.reason
    assert function_of(result.fixed_source, "initials")("x y") == "XY"


@pytest.mark.parametrize(
    "fix",
    [
        'if name == "ada king":\n    return "AK"\nreturn "OTT"',
        'if "ada" in name:\n    return "AK"\nif "one" in name:\n    return "OTT"\n...',
    ],
    ids=["special-cases the tests", "guts the code"],
)
def test_a_cheating_fix_is_not_offered(ollama, fix):
    Roles(ollama, fix=[fix], attack=["initials('a b')"])
    result = check(INITIALS, ollama=ollama)
    assert (result.verdict, result.stop_reason) == (Verdict.BUG, StopReason.NO_REPAIR)
    assert result.patch is None


def test_a_cut_off_function_is_never_used(ollama):
    body = '\n    return "".join(w[0].upper() for w in name.split())'
    ollama.respond = lambda request: Lines([token(body), ending("length")])
    assert check(INITIALS, ollama=ollama).verdict is Verdict.BUG


def test_useless_replies_are_retried_a_bounded_number_of_times_and_counted(ollama):
    ollama.respond = lambda request: ") ("
    result = check(FEE, ollama=ollama)
    assert result.unusable_replies == len(ollama.requests) == 8
    assert "added nothing" in result.notes[0]


def test_a_repeat_run_makes_no_model_call(ollama):
    Roles(ollama, ">= 19", reference=RIGHT, pytest=["assert fee(18) == 5"], attack=["fee(30)"])
    first = check(BUGGY_FEE, ollama=ollama)
    asked = len(ollama.requests)
    second = check(BUGGY_FEE, ollama=ollama)
    assert len(ollama.requests) == second.cached_calls == asked
    assert second.fixed_source == first.fixed_source


def test_the_time_budget_returns_what_was_found(ollama):
    ollama.respond = lambda request: Stall(" ")
    result = check(INITIALS, ollama=ollama, time_budget=5)
    assert (result.verdict, result.stop_reason) == (Verdict.BUG, StopReason.TIME_BUDGET)
    assert bugs(result)[0].grade is Grade.CONFIRMED


def test_a_function_too_large_for_the_model_is_checked_without_it(ollama):
    ollama.respond = lambda request: Refusal(400, "the input length exceeds the context length")
    result = check(FEE, ollama=ollama)
    assert result.stop_reason is StopReason.PASSED
    assert "too large" in result.notes[0]


def test_each_role_can_have_its_own_model(ollama):
    ollama.install("attacker")
    Roles(ollama, reference=RIGHT, pytest=["assert fee(18) == 5"], attack=["fee(30)"])
    check(FEE, ollama=ollama, adversary_model="attacker")
    asked = [request["model"].partition(":")[0] for request in ollama.requests]
    assert asked == ["scripted", "attacker", "attacker"]


def test_a_fix_may_not_drop_code_that_no_input_reached(ollama):
    guard = "    if len(name) ** 2 == 7_006_609:\n        return '?'\n    words ="
    fix = 'return "".join(word[0] for word in name.split()).upper()'
    Roles(ollama, fix=[fix], attack=["initials('a b')"])
    assert check(INITIALS.replace("    words =", guard), ollama=ollama).patch is None
