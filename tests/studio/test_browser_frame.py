"""What every page shares: the theme, the token and the link to the studio."""

import pytest
from playwright.sync_api import expect

from tests.cli.running import RIGHT
from tests.studio.browsing import (
    press,
)
from tests.studio.serving import wait_until

pytestmark = pytest.mark.browser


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
