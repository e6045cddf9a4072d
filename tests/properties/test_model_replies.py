import ast
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from adversarial_validator.models.replies import function_in
from tests.helpers import function_of
from tests.models.claims import assertions_in
from tests.properties.seeded import functions, plain_data, seeded

BEFORE = [
    "",
    "Sure! Here's the code (I hope:\n",
    "<think>\ndef f(n):\n    return 'draft'\nassert f(0) == 'draft'\n</think>\n",
    "@you: look at this.\n",
]
AFTER = ["", "\nIt doesn't fail [really.", "\nprint(g(", '\n"""', "\n1. Done:\n   yes"]


@st.composite
def replies(draw, code):
    fenced = draw(st.sampled_from(["{}", "```python\n{}```\n", "```\n{}"])).format(code)
    fenced = textwrap.indent(fenced, draw(st.sampled_from(["", "   "])))
    reply = draw(st.sampled_from(BEFORE)) + fenced + draw(st.sampled_from(AFTER))
    return reply.replace("\n", draw(st.sampled_from(["\n", "\r\n"])))


@seeded
@given(functions(), st.data())
def test_a_function_comes_back_letter_for_letter(code, data):
    assert function_in(data.draw(replies(code)), "f") == code


@seeded
@given(st.lists(st.tuples(plain_data, plain_data), min_size=1, max_size=3), st.data())
def test_assertions_come_back_from_any_surroundings(pairs, data):
    claims = [(f"f({argument!r})", repr(result)) for argument, result in pairs]
    form = data.draw(
        st.sampled_from(["assert {} == {}\n", "assert (\n    {}\n    == {}\n), 'x'\n"])
    )
    reply = data.draw(replies("".join(form.format(*claim) for claim in claims)))
    assert assertions_in(reply) == list(dict.fromkeys(claims))


SUPPORT = [
    "T[0][0] += 1",
    "T[1].append(2)",
    "T.reverse()",
    "for row in T:\n    row.append(len(row))",
    "BOX.size += 3",
    "UNUSED = 1",
    "def grow():\n    return BOX.size * 2",
    "print(T)",
]
START = """\
import types
T = [[0], [1]]
BOX = types.SimpleNamespace(size=1)
def grow():
    return BOX.size
"""


@seeded
@given(st.lists(st.sampled_from(SUPPORT), max_size=5))
def test_a_function_behaves_as_it_did_among_the_replys_other_statements(statements):
    reply = "\n".join([START, *statements, "def f():\n    return T, grow()\n"])
    source = function_in(reply, "f")
    assert function_of(source, "f")() == function_of(reply, "f")()
    assert "UNUSED" not in source
    assert "print" not in source
    assert ast.dump(ast.parse(function_in(source, "f"))) == ast.dump(ast.parse(source))


@pytest.mark.parametrize(
    "loop", ["f(\n", "x = [1,\n", "@a\n", "else:\n", "assert (", "assert ", "f(1) and "]
)
def test_a_model_that_falls_into_a_loop_loses_nothing_that_came_before(loop):
    code = "def f(n):\n    return n\n"
    reply = f"{code}assert f(2) == 2\nassert {loop * 400}"
    assert function_in(reply, "f") == code
    assert assertions_in(reply)[0] == ("f(2)", "2")
