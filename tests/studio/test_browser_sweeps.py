"""Sweeps, and the way from their counts to their runs."""

import json
import re
import shutil

import pytest
from playwright.sync_api import expect

from tests.cli.running import advval
from tests.studio.browsing import (
    fits_a_narrow_window,
    listed_runs,
    press,
    region,
)
from tests.studio.logs import (
    RECORDED_SWEEP,
    RELEASED_LOGS,
    add_sweep,
)
from tests.studio.serving import serving, with_model
from tests.workflows import cast

pytestmark = pytest.mark.browser

SWEEP = "#/sweep?kind=validation&suite=classic"


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    """Serve the recorded sweep of the classic suite."""
    folder = tmp_path_factory.mktemp("recorded")
    shutil.copytree(RECORDED_SWEEP, folder / "logs", ignore=shutil.ignore_patterns("deep-*"))
    with serving(folder, "--no-model") as running:
        yield running


def add_altered_log(folder, name, source, experiment, **changes):
    log = json.loads((RELEASED_LOGS / source).read_bytes()) | changes
    log["experiment"] |= {"identity": name, **experiment}
    folder.mkdir(exist_ok=True)
    (folder / name).write_text(json.dumps(log))


def test_a_sweep_leads_to_a_run_that_replays_step_by_step(page, shared_studio):
    add_sweep(shared_studio.logs)
    page.goto(f"{shared_studio.address}#/runs")
    page.get_by_role("link", name="Sweep: classic").click()
    expect(region(page, "Overall")).to_contain_text("full, guided")
    expect(page.get_by_role("img", name="Fixes against tokens")).to_contain_text("100% fixed")
    page.get_by_role("link", name="classic/letter_grade").click()
    page.get_by_role("link", name="full, guided, seed 0").click()

    press(page, "First step")
    expect(region(page, "Source")).to_contain_text("score >= 79")
    expect(region(page, "Refiner")).to_contain_text("Waiting")
    page.get_by_role("slider").fill("3")
    page.get_by_role("slider").press("ArrowRight")
    expect(region(page, "This step")).to_contain_text("Write the Python function")
    press(page, "End")
    expect(region(page, "Source")).to_contain_text("score > 79")


@pytest.mark.parametrize(
    ("source", "experiment", "outcome", "condition"),
    [
        ("buggy", {"passes_hidden_test": False}, "Wrong repair", "Buggy twin, full, guided"),
        ("correct", {"side": "buggy", "method": "fix-once"}, "Bug missed", "fix-once baseline"),
        ("buggy", {"side": "correct", "twin_as_reference": True}, "False alarm", "as reference"),
    ],
)
def test_a_run_leads_with_its_outcome(page, shared_studio, source, experiment, outcome, condition):
    add_altered_log(shared_studio.logs, "run.json", f"sweep-{source}.json", experiment)
    page.goto(f"{shared_studio.address}#/runs/run.json")

    first = page.get_by_role("region").first
    expect(first).to_contain_text(re.compile(f"{outcome}.*{condition}"))
    expect(first).to_have_attribute("data-tone", "bad")
    expect(region(page, "Verdict")).to_have_attribute("data-tone", "plain")
    expect(page.get_by_role("main")).not_to_contain_text("preset")


def test_a_count_opens_the_runs_that_it_is_out_of(page, recorded):
    page.goto(recorded.address + SWEEP)
    expect(region(page, "Did guidance help?")).to_contain_text(re.compile(": (yes|no).*fixed it"))
    count = region(page, "Overall").get_by_role("link", name=re.compile(r"^0\D\d")).first
    runs = int(re.match(r"0/(\d+)", count.inner_text())[1])
    arm = count.locator("xpath=ancestor::tr/td[1]").inner_text()
    count.click()

    expect(page.get_by_role("heading", level=1)).to_have_text("Runs of the classic sweep")
    expect(page.locator(".meta")).to_contain_text(arm)
    expect(page.get_by_role("navigation", name="Pages of runs")).to_contain_text(f"{runs} runs")

    page.get_by_role("link", name="Back to the sweep").click()
    region(page, "Runs by outcome").locator("a[href*=missed]").first.click()
    expect(listed_runs(page).first).to_contain_text(re.compile("Bug missed.*buggy twin"))


def test_going_back_finds_the_sweep_as_it_was_left(page, recorded):
    page.goto(recorded.address + SWEEP)
    section = region(page, "In detail").locator("details").last
    section.locator("summary").click()
    count = section.get_by_role("link").last
    count.click()
    expect(listed_runs(page).first).to_be_visible()

    page.go_back()

    expect(count).to_be_in_viewport()


def test_rows_keep_their_labels_in_a_narrow_window(page, recorded):
    page.goto(recorded.address + SWEEP)
    cells = region(page, "Overall").get_by_role("row").last.get_by_role("cell")
    expect(cells.first).to_be_visible()
    assert fits_a_narrow_window(page)

    cells.last.scroll_into_view_if_needed()

    expect(cells.first).to_be_in_viewport(ratio=0.9)


def test_a_log_with_a_bad_value_is_left_out_by_name(page, shared_studio):
    for name, passes in [("good.json", True), ("bad.json", "false")]:
        experiment = {"suite": "spoiled", "passes_hidden_test": passes}
        add_altered_log(shared_studio.logs, name, "sweep-buggy.json", experiment)

    page.goto(f"{shared_studio.address}#/sweep?kind=validation&suite=spoiled")
    expect(page.get_by_role("main")).to_contain_text(re.compile(r"1 run.*Left out.*bad\.json"))
    page.goto(f"{shared_studio.address}#/runs/bad.json")
    expect(page.get_by_role("main")).to_contain_text("passes_hidden_test is 'false'")


def test_a_sweep_of_writing_leads_to_its_false_approval(page, shared_studio, ollama):
    wrong = "return ' '.join(text.split(' ')[::-1])"
    cast.Cast(ollama, writer=[wrong], reference=[wrong])
    flags = ("--task", "reverse_words", "--seeds", "1", "--log-dir", str(shared_studio.logs))
    assert advval("bench", "write", *flags, *with_model(ollama)).returncode == 0

    page.goto(f"{shared_studio.address}#/runs")
    page.get_by_role("link", name="Sweep: tasks").click()
    expect(page.get_by_role("row", name="tokens read")).to_be_visible()
    page.get_by_role("row", name="false approvals").get_by_role("link", name="1 of 1").click()
    expect(listed_runs(page)).to_have_count(1)
    listed_runs(page).get_by_role("link").click()

    expect(page.get_by_role("region").first).to_contain_text("False approval")
    expect(region(page, "Round 1")).to_contain_text(wrong)
