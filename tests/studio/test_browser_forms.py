"""The forms keep what was typed, and messages name their fields."""

import pytest
from playwright.sync_api import expect

from adversarial_validator.events import RunFinished
from adversarial_validator.records import Result, StopReason, Verdict
from adversarial_validator.reports.run_log import RunLog
from adversarial_validator.settings import Settings
from tests.cli.running import RIGHT, UNDOCUMENTED
from tests.studio.browsing import (
    press,
    region,
)

pytestmark = pytest.mark.browser


def test_typed_code_and_choices_come_back(page, shared_studio):
    code = f"{UNDOCUMENTED}\n{RIGHT}"
    page.goto(shared_studio.address)
    page.get_by_label("Python code").fill(code)
    page.get_by_label("Properties").fill("result != 10")
    page.get_by_role("button", name="Parking fee").click()
    press(page, "Bring my code back")
    expect(page.get_by_label("Python code")).to_have_value(code)
    press(page, "Validate")
    page.get_by_label("Function").select_option("perimeter")
    press(page, "Validate")
    expect(region(page, "Findings")).to_contain_text("result != 10")
    expect(region(page, "Findings")).not_to_contain_text(":=")
    press(page, "Edit and run again")
    expect(page.get_by_label("Function")).to_have_value("perimeter")


@pytest.mark.parametrize(
    ("address", "label", "noun"),
    [("validate", "Python code", "code"), ("write", "Description", "description")],
)
def test_no_sample_loses_typed_text(page, shared_studio, address, label, noun):
    page.goto(f"{shared_studio.address}#/{address}")
    samples = region(page, "Samples").get_by_role("button")
    for text in ("first", "second"):
        page.get_by_label(label).fill(text)
        page.get_by_label("Examples").fill(f"{text}(1) == 1")
        samples.first.click()
        samples.last.click()
    page.reload()

    for text in ("second", "first", "second"):
        press(page, f"Bring my {noun} back")
        expect(page.get_by_label(label)).to_have_value(text)
        expect(page.get_by_label("Examples")).to_have_value(f"{text}(1) == 1")


def test_code_comes_back_after_a_sample_has_run(page, shared_studio):
    page.goto(shared_studio.address)
    page.get_by_label("Python code").fill(RIGHT)
    page.get_by_role("button", name="Parking fee").click()
    press(page, "Validate")
    press(page, "Cancel")
    press(page, "Edit and run again")

    press(page, "Bring my code back")

    expect(page.get_by_label("Python code")).to_have_value(RIGHT)
    expect(page.get_by_role("button", name="Bring my code back")).to_be_hidden()


def test_a_remedy_names_a_field_or_says_whose_flag_it_is(page, shared_studio):
    shared_studio.logs.mkdir(exist_ok=True)
    log = RunLog(shared_studio.logs, Settings(), "m.py::f")
    notes = ("Raise --time-budget.", "Or pass --example or --reference.", "Run `x --seed 1`.")
    reason = "Answer it with --example."
    log(RunFinished(Result("m.py::f", Verdict.INCONCLUSIVE, reason, StopReason.PASSED, (), notes)))

    page.goto(f"{shared_studio.address}#/runs/{log.path.name}")

    expect(region(page, "Verdict")).to_contain_text("Answer it under Examples.")
    expect(region(page, "Notes").get_by_role("listitem")).to_have_text(
        ["Raise advval studio --time-budget.", "Or fill in Examples.", "Run x --seed 1."]
    )
