"""The system's Chromium, under Playwright."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

_OFFLINE_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@contextmanager
def open_chromium():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    assert program, "Chromium is not on PATH. On Debian, run: apt-get install chromium"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=_OFFLINE_FLAGS)
