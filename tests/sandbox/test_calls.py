import pytest

from adversarial_validator.sandbox import Outcome, Status, agree
from adversarial_validator.sandbox.values import parse
from tests.sandbox.programs import program, values

DIVIDE = program("""
    import functools
    def logged(function):
        @functools.wraps(function)
        def wrapper(*args, **kwargs):
            return function(*args, **kwargs)
        return wrapper
    @logged
    def f(n):
        assert n != 1
        if n == 2:
            raise KeyError(object())
        if n == 3:
            raise ValueError("\\ud800" + "x" * 9999)
        return 12 // n
""")


def test_a_result_comes_with_its_types(sandbox):
    (outcome,) = sandbox.run(DIVIDE, ["f(4) == 3"])
    assert (outcome.value, outcome.type_names) == ("True", ("bool", "int", "object"))
    assert not outcome.outside_use
    assert outcome.arcs == frozenset()


def test_refusals_are_told_from_crashes(sandbox):
    outcomes = sandbox.run(DIVIDE, ["f(0)", "f(1)", "f(2)", "f('a')"])
    assert [(each.status, each.exception, each.deliberate, each.line) for each in outcomes] == [
        (Status.RAISED, "ZeroDivisionError", False, 14),
        (Status.RAISED, "AssertionError", True, 9),
        (Status.RAISED, "KeyError", True, 11),
        (Status.RAISED, "TypeError", False, 14),
    ]
    assert "LookupError" in outcomes[2].type_names


def test_messages_are_short_stable_and_encodable(sandbox):
    address, long = sandbox.run(DIVIDE, ["f(2)", "f(3)"])
    assert address.message == "<object object>"
    assert long.message.startswith("\\ud800x")
    assert len(long.message) <= 300


@pytest.mark.parametrize("call", ["f(", "f()", "f(1, k=2)", "f(1 / 0)", "f(nan)", "g(1)", "f(\0)"])
def test_a_bad_call_is_not_the_function_s_fault(sandbox, call):
    assert values(sandbox.run(DIVIDE, [call])) == [Status.INVALID]


def test_a_call_is_any_expression(sandbox):
    calls = ["[1, 2]", "round(f(4), 2)", "f(*[4])", "f(**{'n': (4)})", "f(4) + f(6)", "not(f)"]
    assert values(sandbox.run(DIVIDE, calls)) == ["[1, 2]", "3", "3", "3", "5", "False"]


def test_a_crash_of_the_function_counts_even_inside_an_argument(sandbox):
    assert values(sandbox.run(DIVIDE, ["round(f(0), 2)"])) == [Status.RAISED]


def test_methods_are_called_on_objects_that_the_call_builds(sandbox):
    source = """
        from dataclasses import dataclass
        @dataclass
        class Trip:
            km: int
            hours: int
            def speed(self):
                return self.km / self.hours
    """
    calls = ["Trip(1, 2).speed()", "Trip(1, 0).speed()", "Trip(1).speed()", "Trip(1, 2)"]
    assert values(sandbox.run(program(source, "Trip.speed"), calls)) == [
        "0.5",
        Status.RAISED,
        Status.INVALID,
        "Trip(km=1, hours=2)",
    ]


def test_arguments_are_fresh_and_watched(sandbox):
    take_two = program("def f(xs, k=0): return xs.pop() + xs.pop() if xs else 0")
    outcomes = sandbox.run(take_two, ["f([1, 2, 3], k=2)", "f([1, 2, 3], k=2)", "f([5])", "f([])"])
    assert values(outcomes) == ["5", "5", Status.RAISED, "0"]
    assert [each.changed_arguments for each in outcomes] == ["[1], k=2", "[1], k=2", "[]", None]


def test_known_constructors_work_in_calls_but_do_not_leak(sandbox):
    source = """
        import datetime
        from time import time
        def f(x): return x
        def forgot_import(): return Decimal(1)
    """
    calls = [
        "f(datetime(2024, 3, 4).date() == datetime.date(2024, 3, 4))",
        "f([Fraction(n, 2) for n in [1]])",
        "f(time(1, 2))",
        "f(date.min)",
        "f(Decimal(1)) + forgot_import()",
    ]
    outcomes = sandbox.run(program(source), calls)
    assert values(outcomes)[:4] == ["True", "[Fraction(1, 2)]", "time(1, 2)", "date(1, 1, 1)"]
    assert outcomes[4].exception == "NameError"


def test_the_program_s_own_name_beats_a_known_constructor(sandbox):
    assert values(sandbox.run(program("def date(n): return n", "date"), ["date(1)"])) == ["1"]


def test_iterators_are_drawn_and_coroutines_awaited(sandbox):
    source = """
        def ticks(step):
            while True:
                yield 60 // step
        async def share(total, people):
            return total // people
        async def stream():
            while True:
                yield 1
    """
    calls = ["ticks(60)", "stream()", "share(4, 2)", "await share(4, 2)", "ticks(0)", "share(1, 0)"]
    outcomes = sandbox.run(program(source, "ticks"), calls, limit=0.2)
    assert values(outcomes) == [str([1] * 20)] * 2 + ["2", "2", Status.RAISED, Status.RAISED]
    assert [each.is_iterator for each in outcomes[:3]] == [True, True, False]


def test_huge_integers_cross_the_boundary(sandbox):
    (outcome,) = sandbox.run(program("def f(n): return 10 ** (5000 + n % 3)"), ["f(1)"])
    assert parse(outcome.value) == 10**5001


def test_objects_that_resist_description_cost_nothing(sandbox):
    source = """
        class Awkward(Exception):
            def __str__(self): raise SystemExit
        class Hollow(list):
            def __iter__(self): raise SystemExit
        def f(): raise Awkward
    """
    raised, returned = sandbox.run(program(source), ["f()", "Hollow()"])
    assert (raised.exception, raised.message) == ("Awkward", "")
    assert returned.value == "<unprintable>"


def test_print_exit_and_input(sandbox):
    source = """
        import sys
        def f(n):
            print('{"done": tru', end="")
            if n < 0:
                sys.exit(0)
            return n if n else int(input("count? "))
    """
    outcomes = sandbox.run(program(source), ["f(-1)", "f(0)", "sys.stdin.read()", "f(1)"])
    assert values(outcomes) == [Status.EXITED, Status.FORBIDDEN, Status.FORBIDDEN, "1"]
    assert outcomes[3].printed == '{"done": tru'


def test_the_hash_seed_is_fixed_and_random_is_not(sandbox):
    subject = program("import random")
    calls = ["hash('a')", "random.random()"]
    first = values(sandbox.run(subject, calls))
    sandbox.run(subject, ["random._os._exit(0)"])
    restarted = values(sandbox.run(subject, calls))
    assert first[0] == restarted[0]
    assert first[1] != restarted[1]
    assert values(sandbox.run(subject, calls, other_hash_seed=True))[0] != first[0]


def test_agree():
    assert agree(Outcome(Status.RETURNED, "1"), Outcome(Status.RETURNED, "1.0"))
    assert not agree(Outcome(Status.RETURNED, "1"), Outcome(Status.RETURNED, "2"))
    key_error = Outcome(Status.RAISED, exception="KeyError")
    assert agree(key_error, Outcome(Status.RAISED, exception="KeyError", message="other"))
    assert not agree(key_error, Outcome(Status.RAISED, exception="IndexError"))
    assert agree(Outcome(Status.HUNG, line=1), Outcome(Status.HUNG))
    assert not agree(Outcome(Status.HUNG), Outcome(Status.EXITED))
