import itertools
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import click
import httpx

from measures.processes import ADVVAL

RECORDED_SWEEP = Path(__file__).parents[2] / "experiment_logs"
REPEATS = 7


@click.command()
@click.option("--logs", default=10_000, help="Copies of the recorded sweep's logs.")
def studio(logs: int) -> None:
    """How long the studio's list of runs takes to open in Chromium."""
    with tempfile.TemporaryDirectory() as name:
        originals = itertools.cycle(sorted(RECORDED_SWEEP.glob("classic-*.json")))
        for number, original in zip(range(logs), originals, strict=False):
            shutil.copy(original, Path(name, f"{number}-{original.name}"))
        flags = ["--no-model", "--no-browser", "--port", "0", "--log-dir", name]
        with subprocess.Popen(
            [*ADVVAL, "studio", *flags],
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        ) as server:
            try:
                assert server.stdout
                _time_the_list(server.stdout.readline().strip(), logs)
                pages = int(Path(f"/proc/{server.pid}/statm").read_text().split()[1])
            finally:
                server.terminate()
    megabytes = pages * os.sysconf("SC_PAGE_SIZE") / 1e6
    click.echo(f"  the server holds {megabytes:.0f} MB; load average {os.getloadavg()[0]:.1f}")


def _time_the_list(address: str, logs: int) -> None:
    from playwright.sync_api import sync_playwright

    began = time.perf_counter()
    if not (chromium := shutil.which("chromium")):
        raise click.ClickException("Chromium is not on PATH. Run: apt-get install chromium")
    logs_url = address.replace("/?", "/api/logs?")
    with sync_playwright() as playwright, httpx.Client(trust_env=False, timeout=60) as client:
        flags = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]
        page = playwright.chromium.launch(executable_path=chromium, args=flags).new_page()
        page.set_default_timeout(600_000)

        def wait_for(words: str) -> None:
            # Playwright's own waits look only every half second.
            while words not in (page.locator("main").text_content() or ""):
                page.wait_for_timeout(5)

        def load() -> None:
            page.reload(wait_until="commit")
            wait_for(f"{logs:,} runs, page 1")

        page.goto(f"{address}#/runs")
        wait_for(f"{logs:,} runs, page 1")
        click.echo(f"{logs:,} logs: first list {time.perf_counter() - began:.1f} s after the start")
        click.echo(f"  warm, loading the whole page: {_spread(load)} (under 1 s)")
        click.echo(f"  warm, the request alone: {_spread(lambda: client.get(logs_url))}")


def _spread(work: Callable[[], object]) -> str:
    seconds = []
    for _ in range(REPEATS):
        start = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
    return f"median {statistics.median(seconds):.2f} s, at most {max(seconds):.2f} s"
