import time

import pytest

from adversarial_validator.errors import LoadError
from tests.sandbox.programs import program


def missed(sandbox, subject, *calls):
    outcomes = sandbox.run(subject, calls, measure=True)
    taken = frozenset().union(*(each.arcs for each in outcomes))
    branches = sandbox.branches(subject)
    return [each.description for each in branches if (each.line, each.to_line) not in taken]


def test_every_kind_of_branch_is_described_and_can_be_taken(sandbox):
    subject = program("""
        def other(n):
            if n: return 1
        def f(n, xs):
            def inner():
                if (n > 5
                        and xs):  # pragma: no branch
                    return 1
            inner()
            if n < 0: return  # pragma: no cover
            for x in xs:
                pass
            while n > 5:
                n -= 1
            match n:
                case 1 if xs:
                    return 1
    """)
    assert missed(sandbox, subject) == [
        "line 5: `n > 5 and xs` was never true",
        "line 5: `n > 5 and xs` was never false",
        "line 9: `n < 0` was never false",
        "line 9: `n < 0` was never true",
        "line 10: the loop `for x in xs` never ran its body",
        "line 10: the loop `for x in xs` never finished",
        "line 12: `n > 5` was never true",
        "line 12: `n > 5` was never false",
        "line 15: `case 1 if xs` never matched",
        "line 15: `case 1 if xs` never failed to match",
    ]
    assert missed(sandbox, subject, "f(-1, [])", "f(6, [1])") == [
        "line 15: `case 1 if xs` never matched"
    ]


@pytest.mark.parametrize(
    "body",
    [
        "if 1 / n > 0:\n  return 1",
        "with memoryview(b''):\n  if 1 / n > 0:\n   return 1\n return 2",
        "with memoryview(\n  b''\n ):\n  if (1 / n\n   > 0):\n   return 1\n return 2",
        "try:\n  if 1 / n > 0:\n   return 1\n finally:\n  n = 0",
    ],
)
def test_an_exception_in_a_condition_takes_neither_branch(sandbox, body):
    subject = program(f"def f(n):\n {body}")
    assert len(missed(sandbox, subject, "f(0)")) == 2
    assert missed(sandbox, subject, "f(1)", "f(-1)") == []


def test_a_raise_on_the_condition_s_line_is_its_true_branch(sandbox):
    subject = program("def f(n):\n if n: raise ValueError\n return 1")
    assert missed(sandbox, subject, "f(1)") == ["line 2: `n` was never false"]


def test_a_recursion_error_does_not_switch_measurement_off(sandbox):
    steps = program("""
        def f(n):
            if n == 0:
                return 0
            return 1 + f(n - 2)
    """)
    endless, ended = sandbox.run(steps, ["f(1)", "f(0)"], measure=True)
    assert (endless.exception, endless.deliberate) == ("RecursionError", False)
    assert (2, 4) in endless.arcs
    assert ended.arcs == {(-1, 2), (2, 3), (3, -1)}


def test_a_cached_method_is_measured_on_every_call(sandbox):
    source = """
        from functools import cache
        class Trip:
            @staticmethod
            @cache
            def speed(hours):
                if hours:
                    return 1
    """
    subject = program(source, "Trip.speed")
    for _ in range(2):
        assert missed(sandbox, subject, "Trip.speed(0)") == ["line 6: `hours` was never true"]


def test_coroutines_and_generators_are_measured(sandbox):
    subject = program("async def f(xs):\n for x in xs:\n  if x:\n   yield x")
    assert missed(sandbox, subject, "f([1])") == ["line 3: `x` was never false"]


def test_branches_runs_no_code(sandbox):
    assert sandbox.branches(program("raise SystemExit\ndef f(n): return 1 if n else 2")) == []


def test_branches_reports_a_syntax_error_and_respects_the_deadline(sandbox):
    with pytest.raises(LoadError, match="line 2: SyntaxError"):
        sandbox.branches(program("x = 1\nreturn x\ndef f(): pass"))
    assert sandbox.branches(program("def f(n):\n if n: pass"), deadline=time.monotonic()) == []
