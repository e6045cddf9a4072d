from textwrap import indent

import pytest

from adversarial_validator.errors import InputError
from adversarial_validator.source.paste import clean_paste
from adversarial_validator.source.paste_lines import as_pasted, numbered_as_pasted
from adversarial_validator.source.targets import pasted_targets

CODE = "def half(n):\n    whole = n\n    return whole // 3\n"
FORMS = {
    "plain": lambda code: code,
    "no last line end": lambda code: code.rstrip(),
    "fenced": lambda code: f"Here:\n\n```python\n{code}```\nEnjoy.",
    "indented": lambda code: indent(code, "    "),
    "two fences": lambda code: f"```\nimport math\n```\nand\n```\n{code}```\n",
    "prompts": lambda code: ">>> " + indent(code, "... ")[4:] + ">>> half(4)\n1\n",
    "notebook": lambda code: f"%matplotlib inline\n{code}",
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("// 3", "// 2"),
        ("    whole = n\n", "    if n < 0:\n        n = -n\n    whole = n\n"),
        ("    whole = n\n    return whole", "    return n"),
        ("def half(n):\n", "def half(n=0):\n    n = int(n)\n"),
    ],
)
def test_a_repair_goes_back_into_the_text_as_it_was_pasted(form, old, new):
    code = clean_paste(form(CODE)).code

    for each in (code, numbered_as_pasted(form(CODE), code)):
        assert as_pasted(form(CODE), each, each.replace(old, new)) == form(CODE.replace(old, new))


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_tidied_code_can_take_the_line_numbers_of_the_paste(form):
    pasted = form(CODE)
    code = numbered_as_pasted(pasted, clean_paste(pasted).code)

    assert code.partition("return")[0].count("\n") == pasted.partition("return")[0].count("\n")


def test_an_import_that_a_repair_adds_goes_inside_the_fence():
    pasted = FORMS["fenced"](CODE)
    code = numbered_as_pasted(pasted, CODE)

    for repaired in (f"import math\n{code}", code.replace("def", "import math\ndef")):
        assert as_pasted(pasted, code, repaired) == FORMS["fenced"](f"import math\n{CODE}")


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_a_syntax_error_names_the_line_as_it_was_pasted(form):
    pasted = form(CODE.replace("whole = n", "whole = = n"))
    line = pasted[: pasted.index("= =")].count("\n") + 1

    with pytest.raises(InputError, match=f"the paste, line {line}:"):
        pasted_targets(pasted)
