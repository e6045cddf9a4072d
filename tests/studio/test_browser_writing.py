"""Writing a function."""

import pytest
from playwright.sync_api import expect

from tests.studio.browsing import (
    download,
    fits_a_narrow_window,
    press,
    region,
)
from tests.workflows import cast

pytestmark = pytest.mark.browser


def test_write_shows_each_round_with_its_diff_and_rubric(page, studio, ollama, tmp_path):
    critic = [cast.revise("readability", "It counts digits."), cast.APPROVE]
    bodies = {"writer": [cast.WRONG], "revision": ["return n + n"], "reference": [cast.RIGHT]}
    cast.Cast(ollama, critic=critic, **bodies)
    page.goto(f"{studio.address}#/write")
    page.get_by_label("Description").fill(cast.DESCRIPTION)
    press(page, "Write")

    expect(region(page, "Verdict")).to_contain_text("Approved")
    rubric = region(page, "Round 1").get_by_role("listitem")
    expect(rubric).to_contain_text(["Correct", "Edge", "Security", "It counts digits.", "Perform"])
    expect(region(page, "Round 2").locator("ins")).to_have_text("return n + n")
    assert fits_a_narrow_window(page)
    download(page, "double.py", tmp_path)
    assert "return n + n" in (tmp_path / "double.py").read_text()


def test_a_draft_that_the_critic_rejects_is_not_approved(page, studio, ollama):
    objection = cast.revise("security", "It trusts <b>n</b>.")
    cast.Cast(ollama, critic=[objection], writer=[cast.RIGHT], reference=[cast.RIGHT])
    page.goto(f"{studio.address}#/write")
    page.get_by_label("Description").fill(cast.DESCRIPTION)
    page.get_by_label("Most drafts").fill("1")
    press(page, "Write")

    expect(region(page, "Verdict")).to_contain_text("Unapproved")
    expect(region(page, "Verdict")).not_to_contain_text("--")
    draft = region(page, "Round 1")
    expect(draft.locator(".badge")).to_have_text(["Not approved", "Revise"])
    expect(draft.locator(".rubric [data-tone=warn]")).to_contain_text("It trusts <b>n</b>.")
    expect(region(page, "The model's tests and references")).to_contain_text("Reference 1")
