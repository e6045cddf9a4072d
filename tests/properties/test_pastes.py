import ast
import textwrap

from hypothesis import given
from hypothesis import strategies as st

from adversarial_validator.source.paste import Paste, clean_paste
from tests.properties.seeded import functions, seeded


def session(code, first, later):
    head, *rest = code.splitlines()
    typed = "\n".join([first + head, *(later + line for line in rest), later.rstrip()])
    return f"{typed}\n{first}f(9)\n4\n"


TYPED = [
    lambda code: code,
    lambda code: session(code, ">>> ", "... "),
    lambda code: "Python 3.11.7 on linux\n" + session(code, ">>> ", "... "),
    lambda code: session(code, "In [1]: ", "   ...: "),
]
FENCED = [
    "{}",
    "```\n{}```",
    "Here's my code:\n\n```python\n{}```\nWhy (oh why) does it fail?",
    '````py title="half.py"\n{}````\n',
    "~~~python\n{}",
    "```sh\nX=1\n```\nThen:\n```python\n{}```\nIt prints:\n```\nwrong answer: 4\n```\n",
    "```python\n{}```\n```pycon\n>>> f(9)\n4\n```\n",
]


@st.composite
def disguised(draw):
    code = draw(functions())
    text = draw(st.sampled_from(FENCED)).format(draw(st.sampled_from(TYPED))(code))
    text = textwrap.indent(text, draw(st.sampled_from(["", "  ", "    ", "\t"])))
    return code, text.replace("\n", draw(st.sampled_from(["\n", "\r\n"])))


@seeded
@given(functions())
def test_python_is_left_as_it_is(code):
    assert clean_paste(code) == Paste(code)


@seeded
@given(disguised())
def test_cleaning_keeps_the_meaning_says_so_and_is_done_in_one_go(case):
    code, text = case
    paste = clean_paste(text)
    assert ast.dump(ast.parse(paste.code)) == ast.dump(ast.parse(code))
    assert paste.notes or text.replace("\r", "") == code
    assert clean_paste(paste.code) == Paste(paste.code)


@seeded
@given(functions().filter(lambda code: "\u00a0" not in code), st.sampled_from(TYPED))
def test_non_breaking_spaces_are_mended_without_touching_quotes(code, typed):
    assert clean_paste(typed(code).replace(" ", "\u00a0")).code == code


@seeded
@given(functions())
def test_a_syntax_error_is_left_for_the_user_to_see(code):
    broken = code + "    n = = 1\n"
    assert "n = = 1" in clean_paste(broken).code
