import json
import tempfile
from pathlib import Path

import click

from measures.processes import ADVVAL, measure

LOGS = 10_000


@click.command()
@click.option("--seeds", default=1)
def scale(seeds: int) -> None:
    """A model-free sweep on one worker and on two; then a report over 10,000 copies of its logs."""
    sweep = [*ADVVAL, "bench", "--suite", "everyday", "--no-model", "--twin-as-reference"]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        one, two = (
            measure([*sweep, "--seeds", str(seeds), "--jobs", jobs, "--log-dir", jobs], folder)
            for jobs in ("1", "2")
        )
        logs = [json.loads(path.read_bytes()) for path in (folder / "2").glob("*.json")]
        click.echo(
            f"{len(logs)} runs: one worker {one.seconds:.1f} s, two {two.seconds:.1f} s, "
            f"{one.seconds / two.seconds:.2f} times as fast"
        )
        (folder / "many").mkdir()
        for number in range(LOGS):
            log = logs[number % len(logs)]
            log["seed"], log["experiment"]["identity"] = number // len(logs), str(number)
            (folder / "many" / f"{number}.json").write_text(json.dumps(log, indent=2))
        report = measure([*ADVVAL, "bench", "report", "many"], folder)
        runs = report.output.partition(".")[0]
        click.echo(f"{runs} reported in {report.seconds:.1f} s, {report.megabytes:.0f} MB")
