"""What is pasted: which function is checked, and which lines are named."""

import re
from textwrap import indent

import pytest
from playwright.sync_api import expect

from tests.cli.running import BUGGY, RIGHT, UNDOCUMENTED
from tests.studio.browsing import (
    download,
    form_error,
    git_apply,
    press,
    region,
    validate,
)

pytestmark = pytest.mark.browser

MONEY = """\
class Money:
    def __init__(self, cents: int):
        self.cents = cents

    def __add__(self, other: "Money") -> int:
        '''
        >>> Money(1) + Money(2)
        3
        '''
        return self.cents - other.cents
"""


def fenced(code):
    """Put the code in a fence, so that it starts on line 4."""
    return f"Try this:\n\n```python\n{code}```\nDoes it work?"


def test_the_form_explains_bad_code_and_asks_which_function(page, shared_studio):
    validate(page, shared_studio, "def broken(:")
    expect(form_error(page)).to_contain_text("line 1")

    page.get_by_label("Python code").fill(f"{UNDOCUMENTED}\n{BUGGY}")
    press(page, "Validate")
    page.get_by_label("Function").select_option("perimeter")
    press(page, "Validate")

    expect(region(page, "Findings")).to_contain_text("perimeter(")


def test_a_special_method_can_be_chosen_and_the_rest_is_named(page, shared_studio):
    validate(page, shared_studio, f"{RIGHT}\n{MONEY}")
    choice = page.get_by_label("Function")
    expect(choice.locator("option")).to_have_text(["perimeter", "Money.__add__"])
    choice.select_option("Money.__add__")
    press(page, "Validate")

    expect(region(page, "Findings")).to_contain_text("Money(1) + Money(2)")
    expect(region(page, "Verdict")).to_contain_text("Not checked by themselves: perimeter.")
    press(page, "Edit and run again")
    page.reload()
    expect(choice).to_have_value("Money.__add__")
    expect(choice.locator("option")).to_have_count(2)


def test_a_fenced_paste_is_refused_for_its_own_cause_and_line(page, shared_studio):
    validate(page, shared_studio, fenced("deff area(w, h):\n    return w * h\n"))
    expect(form_error(page)).to_contain_text("line 4: invalid syntax")
    expect(form_error(page)).to_contain_text("advval studio --python")

    for pasted, words in [
        (fenced("area = 2 * 3\n"), "There is no function"),
        (fenced("RATE = = 3\n") + f"\n```\n{UNDOCUMENTED}```", "line 4: invalid syntax"),
    ]:
        page.get_by_label("Python code").fill(pasted)
        press(page, "Validate")
        expect(form_error(page)).to_contain_text(words)


def test_an_error_on_import_has_its_line_in_the_box(page, shared_studio):
    validate(page, shared_studio, fenced(f"{UNDOCUMENTED}return 1\n"))

    expect(region(page, "Verdict")).to_contain_text("line 6")
    expect(region(page, "Verdict")).not_to_contain_text("<subject>")


def test_findings_and_patches_are_of_the_text_in_the_box(page, shared_studio, tmp_path):
    pasted = fenced(indent(BUGGY, "  "))
    validate(page, shared_studio, pasted)

    expect(region(page, "Repair").locator(".del .number")).to_have_text("12")
    expect(region(page, "Source").locator(".number").first).to_have_text("4")
    expect(region(page, "Findings")).to_contain_text(re.compile("Line (4|12)"))
    expect(region(page, "Files")).to_contain_text("Windows line ends")
    for patch, line_end in [("perimeter.patch", "\n"), ("perimeter.crlf.patch", "\r\n")]:
        saved = pasted.replace("\n", line_end).encode()
        (tmp_path / "perimeter.py").write_bytes(saved)
        download(page, patch, tmp_path)
        git_apply(patch, tmp_path)
        assert (tmp_path / "perimeter.py").read_bytes() == saved.replace(b"h - h", b"h + h")
