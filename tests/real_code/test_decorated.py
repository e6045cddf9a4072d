from textwrap import dedent

import pytest

from adversarial_validator.engine.edits import mutants_of
from adversarial_validator.engine.run.checks import holds
from adversarial_validator.engine.run.subject import read_subject
from adversarial_validator.loop.emitted.suite import suite_of
from adversarial_validator.records import Check, Expectation, Origin, Result, StopReason, Verdict
from adversarial_validator.sandbox import Outcome, Program, Sandbox, Status
from adversarial_validator.source.outline import Outline
from adversarial_validator.source.targets import pasted_targets
from tests.helpers import bugs, check, emitted_tests_pass
from tests.sandbox.programs import values

HELD = """\
from contextlib import asynccontextmanager, contextmanager
@contextmanager
def held(stack: list[int], n: int):
    stack.append(n)
    yield stack
    1 / stack.pop()
"""
SIZE = '''\
from functools import singledispatch
@singledispatch
def size(x) -> int:
    """
    >>> size([4, 4])
    2
    >>> size([6, 1, 8])
    3
    >>> size(7)
    1
    """
    return 1
@size.register
def _(x: list) -> int:
    return len(x) + 1
@size.register(str)
def _(x):
    if not x:
        return 0
    return len(x.split())
'''


@pytest.mark.parametrize(
    "source", [HELD, HELD.replace("@c", "@asyncc").replace("def", "async def")]
)
def test_a_context_manager_is_entered_and_left(source, tmp_path):
    program = Program(source, "held", module="held")
    checks = [
        Check("held([1], 2)", Expectation.EQUALS, "[1, 2]", Origin.USER),
        Check("held([], 0)", Expectation.RAISES, "ZeroDivisionError", Origin.USER),
    ]
    with Sandbox() as sandbox:
        assert all(map(holds, checks, sandbox.run(program, [each.call for each in checks])))
    suite = suite_of(read_subject(program), checks, ())
    result = Result("held.py::held", Verdict.PASSED, "", StopReason.PASSED, suite=suite)
    assert emitted_tests_pass(result, source, tmp_path)


def test_each_registered_body_is_a_target():
    assert [t.name for t in pasted_targets(SIZE)] == ["size", "size[list]", "size[str]"]
    methods = dedent("""
        class Box:
            @singledispatchmethod
            def put(self, x): ...
            @put.register
            def _(self, x: dt.date | None): ...
            @put.register
            def put_text(self, x: str): ...
    """)
    names = [target.name for target in pasted_targets(methods, "Box.put")]
    assert names == ["Box.put", "Box.put[date|None]"]


def test_a_dispatcher_s_example_is_held_against_the_body_that_it_runs(tmp_path):
    result = check(SIZE, "size[list]")
    assert result.verdict is Verdict.FIXED
    assert [bug.line for bug in bugs(result)] == [15]
    assert result.fixed_source == SIZE.replace("len(x) + 1", "len(x)")
    assert emitted_tests_pass(result, result.fixed_source, tmp_path)
    assert not bugs(check(SIZE, "size"))


def test_an_edit_neither_loses_the_other_bodies_nor_outlasts_its_turn():
    program, wanted = Program(SIZE, "size[list]"), [("size([])", Outcome(Status.RETURNED, "1"))]
    codes = [Outline(SIZE, name) for name in ("size", "size[list]")]
    overlays = [mutants_of(code)[0].overlay(code) for code in codes]
    with Sandbox() as sandbox:
        other = [("size('a b')", Outcome(Status.RETURNED, "2"))]
        assert sandbox.screen(program, overlays, other + wanted, limit=1) == [None, 1]
        assert values(sandbox.run(program, ["size([])"])) == ["1"]
        assert len(sandbox.branches(Program(SIZE, "size[str]"))) == 2
