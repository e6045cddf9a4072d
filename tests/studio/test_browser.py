"""The page in Chromium, as a person uses it. Run with `pytest -m browser`."""

import re
import shutil
import subprocess
from textwrap import indent

import pytest
from playwright.sync_api import expect

from adversarial_validator.events import AgentStarted, RoundStarted, RunFinished
from adversarial_validator.records import Result, Role, StopReason, Verdict
from adversarial_validator.reports.run_log import RunLog
from adversarial_validator.settings import Settings
from adversarial_validator.studio.library import PAGE_SIZE
from tests.cli.questioning import CART
from tests.cli.running import BUGGY, RIGHT, UNDOCUMENTED, pytest_exit_code
from tests.scripted_ollama import Lines, Refusal, Stall, token
from tests.studio.chromium import open_chromium
from tests.studio.logs import RECORDED_SWEEP, add_sweep, fill_with_logs
from tests.studio.serving import PATIENCE, SHARE, have_ended, wait_until
from tests.workflows import cast

pytestmark = pytest.mark.browser
expect.set_options(timeout=PATIENCE * 1000)

MARKUP = "<script>alert(1)</script><img src=x onerror=alert(2)>"
HOSTILE = f'''def tag(n: int) -> str:
    """{MARKUP} \u202e

    >>> tag(1)
    '<b>1</b>'
    """
    return "{MARKUP}"
'''


@pytest.fixture(scope="module")
def chromium():
    with open_chromium() as browser:
        yield browser


@pytest.fixture
def page(chromium):
    """Any script error, dialog, breach of the policy or request to elsewhere fails the test."""
    faults = []
    with chromium.new_context() as context:
        context.set_default_timeout(PATIENCE * 1000)
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("dialog", lambda dialog: faults.append(dialog.message) or dialog.dismiss())
        page.on(
            "console", lambda line: "Content Security" in line.text and faults.append(line.text)
        )
        page.on("request", lambda each: "//127.0.0.1:" in each.url or faults.append(each.url))
        yield page
    assert not faults


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def region(page, name):
    return page.get_by_role("region", name=name, exact=True)


def validate(page, studio, code, model="No model"):
    page.goto(studio.address)
    page.get_by_label("Python code").fill(code)
    page.get_by_label("Model").select_option(label=model)
    page.get_by_label("Python code").press("Control+Enter")


def download(page, name, folder):
    with page.expect_download() as started:
        press(page, f"Download {name}")
    started.value.save_as(folder / started.value.suggested_filename)


def fits_a_narrow_window(page):
    page.set_viewport_size({"width": 380, "height": 700})
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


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
    subprocess.run(["git", "apply", "parking_fee.patch"], cwd=tmp_path, check=True)
    assert pytest_exit_code(tmp_path / "test_parking_fee.py") == 0


def test_errors_and_the_patch_are_of_the_text_in_the_box(page, shared_studio, tmp_path):
    pasted = f"Try this:\n\n```python\n{indent(BUGGY, '  ')}```\nDoes it work?"
    validate(page, shared_studio, pasted.replace("2 * (", "2 * * ("))
    expect(page.locator("form").get_by_role("alert")).to_contain_text("line 12")

    page.get_by_label("Python code").fill(pasted)
    press(page, "Validate")
    download(page, "perimeter.patch", tmp_path)
    (tmp_path / "perimeter.py").write_text(pasted)
    subprocess.run(["git", "apply", "perimeter.patch"], cwd=tmp_path, check=True)

    assert (tmp_path / "perimeter.py").read_text() == pasted.replace("h - h", "h + h")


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


def test_a_question_outlasts_a_reload_and_takes_one_click(page, shared_studio):
    validate(page, shared_studio, SHARE)
    expect(region(page, "Question")).to_be_focused()
    page.reload()
    page.get_by_label("Or another result").fill("zero")
    press(page, "Answer")
    expect(region(page, "Question")).to_contain_text("Write the value as in Python")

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


def test_code_and_replies_are_only_ever_text(page, studio, ollama):
    ollama.respond = lambda _: MARKUP
    validate(page, studio, HOSTILE, "scripted")

    expect(region(page, "Findings")).to_contain_text(MARKUP)
    expect(region(page, "Source")).to_contain_text(f"{MARKUP} \\u202e")
    region(page, "Adversary").get_by_role("button").first.click()
    expect(page.get_by_role("dialog").locator(".reply")).to_contain_text(MARKUP)
    assert page.locator("main script, main img").count() == 0
    assert "\u202e" not in page.content()


def test_the_form_explains_bad_code_and_asks_which_function(page, shared_studio):
    validate(page, shared_studio, "def broken(:")
    expect(page.locator("form").get_by_role("alert")).to_contain_text("line 1")

    page.get_by_label("Python code").fill(f"{UNDOCUMENTED}\n{BUGGY}")
    press(page, "Validate")
    page.get_by_label("Function").select_option("perimeter")
    press(page, "Validate")

    expect(region(page, "Findings")).to_contain_text("perimeter(")


def test_a_failing_model_leads_to_a_run_with_none(page, studio, ollama):
    ollama.respond = lambda _: Refusal(400, "out of order")
    validate(page, studio, RIGHT, "scripted")
    press(page, "Run with no model")
    expect(region(page, "Verdict")).to_contain_text("Passed")

    ollama.models.clear()
    page.get_by_role("link", name="Validate").click()
    expect(page.get_by_text("ollama pull scripted")).to_be_visible()
    expect(page.get_by_label("Model").locator("option")).to_have_text(["No model"])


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


def test_runs_lists_new_logs_and_opens_each_kind(page, studio):
    page.goto(f"{studio.address}#/runs")
    expect(page.get_by_text("No runs yet")).to_be_visible()
    fill_with_logs(studio.logs)
    rows = region(page, "Logs").get_by_role("listitem")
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
    page.get_by_role("slider").fill("6")
    page.get_by_role("slider").press("ArrowRight")
    expect(region(page, "This step")).to_contain_text("Write the Python function")
    press(page, "End")
    expect(region(page, "Source")).to_contain_text("score >= 80")


def test_a_count_leads_to_its_runs_with_their_true_outcome(page, studio):
    shutil.copytree(RECORDED_SWEEP, studio.logs, dirs_exist_ok=True)
    page.goto(f"{studio.address}#/sweep?kind=validation&suite=classic")
    expect(region(page, "Did guidance help?")).to_contain_text("found the bug with guidance")
    alarms = region(page, "Overall").locator("a[href*='alarm']").first
    count = int(alarms.inner_text().partition("/")[0])
    alarms.click()
    rows = region(page, "Logs").get_by_role("listitem")
    expect(rows).to_have_count(count)
    expect(rows.first).to_contain_text(re.compile("(False alarm|Broke right code).*correct twin"))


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


def test_the_theme_follows_the_system_until_it_is_switched(page, shared_studio):
    page.emulate_media(color_scheme="dark")
    page.goto(shared_studio.address)
    root = page.locator("html")
    expect(root).to_have_css("background-color", "rgb(13, 15, 20)")

    press(page, "Switch between light and dark")
    page.reload()

    expect(root).to_have_css("background-color", "rgb(246, 247, 249)")


def test_a_page_with_no_token_or_from_another_origin_is_refused(page, studio, ollama):
    assert page.goto(studio.origin).status == 403
    expect(page.get_by_text("Open the address that")).to_be_visible()

    page.goto(f"{ollama.host}/api/version")  # Any other site.
    body = {"kind": "validation", "code": RIGHT, "use_model": False}
    send = """([url, body]) =>
        fetch(url, { method: "POST", mode: "no-cors", body: JSON.stringify(body) })
            .catch(() => {})"""
    page.evaluate(send, [f"{studio.origin}/api/runs?token={studio.token}", body])

    assert studio.get("runs").json() == {"runs": []}
    assert not studio.saved_logs()


def test_the_page_says_when_the_studio_has_stopped(page, studio):
    page.goto(f"{studio.address}#/validate/forgotten")
    expect(page.get_by_text("no longer holds this run")).to_be_visible()

    studio.process.terminate()
    wait_until(studio.process.poll)

    expect(page.get_by_role("alert")).to_contain_text("The studio has stopped")
