"""The list of logs, and their replays."""

import re
import shutil

import pytest
from playwright.sync_api import expect

from adversarial_validator.events import AgentStarted, RoundStarted, RunFinished
from adversarial_validator.records import Result, Role, StopReason, Verdict
from adversarial_validator.reports.run_log import RunLog
from adversarial_validator.settings import Settings
from adversarial_validator.studio.library import PAGE_SIZE
from tests.studio.browsing import (
    fits_a_narrow_window,
    listed_runs,
    press,
    region,
)
from tests.studio.logs import (
    RECORDED_SWEEP,
    RELEASED_LOGS,
    TESTS,
    add_large_review,
    fill_with_logs,
)

pytestmark = pytest.mark.browser


def test_an_open_log_shows_each_round_as_it_is_saved(page, studio):
    studio.logs.mkdir(exist_ok=True)
    log = RunLog(studio.logs, Settings(), "slow.py::unfinished")
    for event in (RoundStarted(0), AgentStarted(Role.GENERATOR, "reading"), RoundStarted(1)):
        log(event)
    page.goto(f"{studio.address}#/runs")
    region(page, "Logs").get_by_role("link").click()
    expect(page.get_by_text("This log is partial")).to_be_visible()

    log(AgentStarted(Role.ADVERSARY, "searching for a failing input"))
    log(RoundStarted(2))
    expect(region(page, "Adversary")).to_contain_text("Searching for a failing input")

    log(RunFinished(Result("slow.py::unfinished", Verdict.PASSED, "It held.", StopReason.PASSED)))
    expect(region(page, "Verdict")).to_contain_text("It held.")
    expect(page.get_by_text("This log is partial")).to_be_hidden()


def test_runs_lists_new_logs_and_opens_each_kind(page, studio):
    page.goto(f"{studio.address}#/runs")
    expect(page.get_by_text("No runs yet")).to_be_visible()
    fill_with_logs(studio.logs)
    rows = listed_runs(page)
    expect(rows).to_have_count(6)

    for search, place, words in [
        ("review", region(page, "What blocks the push"), "shop/prices.py:14"),
        ("improve.json", page.get_by_role("img", name="by step"), "The original."),
        ("write", region(page, "Round 1"), "Edge cases"),
        ("partial", page.get_by_role("main"), "This log is partial"),
        ("damaged", page.get_by_role("main"), "is damaged"),
    ]:
        page.get_by_role("searchbox").fill(search)
        expect(page).to_have_url(re.compile(f"name={search}"))
        expect(rows).to_have_count(1)
        rows.get_by_role("link").click()
        expect(place).to_contain_text(words)
        assert fits_a_narrow_window(page), search
        page.get_by_role("link", name="Back to Runs").click()


def test_filters_and_the_readers_place_outlast_a_visit_to_a_run(page, studio):
    shutil.copytree(RECORDED_SWEEP, studio.logs, dirs_exist_ok=True)
    page.goto(f"{studio.address}#/runs")
    page.get_by_label("Outcome").select_option("fixed")
    expect(page).to_have_url(re.compile("outcome=fixed"))
    links = region(page, "Logs").get_by_role("link")
    expect(links.filter(has_text="Rightly fixed")).to_have_count(PAGE_SIZE)
    links.last.click()
    page.get_by_role("link", name="Back to Runs").click()
    expect(page.get_by_label("Outcome")).to_have_value("fixed")
    expect(links.last).to_be_focused()
    expect(links.last).to_be_in_viewport()


@pytest.mark.parametrize(
    ("log", "name", "words"),
    [
        (RELEASED_LOGS / "write.json", "Round 1", "return 2 * n"),
        (RELEASED_LOGS / "improve.json", "Steps", "from 1 to 7"),
        (RELEASED_LOGS / "review.json", "What blocks the push", "shapes.py:7"),
        (TESTS / "workflows" / "write_log.json", "Round 1", "It counts digits."),
        (TESTS / "workflows" / "improve_log.json", "Steps", "Wrong on unique([1, 0])"),
    ],
    ids=lambda value: getattr(value, "stem", ""),
)
def test_a_stored_log_opens_and_replays_to_its_end(page, shared_studio, log, name, words):
    shared_studio.logs.mkdir(exist_ok=True)
    shutil.copy(log, shared_studio.logs)
    page.goto(f"{shared_studio.address}#/runs/{log.name}")

    expect(region(page, name)).to_contain_text(words)
    expect(region(page, "Verdict")).to_contain_text("Tokens written")
    expect(region(page, "Verdict")).not_to_contain_text("Tokens read")  # These logs lack them.
    press(page, "First step")
    steps = int(page.get_by_role("slider").get_attribute("max"))
    step_on = "(button, steps) => { while (steps--) button.click() }"
    page.get_by_role("button", name="Next step").evaluate(step_on, steps)
    expect(page.locator(".place")).to_have_text("End")
    assert not re.search(r"undefined|NaN|\[object", page.get_by_role("main").inner_text())
    assert fits_a_narrow_window(page)


def test_the_review_of_a_large_change_shows_every_finding(page, shared_studio):
    add_large_review(shared_studio.logs / "large.json", files=120)
    page.goto(f"{shared_studio.address}#/runs/large.json")

    expect(region(page, "Findings by file").get_by_role("article")).to_have_count(240)
    expect(region(page, "What blocks the push")).to_contain_text("module_119.py:14")
    assert fits_a_narrow_window(page)
