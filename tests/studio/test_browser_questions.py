"""Questions, their repairs, and the model's work behind them."""

import re

import pytest
from playwright.sync_api import expect

from tests.cli.questioning import CART, LEAP_YEAR
from tests.studio.browsing import (
    download,
    fits_a_narrow_window,
    press,
    region,
    validate,
)
from tests.studio.serving import SHARE

pytestmark = pytest.mark.browser


def test_a_question_outlasts_a_reload_and_takes_one_click(page, shared_studio):
    validate(page, shared_studio, SHARE)
    expect(region(page, "Question")).to_be_focused()
    page.reload()
    page.get_by_label("Or another result").fill("ValueError")
    press(page, "Answer")
    expect(region(page, "Question")).to_contain_text("write raises ValueError")

    page.get_by_role("button", name="As it does now").click()

    expect(region(page, "Verdict")).to_be_visible()
    expect(region(page, "Adversary")).to_contain_text("share(0) raises ZeroDivisionError")


def test_one_key_accepts_a_question_and_its_repair(page, studio, ollama, tmp_path):
    CART.play(ollama)
    validate(page, studio, CART.source, "scripted")
    question = region(page, "Question")
    expect(question).to_be_focused()
    expect(question).to_contain_text("cart.prices = [30, 12]")
    expect(question.locator(".choice code")).to_have_text(["43", "41"])
    expect(question.locator("mark")).to_have_text(["+", "-"])
    page.get_by_label("Or another result").press_sequentially("raises KeyError")
    expect(page.get_by_label("Or another result")).to_have_value("raises KeyError")
    assert fits_a_narrow_window(page)

    question.press("y")

    expect(region(page, "Verdict")).to_contain_text("Fixed")
    expect(region(page, "Repair").locator("mark")).to_have_text(["+", "-"])
    download(page, "test_cart.py", tmp_path)
    assert "assert cart.total() == 41" in (tmp_path / "test_cart.py").read_text()


def test_an_open_question_keeps_its_patch_beside_the_models_work(page, studio, ollama):
    LEAP_YEAR.play(ollama)
    validate(page, studio, LEAP_YEAR.source, "scripted")
    expect(region(page, "Question")).to_be_visible()
    work = region(page, "The model's tests and references")
    expect(work.get_by_role("group", name="Tests from")).to_contain_text("is_leap_year(1900)")
    reference = work.get_by_role("group", name="Reference 1").first
    expect(reference).to_contain_text(LEAP_YEAR.reference)
    expect(reference).not_to_contain_text("```")
    expect(work).to_contain_text(re.compile(r"\d tokens read, \d+ written"))

    press(page, "Leave it open")

    expect(region(page, "Verdict")).to_contain_text(re.compile("Tokens read.*Tokens written"))
    first = region(page, "Findings").get_by_role("article").first
    expect(first).to_contain_text("If so, this repairs it")
    expect(first.locator("ins")).to_contain_text("400")
    assert first.bounding_box()["y"] < region(page, "Source").bounding_box()["y"]
    assert fits_a_narrow_window(page)


def test_a_property_that_fails_on_a_doubtful_input_can_be_called_a_bug(page, shared_studio):
    page.goto(shared_studio.address)
    page.get_by_label("Python code").fill("def size(count: int) -> int:\n    return count\n")
    page.get_by_label("Properties").fill("result >= 0")
    press(page, "Validate")

    page.get_by_role("button", name="That is a bug").click()

    expect(region(page, "Findings")).to_contain_text(re.compile(r"Confirmed bug.*size\(-1\)"))
