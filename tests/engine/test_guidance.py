"""Climbing to branches that chance does not reach, and telling the model where it stalls."""

import hashlib
from textwrap import dedent

import pytest

from adversarial_validator.records import Verdict
from adversarial_validator.sandbox import Program, Sandbox, Status
from adversarial_validator.sandbox.worker.climbing.instrumenting import Instrumented
from tests.helpers import Roles, check

GUARDED = {
    "arithmetic": """
        def bonus(hours: int, rate: int) -> str:
            if rate > 40 and 3 * hours - 7 * rate == 1234:
                return "rare"
            return "usual"
    """,
    "text": """
        def bonus(code: str) -> str:
            shop, _, number = code.partition("#")
            if shop.lower() == "north" and number.isascii() and number.isdigit():
                if int(number) // 7 == 321:
                    return "rare"
            return "usual"
    """,
    "a checksum in bytes": """
        def bonus(card: bytes) -> str:
            if len(card) == 6 and card[:2] == b"ZQ" and sum(card[:5]) % 251 == card[5]:
                if card[3] > 200:
                    return "rare"
            return "usual"
    """,
    "a list": """
        def bonus(scores: list[int]) -> str:
            if len(scores) > 8 and sum(scores) - max(scores) == 4321:
                return "rare"
            return "usual"
    """,
    "a dictionary": """
        def bonus(staff: dict) -> str:
            desk = staff.get("desk")
            if isinstance(desk, dict) and desk.get("floor") == "top":
                if isinstance(desk.get("seat"), int) and desk["seat"] - 40 == 333:
                    return "rare"
            return "usual"
    """,
    "an object": """
        from dataclasses import dataclass
        @dataclass
        class Span:
            start: int
            stop: int
        def bonus(span: Span) -> str:
            if span.start > 500 and span.stop - 2 * span.start == 77:
                return "rare"
            return "usual"
    """,
    "a sequence of calls": """
        class Card:
            def __init__(self) -> None:
                self._visits = 0
            def visit(self) -> None:
                self._visits += 1
            def bonus(self) -> str:
                if self._visits * 3 == 33:
                    return "rare"
                return "usual"
    """,
}
DIGEST = '''
    import hashlib
    def bonus(code: str) -> str:
        """The bonus for a code."""
        if hashlib.md5(code[:4].encode()).hexdigest() == "{digest}":
            if len(code) * 3 == 51:
                return "rare"
        return "usual"
'''.format(digest=hashlib.md5(b"Qz7!").hexdigest())


def compared(source, **settings):
    name = "Card.bonus" if "class Card" in source else "bonus"
    return check(source, name, reference=source.replace('"rare"', '"right"'), **settings)


@pytest.mark.parametrize("source", GUARDED.values(), ids=GUARDED)
def test_only_guidance_finds_a_bug_behind_a_narrow_condition(source):
    assert compared(source).findings[0].expected == "'right'"
    assert not compared(source, guided=False).has_bug


def test_an_unguided_pass_says_how_few_branches_it_reached():
    result = compared(GUARDED["arithmetic"], guided=False)
    assert result.verdict is Verdict.PASSED
    assert "only 1 of its 2 branches" in result.reason


def test_the_climb_keeps_to_the_stated_limits():
    source = GUARDED["arithmetic"].replace("str:\n", 'str:\n            "1 <= hours <= 99"\n')
    assert not compared(source).has_bug


def test_the_model_is_told_where_the_climb_stalled_and_its_near_miss_is_refined(ollama):
    roles = Roles(ollama, attack=["bonus('Qz7!')"])
    result = compared(DIGEST, ollama=ollama)
    assert "must be true. The nearest call so far is `bonus(" in roles.asked["attack"][0]
    assert "Qz7!" in result.findings[0].call


def test_without_guidance_the_model_is_told_nothing_of_branches(ollama):
    roles = Roles(ollama, attack=["bonus('Qz7!')"])
    assert not compared(DIGEST, ollama=ollama, guided=False).has_bug
    assert roles.asked["attack"]
    assert not any("nearest" in text or "missed" in text for text in roles.asked["attack"])


def test_watched_code_does_what_it_did_and_is_put_back():
    source = dedent("""
        def sort_out(value, seen):
            match value:
                case [first, *_] if 0 < seen.pop() < 3 <= first % 7:
                    return first & 6 or "even"
                case {"k": text}:
                    return [c for c in text if not c.isdigit()], all(map(str.islower, text))
            return {1: "one"}.get(value) or int(value)
    """)
    module, inputs = {}, [[4], [11], {"k": "a1"}, 1, "12"]
    exec(compile(source, "<watched>", "exec"), module)
    function, watched = module["sort_out"], Instrumented(source, "<watched>", [(1, 9)])
    code = function.__code__

    def results():
        return [function(value, [9, 2]) for value in inputs]

    before = results()
    watched.install()
    assert results() == before
    assert {event.relation for event in watched.tracer.events} >= {"<", "in", "isdigit", "parses"}
    watched.remove()
    assert function.__code__ is code


def test_a_mutant_is_spared_only_the_calls_that_miss_its_line():
    source = "def sign(n):\n    if n < 0:\n        return -1\n    return 1\n"
    program, calls = Program(source, "sign"), ["sign(5)", "sign(-5)"]
    with Sandbox() as sandbox:
        outcomes = sandbox.run(program, calls, measure=True)
        assert {outcome.status for outcome in outcomes} == {Status.RETURNED}
        expected, wrong = list(zip(calls, outcomes, strict=True)), "def sign(n): return 0"
        assert sandbox.screen(program, [wrong] * 3, expected, lines=[3, 4, None]) == [1, 0, 0]
