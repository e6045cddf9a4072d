"""A validation, from its start to its files."""

import re

import pytest
from playwright.sync_api import expect

from tests.cli.running import RIGHT, pytest_exit_code
from tests.scripted_ollama import Lines, Refusal, Stall, token
from tests.studio.browsing import (
    download,
    fits_a_narrow_window,
    git_apply,
    press,
    region,
    validate,
)
from tests.studio.serving import PATIENCE, have_ended

pytestmark = pytest.mark.browser

MARKUP = "<script>alert(1)</script><img src=x onerror=alert(2)>"
HOSTILE = f'''def tag(n: int) -> str:
    """{MARKUP} \u202e

    >>> tag(1)
    '<b>1</b>'
    """
    return "{MARKUP}"
'''


def test_from_a_sample_to_a_patch_and_tests_that_work(page, shared_studio, tmp_path):
    page.goto(shared_studio.address)
    page.get_by_role("button", name="Parking fee").click()
    module = tmp_path / "parking_fee.py"
    module.write_text(page.get_by_label("Python code").input_value())
    assert fits_a_narrow_window(page)
    press(page, "Validate")

    expect(region(page, "Verdict")).to_contain_text("Fixed")
    expect(region(page, "Findings")).to_contain_text("parking_fee(30, False)")
    expect(region(page, "Repair").locator("mark")).to_have_text(["<", "<="])
    expect(page.get_by_role("img", name="every branch reached")).to_have_count(3)
    assert fits_a_narrow_window(page)
    for name in ("test_parking_fee.py", "parking_fee.patch"):
        download(page, name, tmp_path)
    assert pytest_exit_code(tmp_path / "test_parking_fee.py") == 1
    git_apply("parking_fee.patch", tmp_path)
    assert pytest_exit_code(tmp_path / "test_parking_fee.py") == 0


def test_ollama_that_dies_in_mid_reply_leaves_the_steps_and_a_way_on(page, studio, ollama):
    def die(_):
        ollama.stop_listening()
        return Lines([token("    return")], drop_connection=True)

    ollama.respond = die
    validate(page, studio, RIGHT, "scripted")

    expect(page.get_by_role("main")).to_contain_text(re.compile("The run failed.*Ollama at"))
    expect(region(page, "Verdict")).to_be_hidden()
    expect(region(page, "Generator")).to_contain_text("Reading the examples")
    press(page, "Run with no model")
    expect(region(page, "Verdict")).to_contain_text("Passed")


def test_a_reload_picks_the_run_up_and_cancel_stops_it(page, studio, ollama):
    ollama.respond = lambda _: Stall()
    validate(page, studio, RIGHT, "scripted")
    expect(page.get_by_text("Waiting for the model")).to_be_visible()
    so_far = page.locator(".entries li").all_inner_texts()
    sandbox = studio.sandbox_processes()

    page.reload()
    expect(page.get_by_text("Waiting for the model")).to_be_visible()
    assert page.locator(".entries li").all_inner_texts() == so_far
    press(page, "Cancel")

    expect(region(page, "Verdict")).to_contain_text("interrupted")
    assert ollama.hung_up.wait(PATIENCE)
    assert have_ended(sandbox)
    press(page, "Edit and run again")
    expect(page.get_by_label("Python code")).to_have_value(RIGHT)


def test_code_and_replies_are_only_ever_text(page, studio, ollama):
    ollama.respond = lambda _: MARKUP
    validate(page, studio, HOSTILE, "scripted")

    expect(region(page, "Findings")).to_contain_text(MARKUP)
    expect(region(page, "Source")).to_contain_text(f"{MARKUP} \\u202e")
    expect(region(page, "The model's tests and references")).to_contain_text(MARKUP)
    region(page, "Generator").get_by_role("button").first.click()
    expect(page.get_by_role("dialog").locator(".reply")).to_contain_text(MARKUP)
    assert page.locator("main script, main img").count() == 0
    assert "\u202e" not in page.content()


def test_a_failing_model_leads_to_a_run_with_none(page, studio, ollama):
    ollama.respond = lambda _: Refusal(400, "out of order")
    validate(page, studio, RIGHT, "scripted")
    press(page, "Run with no model")
    expect(region(page, "Verdict")).to_contain_text("Passed")

    ollama.models.clear()
    page.get_by_role("link", name="Validate").click()
    expect(page.get_by_text("ollama pull scripted")).to_be_visible()
    expect(page.get_by_label("Model").locator("option")).to_have_text(["No model"])
