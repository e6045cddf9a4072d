import ast
import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adversarial_validator.models.replies import function_in, statements_in
from tests.models.claims import assertions_in

DOUBLE = "def f(x):\n    return 2 * x\n"

quick = settings(max_examples=100, derandomize=True, database=None, deadline=None)
pieces = st.sampled_from(
    [
        *["def f(x):", "def f(", "class C:", "@cache", "return x", "import os", "global y"],
        *["f(", "assert ", " == ", " is ", "not ", "y = 1", "pass", "break", "else:", "1", "x"],
        *["\n", "\n    ", "\n\t", "\r", "\f", "```", "<think>", "</think>", '"""', "\0", "\ud800"],
        *"()[]'\"\\#,",
        DOUBLE,
    ]
)
replies = st.lists(pieces, max_size=25).map("".join)
literals = st.recursive(
    st.none() | st.integers() | st.text("ab()[]'\"\\#`\n", max_size=6), st.lists, max_leaves=4
).map(repr)


@pytest.mark.parametrize(
    "reply",
    [
        DOUBLE,
        f"Sure! Here's the code:\n```python\n{DOUBLE}```\nIt doesn't fail (I hope.",
        f"```python\n{DOUBLE}",
        f"```python\n{DOUBLE.rstrip()}```",
        f"<think>\ndef f(x):\n    return 0\n</think>Sure:\n```\n{DOUBLE}```",
        f"def f(x):\n    return 0\n</think>\n{DOUBLE}",
        "1. The code:\n" + textwrap.indent(f"```python\n{DOUBLE}```", "   "),
        DOUBLE.replace("\n", "\r\n"),
        f"{DOUBLE}\n# Usage\nx = 3\nprint(f(x))\nassert f(1) == 2\nprint(f(",
        f"import pytest\nfrom mine import f\n{DOUBLE}\ndef test_f():\n    assert f(1) == 2\n",
        f"{DOUBLE}\nif __name__ == '__main__':\n    x = 1\n    f(x)\nelse:\n    pass\n",
        f"Before:\n```\ndef f(x):\n    return x\n```\nAfter:\n```\n{DOUBLE}```",
        f"class Numbers:\n{textwrap.indent(DOUBLE, '    ')}",
    ],
)
def test_function_is_freed_from_what_surrounds_it(reply: str) -> None:
    assert function_in(reply, "f") == DOUBLE


@pytest.mark.parametrize(
    "source",
    [
        'def f(x):\n    """Use it so:\n\n```python\nf(1)\n```\n    """\n    return x\n',
        "@staticmethod\n@other(\n    1,\n)\nasync def f(\n    x,\n):\n    return x\n",
        "def f(x):\n    y = x  # kept\n# at the margin\n\n    return y\n",
        'def f(x):\n    return x.split("\\d<think>")\n',
        "def f(x):\n    raise ValueError(x)\n",
    ],
)
def test_function_keeps_its_own_text(source: str) -> None:
    assert function_in(f"```python\n{source}```\nDone.", "f") == source


def test_function_brings_what_it_needs_from_any_block() -> None:
    reply = """
```python
SQUARES = {}
for n in range(3):
    SQUARES[n] = n * n
UNUSED = 1

def f(x):
    return helper(x) + len(list(SQUARES))
```
You also need:
```python
def helper(x):
    return math.floor(x)

import math
list = [1, 2]
SQUARES = f(2)
```"""
    source = function_in(reply, "f")
    assert source is not None
    assert "UNUSED" not in source
    namespace: dict = {}
    exec(source, namespace)
    assert namespace["f"](1.5) == 4


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "I cannot help with that.",
        "def g(x):\n    return x",
        'def f(x):\n    """Double it."""',
        'def f(x):\n    """Double it."""\n    pass',
        "def f(x): ...",
        "def f(x):\n    raise NotImplementedError('later')",
        "def f(x):\n    y = 1\n    return (x +",
        "def f(x):\n    y = 1\n     return y",
        "def f(x):\n    y = 1\nreturn y",
        "def f(x):\n    break",
        f"<think>\n{DOUBLE}",
    ],
)
def test_unusable_function_is_none(reply: str) -> None:
    assert function_in(reply, "f") is None


@pytest.mark.parametrize(
    ("reply", "claims"),
    [
        ("    assert f(1) == [2], 'why'  # it's so", [("f(1)", "[2]")]),
        ("assert 'é' == f('é')", [("f('é')", "'é'")]),
        ("assert f(1) is None\nassert f(2) is False", [("f(1)", "None"), ("f(2)", "False")]),
        ("assert f(1)\nassert not f(2)", [("bool(f(1))", "True"), ("bool(f(2))", "False")]),
        ("assert f(1) == 2 and f(2) == 4", [("bool(f(1) == 2 and f(2) == 4)", "True")]),
        ("assert f(1) == [1,\n 2]", [("f(1)", "[1, 2]")]),
        ("assert f(1) == 2\nassert f(2) == [4,", [("f(1)", "2")]),
        ("assert g(f(1)) == 2\nassert f(1) is x", []),
    ],
)
def test_assertions(reply: str, claims: list[tuple[str, str]]) -> None:
    assert assertions_in(reply) == claims


@pytest.mark.parametrize(
    "argument", ["[" * 500 + "]" * 500, "1+" * 3000 + "1", "1+" * 400 + "1", "0x" + "f" * 9000]
)
def test_extreme_expressions_cost_only_themselves(argument: str) -> None:
    reply = f"assert f({argument}) == 1\nassert f(1) == 2\n{DOUBLE}"
    assert assertions_in(reply)[-1] == ("f(1)", "2")
    assert function_in(reply, "f") == DOUBLE


@quick
@given(replies)
@pytest.mark.filterwarnings("ignore::SyntaxWarning", "ignore::DeprecationWarning")
def test_whatever_is_found_parses(reply: str) -> None:
    if source := function_in(reply, "f"):
        assert "f" in [getattr(node, "name", None) for node in ast.parse(source).body]
    for call, _ in assertions_in(reply):
        assert isinstance(ast.parse(call, mode="eval").body, ast.Call)


@quick
@given(st.lists(st.tuples(literals, literals), unique_by=lambda pair: pair[0], max_size=4))
def test_written_assertions_are_read_back(pairs: list[tuple[str, str]]) -> None:
    claims = [(f"f({argument})", expected) for argument, expected in pairs]
    reply = "".join(f"assert {call} == {expected}\n" for call, expected in claims)
    assert assertions_in(reply) == claims


@quick
@given(literals, st.data())
def test_cut_off_call_is_never_returned(argument: str, data: st.DataObject) -> None:
    call = f"f({argument})"
    cut = data.draw(st.integers(len("f("), len(call) - 1))
    assert list(map(ast.unparse, statements_in(f"f(0.5)\n{call[:cut]}"))) == ["f(0.5)"]
