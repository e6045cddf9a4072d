"""Using the page in Chromium as a person does. Run these tests with `pytest -m browser`."""

import subprocess

from playwright.sync_api import expect

from tests.studio.serving import PATIENCE

expect.set_options(timeout=PATIENCE * 1000)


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


def form_error(page):
    return page.locator("form").get_by_role("alert")


def listed_runs(page):
    return region(page, "Logs").get_by_role("listitem")


def git_apply(patch, folder):
    subprocess.run(["git", "apply", patch], cwd=folder, check=True)
