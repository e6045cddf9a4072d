"""What annotations say of a value, and the values that tend to bite."""

from random import Random
from textwrap import dedent

import pytest

from adversarial_validator import Grade
from adversarial_validator.engine.arguments import shapes
from adversarial_validator.engine.arguments.formats import matching_texts
from adversarial_validator.engine.inputs.generating import ScenarioGenerator
from adversarial_validator.engine.run.subject import read_subject
from adversarial_validator.sandbox import Program, Sandbox, Status
from adversarial_validator.sandbox.values import render
from tests.helpers import bugs, check

TYPES = dedent("""
    from __future__ import annotations
    from collections import namedtuple
    from collections.abc import Awaitable, Callable
    from dataclasses import dataclass
    from enum import Enum
    from typing import Generic, NewType, Protocol, TypedDict, TypeVar
    from pydantic import BaseModel, Field, PositiveInt
    T = TypeVar("T")
    Id = NewType("Id", str)
    Hue = Enum("Hue", "RED BLUE")
    Span = namedtuple("Span", "low high")
    Row = TypedDict("Row", {"a-b": int}, total=False)
    RATES = {"EUR": 1, "USD": 2}
    @dataclass
    class Box(Generic[T]):
        item: T
    @dataclass
    class Tree:
        children: list[Tree]
        parent: Tree | None = None
    @dataclass
    class Money:
        currency: str
        def __post_init__(self):
            assert self.currency in RATES
    class Order(BaseModel):
        count: PositiveInt
        percent: int = Field(ge=500, le=505, alias="pct")
        code: str = Field(pattern=r"^[A-Z]{2}-\\d+$")
        price: Money
    class Weighed(Protocol):
        kg: int
""")


def subject_of(annotation):
    return read_subject(Program(f"{TYPES}def f(x: {annotation}): ...", "f"))


@pytest.mark.parametrize(
    ("annotation", "value"),
    [
        ("Box[Id]", "Box(item='a')"),
        ("Hue", "Hue.RED"),
        ("Span", "Span(low=2, high=2)"),
        ("Row", "{}"),
        ("Tree", "Tree(children=[Tree(children=list())])"),
        ("Weighed", "Fake(Weighed, kg=2)"),
        ("Callable[[], Awaitable[str]]", "Fake(__call__=Gives('a', awaited=True))"),
    ],
)
def test_a_type_gives_values(annotation, value):
    assert render(shapes.simplest(subject_of(annotation).domain.shapes["x"])) == value


def test_objects_are_built_within_what_their_classes_accept():
    subject = subject_of("Order")
    generator = ScenarioGenerator(subject.domain, subject.words, percent_free=0)
    calls = [generator.scenario(Random(seed)).call for seed in range(20)]
    with Sandbox() as sandbox:
        assert {each.status for each in sandbox.run(subject.program, calls)} == {Status.RETURNED}


def test_limits_in_annotated_are_stated_limits():
    result = check("""
        from typing import Annotated
        from annotated_types import Ge, Le
        def day(n: Annotated[int, Ge(0), Le(6)]) -> str:
            return "MTWTFS"[n]
    """)
    assert [(each.call, each.grade) for each in result.findings] == [("day(6)", Grade.CONFIRMED)]


def test_a_naive_datetime_is_not_held_against_code_that_wants_an_aware_one():
    result = check("""
        from datetime import datetime, timezone
        def late(due: datetime):
            return due < datetime(2024, 1, 1, tzinfo=timezone.utc)
    """)
    assert result.findings == ()
    assert any("tzinfo=" in each.call for each in result.suite.checks)


def test_the_keys_that_only_the_reference_reads_are_tried():
    source = "def port(**options):\n    return options.get('host', 1) + {}\n"
    result = check(source.format(80), reference=source.format("options.get('port', 80)"))
    assert bugs(result)[0].call.startswith("port(port=")


def test_a_pattern_gives_texts_with_and_without_its_optional_parts():
    texts = matching_texts(r"(\d{1,2})h(?:(\d\d)m)?")
    assert {text[-1] for text in texts} == {"h", "m"}
    assert matching_texts("(") == matching_texts("(a{80}){80}") == ()


def test_a_crash_on_text_that_the_codes_own_pattern_accepts_is_shown():
    result = check(r"""
        import re
        def minutes(text: str) -> int:
            if found := re.fullmatch(r"(\d+)h(?:(\d+)m)?", text):
                return int(found[1]) * 60 + int(found[2])
            raise ValueError(text)
    """)
    assert result.findings[0].call.endswith("h')")
    assert not bugs(result)
