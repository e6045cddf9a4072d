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


def test_agreeing_references_and_a_matching_edit_make_a_likely_bug(ollama):
    roles = Roles(ollama, reference=RIGHT, attack=["fee(30)"], opinion=["5"])
    result = check(BUGGY_FEE, ollama=ollama)
    [finding] = result.findings
    assert (finding.grade, finding.call, finding.expected) == (Grade.LIKELY, "fee(18)", "5")
    assert result.fixed_source == FEE
    assert result.model_calls == {"generator": 2, "adversary": 3, "refiner": 0}
    assert not any("19" in prompt for prompt in roles.asked["reference"] + roles.asked["opinion"])


@pytest.mark.parametrize(("opinion", "grade"), [("30", Grade.QUESTION), ("31", Grade.LIKELY)])
def test_the_models_own_value_settles_what_the_docstring_does_not(ollama, opinion, grade):
    source = 'def days(leap: bool):\n    "Days in the month."\n    return 30 if leap else 29\n'
    references = ["return 31 if leap else 29"] * 2 + ["return None"]
    Roles(ollama, reference=references, attack=["days(True)"], opinion=[opinion])
    assert [finding.grade for finding in check(source, ollama=ollama).findings] == [grade]


def test_references_cannot_overrule_a_comparison_that_the_docstring_spells_out(ollama):
    Roles(ollama, reference=["return 5 if age > 18 else 2"] * 2 + ["return 0"], opinion=["2"])
    assert [finding.grade for finding in check(FEE, ollama=ollama).findings] == [Grade.QUESTION]


def test_one_matching_reference_is_enough_and_each_pass_has_an_attack(ollama):
    Roles(ollama, reference=RIGHT, attack=["fee(30)"])
    result = check(FEE, ollama=ollama)
    assert (result.verdict, result.stop_reason) == (Verdict.PASSED, StopReason.PASSED)
    assert result.model_calls == {"generator": 1, "adversary": 2, "refiner": 0}


def test_references_that_split_raise_only_a_question(ollama):
    wrong = [f"return 5 if age >= {limit} else 2" for limit in range(19, 30)]
    Roles(ollama, reference=wrong, attack=["fee(30)"])
    result = check(FEE, ollama=ollama)
    assert (result.verdict, result.patch) == (Verdict.INCONCLUSIVE, None)
    assert [finding.grade for finding in result.findings] == [Grade.QUESTION]


@pytest.mark.parametrize(("owner", "is_bug"), [("name[:0]", True), ("''", False)])
def test_references_that_ignore_an_argument_cannot_condemn_its_use(ollama, owner, is_bug):
    source = 'def badge(name: str, gold: bool):\n    "A blank badge."\n    return [name, gold]\n'
    reference = f'return {{"owner": {owner}, "gold": gold}}'
    opinion = "{'owner': '', 'gold': False}"
    Roles(ollama, reference=[reference], attack=["badge('a', True)"], opinion=[opinion])
    assert check(source, ollama=ollama).has_bug is is_bug


def test_references_that_break_an_example_have_no_voice(ollama):
    Roles(ollama, reference=["return 5 if age >= 19 else 2"], attack=["fee(30)"])
    assert check(FEE, ollama=ollama, examples=["fee(18) == 5"]).findings == ()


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


def test_references_that_leave_out_the_same_rule_are_not_believed(ollama):
    source = FEE.replace(
        "    if age >= 18", "    if age % 50 == 7:\n        return 0\n    if age >= 18"
    )
    Roles(ollama, reference=[*RIGHT, "return age"], attack=["fee(30)"])
    assert [finding.grade for finding in check(source, ollama=ollama).findings] == [Grade.QUESTION]


def test_references_that_overlook_a_member_of_an_enum_are_not_believed(ollama):
    source = """
        from enum import IntEnum
        class Alarm(IntEnum):
            NONE = 0
            LOUD = 1
            DEAFENING = 2
        def wakes(alarm: Alarm, hour: int) -> bool:
            "Whether a loud alarm wakes a sleeper."
            return alarm >= Alarm.LOUD and hour < 9
    """
    Roles(ollama, reference=["return alarm == Alarm.LOUD and hour < 9"] * 3 + ["return None"])
    assert [finding.grade for finding in check(source, ollama=ollama).findings] == [Grade.QUESTION]


@pytest.mark.parametrize(("opinion", "grade"), [("?", Grade.QUESTION), ("0", Grade.LIKELY)])
def test_on_a_rare_edge_agreeing_references_need_the_models_own_value(ollama, opinion, grade):
    source = (
        'def tip(bill: int):\n    "The tip for a large bill."\n    return bill * (bill >= 37)\n'
    )
    Roles(ollama, reference=["return bill * (bill > 37)"], opinion=[opinion])
    assert [finding.grade for finding in check(source, ollama=ollama).findings] == [grade]


@pytest.mark.parametrize(("opinion", "grade"), [("-7", Grade.QUESTION), ("1", Grade.LIKELY)])
def test_with_no_edit_agreeing_references_need_the_models_own_value(ollama, opinion, grade):
    source = 'def rest(n: int):\n    "What is left."\n    return [n, str(n)]\n'
    Roles(ollama, reference=["return n % 2"], attack=["rest(3)"], opinion=[opinion])
    assert [finding.grade for finding in check(source, ollama=ollama).findings][:1] == [grade]


def test_references_with_one_answer_to_everything_are_not_believed(ollama):
    source = '''\
def half(n: int):
    """Half of an even number, and else None."""
    if n % 2:
        return None
    return n // 2
'''
    always_refuses = 'if n % 2 != "0":\n    return None\nreturn n // 2'
    Roles(ollama, reference=[always_refuses], attack=["half(3)"], opinion=["None"])
    result = check(source, ollama=ollama)
    assert (result.verdict, result.findings) == (Verdict.INCONCLUSIVE, ())


def test_references_that_never_give_a_documented_result_are_not_believed(ollama):
    source = '''\
def size(n: int):
    """An even number is "small" or "large", and any other is "odd"."""
    if n in (2, 4, 6, 8):
        return "small"
    if n % 2 == 0:
        return "large"
    return "odd"
'''
    never_even = 'if n % 2 == "0":\n    return "small" if n < 10 else "large"\nreturn "odd"'
    Roles(ollama, reference=[never_even], attack=["size(3)"], opinion=["'odd'"])
    result = check(source, ollama=ollama)
    assert (result.verdict, result.findings) == (Verdict.INCONCLUSIVE, ())


def test_a_lone_reference_far_from_the_code_makes_no_noise(ollama):
    Roles(ollama, reference=[f"return age * {n} + 9" for n in range(3, 9)], attack=["fee(30)"])
    result = check(FEE, ollama=ollama)
    assert (result.verdict, result.findings) == (Verdict.INCONCLUSIVE, ())


def test_a_telling_name_can_stand_for_a_docstring(ollama):
    roles = Roles(ollama, reference=["return n % 2 == 0"], attack=["is_even(3)"], opinion=["True"])
    result = check("def is_even(n: int):\n    return n % 4 == 0\n", ollama=ollama)
    [bug] = bugs(result)
    assert (bug.call, bug.expected) == ("is_even(2)", "True")
    assert "from the name alone" in bug.basis
    assert not any("% 4" in prompt for prompt in roles.asked["reference"])


def test_a_name_is_not_telling_if_one_reference_sides_with_the_code(ollama):
    references = ["return n >= 18", "return n >= 21 and n != 50", "return n >= 18"]
    Roles(ollama, reference=references, attack=["is_adult(3)"], opinion=["True"])
    result = check("def is_adult(n: int):\n    return n >= 21\n", ollama=ollama)
    assert [finding.grade for finding in result.findings] == [Grade.QUESTION]


def test_references_that_are_wrong_elsewhere_still_vote_on_the_disputed_calls(ollama):
    wrong_elsewhere = [f"return 5 if 18 <= age < {limit} else 2" for limit in (30, 40, 50)]
    Roles(ollama, reference=[RIGHT[0], *wrong_elsewhere], attack=["fee(30)"])
    assert check(BUGGY_FEE, ollama=ollama).fixed_source == FEE


def test_a_repair_mends_a_guard_rather_than_remove_it(ollama):
    source = "def ratio(a: int, b: int):\n    if b == 1:\n        return None\n    return a / b\n"
    Roles(ollama, reference=["return a / b"], attack=["ratio(1, 2)"], opinion=["1.0"])
    assert function_of(check(source, ollama=ollama).fixed_source, "ratio")(3, 0) is None


def test_a_name_does_not_tell_how_a_tie_is_broken(ollama):
    source = "def longer(a: str, b: str):\n    return a if len(a) >= len(b) else b\n"
    Roles(ollama, reference=["return max(b, a, key=len)"], opinion=["'b'"])
    assert [finding.grade for finding in check(source, ollama=ollama).findings] == [Grade.QUESTION]


def test_a_name_does_not_tell_a_number(ollama):
    Roles(ollama, reference=["return n + 2"], attack=["bump(3)"], opinion=["3"])
    result = check("def bump(n: int):\n    return n + 1", ollama=ollama)
    assert [finding.grade for finding in result.findings] == [Grade.QUESTION]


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


def test_the_model_suggests_inputs_when_nothing_else_does(ollama):
    Roles(ollama, seeds=["same('ab')\nsame('c')"], attack=["same('d')"])
    result = check("def same(thing):\n    return thing", ollama=ollama)
    assert result.suite.checks[0].call.startswith("same('")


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
    assert result.unusable_replies == len(ollama.requests) == 4
    assert "added nothing" in result.notes[0]


def test_a_repeat_run_makes_no_model_call(ollama):
    Roles(ollama, reference=RIGHT, attack=["fee(30)"], opinion=["5"])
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
    Roles(ollama, reference=RIGHT, attack=["fee(30)"])
    check(FEE, ollama=ollama, adversary_model="attacker")
    assert [r["model"].partition(":")[0] for r in ollama.requests] == [
        "scripted",
        "attacker",
        "attacker",
    ]


def test_a_fix_may_not_drop_code_that_no_input_reached(ollama):
    guard = "    if len(name) ** 2 == 7_006_609:\n        return '?'\n    words ="
    fix = 'return "".join(word[0] for word in name.split()).upper()'
    Roles(ollama, fix=[fix], attack=["initials('a b')"])
    assert check(INITIALS.replace("    words =", guard), ollama=ollama).patch is None
