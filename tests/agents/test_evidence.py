"""The model's tests, references and preference, and what the loop makes of them."""

from textwrap import indent

import pytest

from adversarial_validator import Settings, validate
from adversarial_validator.engine.oracles.references.rule import LIKELY, QUESTION, Signals, score
from adversarial_validator.records import Grade, RepairMethod, Verdict
from tests.agents.test_full_preset import BUGGY_FEE, FEE, RIGHT
from tests.helpers import Roles, bugs, check, emitted_tests_pass

ADULT = ["assert fee(18) == 5"]


def test_references_and_a_test_that_side_against_the_code_make_a_likely_bug(ollama):
    roles = Roles(ollama, ">= 19", reference=RIGHT, pytest=ADULT, attack=["fee(30)"])
    result = check(BUGGY_FEE, ollama=ollama)
    [finding] = result.findings
    assert (finding.grade, finding.call, finding.expected) == (Grade.LIKELY, "fee(18)", "5")
    assert result.fixed_source == FEE
    assert not any("19" in prompt for prompt in roles.asked["reference"] + roles.asked["pytest"])


def test_references_that_differ_only_on_a_doubtful_input_draw_a_question(ollama):
    source = 'def half(n: int):\n    """Half of n, as a whole number."""\n    return n // 2\n'
    references = [
        "return n // 2 if n >= 0 else -(-n // 2)",
        "return -(-n // 2) if n < 0 else n >> 1",
    ]
    Roles(ollama, reference=references, pytest=["assert half(8) == 4"], attack=["half(30)"])
    [finding] = check(source, ollama=ollama).findings
    assert (finding.grade, finding.call) == (Grade.QUESTION, "half(-1)")


def test_a_test_alone_convicts_nobody(ollama):
    Roles(ollama, reference=RIGHT, pytest=["assert fee(18) == 2"], attack=["fee(30)"])
    assert check(FEE, ollama=ollama).findings == ()


def test_references_that_a_test_and_each_other_contradict_are_not_believed(ollama):
    wrong = [f"return {n} if age >= 18 else 2" for n in (6, 7, 8)]
    Roles(ollama, reference=wrong, pytest=ADULT, attack=["fee(30)"])
    result = check(FEE, ollama=ollama)
    assert (result.verdict, bugs(result)) == (Verdict.INCONCLUSIVE, [])


def test_the_rule_believes_all_of_the_evidence_and_not_one_reference():
    alone = Signals(0, 0, 0, 0, 0)
    assert score(alone._replace(consensus=2, preference=1)) > LIKELY > score(alone) > QUESTION


def test_references_do_not_convict_if_the_model_prefers_the_code_in_both_orders(ollama):
    roles = Roles(ollama, ">= 18", reference=RIGHT[:1], pytest=ADULT, attack=["fee(30)"])
    [finding] = check(BUGGY_FEE, ollama=ollama).findings
    assert (finding.call, finding.grade) == ("fee(18)", "question")
    one, other = roles.asked["preference"]
    assert (one.index(">= 19") > one.index("B:")) != (other.index(">= 19") > other.index("B:"))


def test_references_judge_code_whose_constant_comes_from_an_unset_variable(ollama):
    source = """
        import os
        FULL_PRICE = int(os.environ.get("FULL_PRICE", "5"))
        def fee(age: int) -> int:
            "The full price from the age of 18, and otherwise 2."
            return FULL_PRICE if age >= 19 else 2
    """
    right = ["return FULL_PRICE if age >= 18 else 2"]
    Roles(ollama, ">= 19", reference=right, pytest=ADULT, attack=["fee(30)"])
    assert [bug.call for bug in bugs(check(source, ollama=ollama))] == ["fee(18)"]


@pytest.mark.parametrize(("clean_up", "has_bug"), [("pass", True), ("lock.release()", False)])
def test_references_judge_what_is_done_before_an_error_is_passed_on(ollama, clean_up, has_bug):
    body = "lock.acquire()\nif size > 5:\n    {}\n    raise ValueError(size)\nreturn size"
    source = 'def claim(lock, size: int):\n    "Take the lock, if the size fits."\n'
    Roles(ollama, "pass", reference=[body.format("lock.release()")])
    result = check(source + indent(body.format(clean_up), "    "), ollama=ollama)
    assert bool(bugs(result)) is has_bug


def test_references_are_compared_on_a_collaborators_empty_answer(ollama):
    source = """
        from collections.abc import Callable
        class Memo:
            def __init__(self):
                self._known = {}
            def get(self, key: int, load: Callable[[], str]) -> str:
                "Load each key's text once."
                if not self._known.get(key):
                    self._known[key] = load()
                return self._known[key]
    """
    right = "if key not in self._known:\n    self._known[key] = load()\nreturn self._known[key]"
    Roles(ollama, "_known.get", reference=[right])
    assert "Gives(''" in check(source, "Memo.get", ollama=ollama).findings[0].call


def test_references_that_lack_a_case_of_the_codes_draw_only_a_question(ollama):
    source = """
        def fee(age: int) -> int:
            \"\"\"The entrance fee.\"\"\"
            if age > 90:
                return 0
            return 5
    """
    Roles(ollama, reference=["return 5"], pytest=["assert fee(30) == 5"], attack=["fee(40)"])
    result = check(source, ollama=ollama)
    assert [finding.grade for finding in result.findings] == ["question"]
    assert result.verdict is Verdict.INCONCLUSIVE


def test_state_that_a_query_leaves_behind_draws_at_most_a_question(ollama):
    source = """
        class Meter:
            def __init__(self):
                self.last = 0
            def double(self, n: int) -> int:
                \"\"\"Twice n.\"\"\"
                return 2 * n
    """
    tests = ["assert Meter().double(4) == 8"]
    Roles(ollama, "2 * n", reference=["self.last = n\nreturn n + n"], pytest=tests, attack=tests)
    result = check(source, "Meter.double", ollama=ollama)
    assert [finding.grade for finding in result.findings] == ["question"]


def test_a_command_that_reports_success_is_judged_by_the_state_that_it_leaves(ollama):
    source = """
        class Gate:
            def __init__(self):
                self.entered = 0
            def admit(self, people: int) -> bool:
                "Count them in."
                self.entered = people
                return True
    """
    Roles(ollama, "entered = people", reference=["self.entered += people\nreturn True"])
    assert "self.entered += people" in check(source, "Gate.admit", ollama=ollama).fixed_source


def test_a_reference_that_breaks_an_example_is_told_so_once(ollama):
    roles = Roles(ollama, reference=["return 2", RIGHT[0]], pytest=ADULT, attack=["fee(30)"])
    result = check(FEE, ollama=ollama, examples=["fee(18) == 5"])
    assert "for `fee(18)` the right outcome is 5, and yours is 2" in roles.asked["reference"][1]
    assert result.verdict is Verdict.PASSED


def test_references_that_fail_one_of_the_users_tests_are_told_so_and_not_believed(ollama):
    tests = "def test_adults(): assert fee(18) > fee(17)"
    roles = Roles(ollama, ">= 18", reference=["return 5 if age >= 19 else 2"], attack=["fee(30)"])
    settings = Settings(model=ollama.model, host=ollama.host)
    assert validate(FEE, tests=tests, settings=settings).findings == ()
    assert "it fails given_tests.py::test_adults" in roles.asked["reference"][1]


def test_an_attack_of_the_wrong_type_is_told_so(ollama):
    roles = Roles(ollama, reference=RIGHT, pytest=ADULT, attack=["fee(17.5)", "fee(17)"])
    check(FEE, ollama=ollama)
    told = "`fee(17.5)` does not keep to the limits and the declared types, `age: int`"
    assert told in roles.asked["attack"][1]


def test_the_models_tests_show_what_an_unannotated_parameter_takes(ollama):
    Roles(ollama, pytest=["assert same('ab') == 'ab'"], attack=["same('d')"])
    result = check("def same(thing):\n    return thing", ollama=ollama)
    assert result.suite.checks[0].call.startswith("same('")


SHELF = """\
class Shelf:
    def __init__(self):
        self.stock = {}
    def take(self, name, count):
        \"\"\"Take so many off the shelf, and forget a product that has run out.

        >>> shelf.take('tea', 1)
        \"\"\"
        left = self.stock.get(name, 0) - count  # never below zero
        if left < 0:
            return
        self.stock[name] = left
"""
TAKE = """
rest = self.stock.get(name, 0) - count
if rest < 0:
    return
self.stock[name] = rest
if rest == 0:
    del self.stock[name]
"""
EMPTIED = """
shelf = Shelf()
shelf.stock = {'green tea': 3}
shelf.take('green tea', 3)
assert shelf.stock == {}
"""


def test_a_test_of_several_statements_shows_a_bug_in_a_method_that_returns_none(ollama, tmp_path):
    Roles(ollama, "= left\n```", reference=[TAKE], pytest=[EMPTIED], attack=[EMPTIED])
    result = check(SHELF, "Shelf.take", ollama=ollama)
    assert "'green tea'" in bugs(result)[0].call
    assert [repair.method for repair in result.repairs] == [RepairMethod.ADAPTED]
    assert (
        result.fixed_source == SHELF + "        if left == 0:\n            del self.stock[name]\n"
    )
    assert emitted_tests_pass(result, result.fixed_source, tmp_path)
    assert not emitted_tests_pass(result, SHELF, tmp_path)


@pytest.mark.parametrize(
    "step", ["open('x', 'w')", "__import__('os').remove('x')", "os.remove('x')"]
)
def test_a_test_that_reaches_outside_the_module_is_never_emitted(ollama, step):
    source = f"import os\n{BUGGY_FEE}"
    tests = [f"assert ({step}, fee(18))[1] == 5"]
    Roles(ollama, ">= 19", reference=RIGHT, pytest=tests, attack=["fee(30)"])
    result = check(source, ollama=ollama)
    assert result.suite.checks
    assert not any("'x'" in each.call for each in (*result.suite.checks, *result.findings))


def test_a_doctest_runs_on_the_instance_that_the_models_test_makes(ollama):
    source = """
        class Greeter:
            def greet(self, name: str) -> str:
                \"\"\"
                >>> greeter.greet('Ann')
                'Hello, Ann'
                \"\"\"
                return 'Hello, ' + name
    """
    tests = ["g = Greeter()\nassert g.greet('Bo') == 'Hello, Bo'"]
    Roles(ollama, reference=["return f'Hello, {name}'"], pytest=tests, attack=tests)
    result = check(source, "Greeter.greet", ollama=ollama)
    assert (result.verdict, result.notes) == (Verdict.PASSED, ())


def test_the_users_reference_lends_the_lines_that_make_the_difference():
    source = (
        "def total(xs: list[int]):\n    acc = 0  # so far\n    for x in xs:\n        acc += x\n"
    )
    source += "    return acc\n"
    reference = "def total(items):\n    t = 0\n    for x in items:\n        if x % 7 == 3:\n"
    reference += "            t *= 2\n        t += x\n    return t\n"
    added = "        if x % 7 == 3:\n            acc *= 2\n        acc += x"
    assert check(source, reference=reference).fixed_source == source.replace(
        "        acc += x", added
    )


def test_a_reference_that_sorts_its_argument_in_place_draws_no_question(ollama):
    source = 'def ordered(xs: list[int]):\n    """Its items, sorted."""\n    return sorted(xs)\n'
    tests = ["assert ordered([2, 1]) == [1, 2]"]
    Roles(ollama, reference=["xs.sort()\nreturn list(xs)"], pytest=tests, attack=["ordered([3])"])
    assert check(source, ollama=ollama).findings == ()


def test_an_attack_that_opens_with_imports_is_read_to_its_end(ollama):
    source = "class Tally:\n    total = 0\n    def add(self, n: int):\n        self.total += n\n"
    Roles(ollama, attack=["import os\n\ntally = Tally()\ntally.add(4321)"])
    assert check(source, "Tally.add", ollama=ollama).model_calls["adversary"] == 2
    assert not any(
        "cannot be used" in str(each) for each in ollama.requests if "expose" in str(each)
    )


def test_a_test_that_calls_a_method_on_its_class_is_given_an_instance(ollama):
    source = "class Echo:\n    def twice(self, thing):\n        return thing + thing\n"
    roles = Roles(ollama, pytest=["assert Echo.twice('ab') == 'abab'"])
    result = check(source, "Echo.twice", ollama=ollama)
    assert len(roles.asked["pytest"]) == 1
    assert result.suite.checks[0].call.startswith("Echo().twice('")


def test_a_test_reaches_a_special_method_through_its_operator(ollama):
    source = """
        class Bag:
            def __init__(self, items: list[int]):
                self.items = items
            def __len__(self):
                \"\"\"How many items it holds, repeats included.\"\"\"
                return len(set(self.items))
    """
    tests = ["bag = Bag([7, 7, 9])\nassert len(bag) == 3"]
    Roles(ollama, "len(set(", reference=["return len(self.items)"], pytest=tests)
    [finding] = bugs(check(source, "Bag.__len__", ollama=ollama))
    assert "A test written likewise fails on your code" in finding.basis


def test_a_reference_that_fails_on_every_known_call_is_told_so(ollama):
    roles = Roles(ollama, reference=["return age.fee", RIGHT[0]], pytest=ADULT, attack=["fee(30)"])
    assert check(FEE, ollama=ollama).verdict is Verdict.PASSED
    assert ")` it raises AttributeError" in roles.asked["reference"][1]


def test_a_reference_may_name_a_variable_as_it_names_the_function():
    source = "def area(n: int):\n    size = n + 2\n    return size\n"
    reference = "def area(n):\n    area = n**3 - abs(n) // 7\n    return area\n"
    assert "n**3 - abs(n) // 7" in check(source, reference=reference).fixed_source


def test_a_crash_on_a_record_that_lacks_the_usual_keys_is_no_bug(ollama):
    source = 'def cost(item: dict[str, int]):\n    """Its price."""\n    return item["price"]\n'
    tests = ["assert cost({'price': 3}) == 3\nassert cost({'price': 8}) == 8"]
    Roles(ollama, 'item["', reference=["return item.get('price')"], pytest=tests, attack=tests)
    assert bugs(check(source, ollama=ollama)) == []


def test_references_that_fail_a_test_in_different_ways_do_not_agree(ollama):
    source = """
        from datetime import date, timedelta
        def due(day: date):
            \"\"\"When the invoice of that day is due.\"\"\"
            return day + timedelta(30)
    """
    tests = ["assert due(date(2024, 1, 1)) == date(2024, 1, 31)"]
    wrong = [f"return day + timedelta({days})" for days in (7, 14, 28)]
    Roles(ollama, "(30)", reference=wrong, pytest=tests, attack=tests)
    assert not any("bool(" in each.call for each in check(source, ollama=ollama).findings)


def test_references_do_not_convict_on_an_item_of_another_form_than_the_tests_have(ollama):
    source = """
        def hours(shifts: list[tuple[int, int]]):
            \"\"\"The hours worked.\"\"\"
            return sum(end - start for start, end in shifts)
    """
    tests = ["assert hours([(1, 3), (4, 6)]) == 4\nassert hours([(9, 17)]) == 8"]
    lenient = ["return sum(max(0, b - a) for a, b in shifts)"]
    Roles(ollama, "end - start", reference=lenient, pytest=tests, attack=tests)
    assert [finding.grade for finding in check(source, ollama=ollama).findings] == ["question"]


def test_references_say_what_a_repair_gives_beyond_the_stated_edge(ollama):
    source = """
        def pace(km: float, hours: float):
            "The mean speed. Return None when hours is zero."
            if hours == 2:
                return None
            return km / hours
    """
    Roles(ollama, "== 2", reference=["if hours == 0:\n    return None\nreturn km / hours"])
    assert "if hours == 0:" in check(source, ollama=ollama).fixed_source


def test_a_clock_that_code_and_reference_both_read_is_no_dispute(ollama):
    source = """
        import time
        class Visits:
            def __init__(self):
                self.log = []
            def record(self, pages: int) -> None:
                "Log the number of pages, and when they were visited."
                self.log.append((pages, time.perf_counter_ns()))
    """
    lenient = ["self.log.append((max(pages, 0), time.perf_counter_ns()))"]
    Roles(ollama, "append((pages", reference=lenient, pytest=["Visits().record(3)"])
    [finding] = check(source, "Visits.record", ollama=ollama).findings
    assert finding.grade is Grade.QUESTION
    assert "record(-" in finding.call
