import subprocess
import sys
import tempfile
import time
from pathlib import Path

import click

from adversarial_validator.sandbox import Program, Sandbox

SOURCE = "def sign(n):\n    if n < 0:\n        return -1\n    return 1 if n else 0\n"
ONE_CALL = (
    "import coverage; c = coverage.Coverage(data_file=None, branch=True, config_file=False); "
    "c.start(); import subject; subject.sign(1); c.stop()"
)
CALLS, PROCESSES = 20_000, 20


@click.command()
def sandbox() -> None:
    """Covered calls a second, against one process for each call."""
    program = Program(SOURCE, "sign")
    with Sandbox() as box:
        box.run(program, ["sign(0)"], measure=True)
        start = time.perf_counter()
        outcomes = box.run(program, [f"sign({n - CALLS // 2})" for n in range(CALLS)], measure=True)
        rate = sum(bool(outcome.arcs) for outcome in outcomes) / (time.perf_counter() - start)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "subject.py").write_text(SOURCE)
        start = time.perf_counter()
        for _ in range(PROCESSES):
            subprocess.run([sys.executable, "-c", ONE_CALL], cwd=folder, check=True)
        slow_rate = PROCESSES / (time.perf_counter() - start)
    click.echo(f"sandbox               {rate:8,.0f} covered calls a second")
    click.echo(f"a process for each    {slow_rate:8,.1f}")
    click.echo(f"ratio                 {rate / slow_rate:8,.0f}")
