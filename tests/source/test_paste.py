import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adversarial_validator.source.paste import clean_paste

HALF = "def half(n):\n    return n // 2\n"


@pytest.mark.parametrize(
    "pasted",
    [
        textwrap.indent(HALF, "        "),
        f"Here it is:\n```python\n{HALF}```\nThanks!",
        f"```\n{HALF}",
        "    >>> def half(n):\n    ...     return n // 2\n    ...\n    >>> half(9)\n    4\n",
        HALF.replace(" ", "\u00a0"),
    ],
)
def test_cleans_a_paste_and_says_so(pasted):
    paste = clean_paste(pasted)
    assert paste.code == HALF
    assert paste.notes


def test_leaves_python_alone_even_with_prompts_and_fences_in_its_docstring():
    source = 'def f():\n    """\u201cx\u201d\n    >>> f()\n    ```\n    1\n    ```\n    """\n'
    assert clean_paste(source).code == source
    assert clean_paste(source).notes == ()


def test_takes_windows_line_ends_and_a_byte_order_mark():
    assert clean_paste("\ufeff" + HALF.replace("\n", "\r\n")).code == HALF


@settings(derandomize=True, database=None, max_examples=150, deadline=None)
@given(st.lists(st.sampled_from([*HALF.split(" "), ">>> ", "... ", "```", "\n", "\t", "\0", "'"])))
def test_any_text_comes_back_as_lines(pieces):
    assert clean_paste(" ".join(pieces)).code.endswith("\n")
