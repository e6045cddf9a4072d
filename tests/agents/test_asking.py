"""When the loop asks the model for more, and when it stops."""

from adversarial_validator.records import Verdict
from tests.agents.test_evidence import ADULT
from tests.agents.test_full_preset import BUGGY_FEE, FEE, RIGHT
from tests.cli.questioning import CART
from tests.helpers import Roles, bugs, check


def test_one_matching_reference_is_enough_and_each_pass_has_an_attack(ollama):
    roles = Roles(ollama, reference=RIGHT, pytest=ADULT, attack=["fee(30)"])
    result = check(FEE, ollama=ollama)
    assert result.verdict is Verdict.PASSED
    assert result.model_calls == {"generator": 1, "adversary": 2, "refiner": 0}
    assert "is a valid call" in roles.asked["attack"][0]


def test_a_matching_reference_is_not_enough_if_the_search_leaves_a_mutant_alive(ollama):
    CART.play(ollama)
    result = check(CART.source, "Cart.total", ollama=ollama)
    assert result.verdict is Verdict.INCONCLUSIVE
    assert "coupons" in result.findings[0].call


def test_a_failing_test_asks_for_more_than_the_reference_that_shares_the_mistake(ollama):
    references = ["return 5 if age >= 19 else 2", *RIGHT]
    Roles(ollama, ">= 19", reference=references, pytest=ADULT, attack=["fee(30)"])
    # No input kills a mutant of the unused line, so the tests are asked for.
    source = BUGGY_FEE.replace("    if age", "    unused = age + 1\n    if age")
    assert check(source, ollama=ollama).findings[0].call == "fee(18)"


def test_no_third_reference_is_asked_for_once_it_could_convict_nobody(ollama):
    references = ["return 6 if age >= 18 else 2", *RIGHT]
    roles = Roles(ollama, reference=references, pytest=ADULT, attack=["fee(30)"])
    assert bugs(check(FEE, ollama=ollama)) == []
    assert (len(roles.asked["reference"]), len(roles.asked["pytest"])) == (2, 1)


def test_the_second_order_is_not_asked_for_once_it_cannot_change_the_verdict(ollama):
    roles = Roles(ollama, ">= 19", reference=RIGHT[:1], pytest=ADULT, attack=["fee(30)"])
    [finding] = check(BUGGY_FEE, ollama=ollama).findings
    assert (finding.grade, len(roles.asked["preference"])) == ("likely", 1)
