import json
import shutil
import tempfile
from collections import Counter, defaultdict
from os.path import commonprefix
from pathlib import Path
from statistics import median

import click

from adversarial_validator.commands.bench.scoring import passes_hidden_test
from adversarial_validator.commands.bench.suites import load_suite
from adversarial_validator.models import SilentDialog
from adversarial_validator.models.server import open_server
from adversarial_validator.sandbox import Sandbox
from measures.processes import ADVVAL, measure


@click.command()
@click.option("--model", required=True)
@click.option("--host", envvar="OLLAMA_HOST")
def presets(model: str, host: str | None) -> None:
    """`full` against `classic` on the classic suite, with no stored reply; then a cached repeat."""
    runs = defaultdict(list)
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    with open_server(host, SilentDialog()) as server, Sandbox() as sandbox:
        # Preset by preset, and side by side, so that no run finds its prompt in Ollama's cache.
        for preset, side in ((p, s) for p in ("full", "classic") for s in ("buggy", "correct")):
            for case in load_suite("classic").cases:
                if not (source := getattr(case, side)):
                    continue
                flags = ["--model", model, "--host", server.url, "--preset", preset]
                (run, result), repeat = _check(source, case.entry, flags, repeats=preset == "full")
                runs[preset].append((run, result))
                is_flagged, repair = result["verdict"] in ("bug", "fixed"), result["fixed_source"]
                if side == "buggy":
                    counts[preset]["fixed"] += bool(repair) and passes_hidden_test(
                        sandbox, repair, case
                    )
                else:
                    counts[preset]["false alarms"] += is_flagged
                if repeat:
                    made = sum(repeat["model_calls"].values()) - repeat["cached_calls"]
                    counts[preset]["model calls in cached repeats"] += made
                click.echo(
                    f"{preset} {case.id} {side}: {result['verdict']}, {run.seconds:.1f} s", err=True
                )
    for preset, done in runs.items():
        seconds = sum(run.seconds for run, _ in done)
        outside = 1 - sum(result["model_seconds"] for _, result in done) / seconds
        read = sum(result["tokens_read"] for _, result in done)
        click.echo(
            f"{preset}: {len(done)} runs in {seconds:.0f} s, "
            f"median {median(run.seconds for run, _ in done):.1f} s and "
            f"{median(result['tokens_generated'] for _, result in done):.0f} tokens, "
            f"{outside:.1%} outside the model, "
            f"{sum(result['read_again'] for _, result in done) / read:.0%} of tokens read twice, "
            f"peak {max(run.megabytes for run, _ in done):.0f} MB, "
            + ", ".join(f"{name} {count}" for name, count in counts[preset].items())
        )


def _check(source: str, entry: str, flags: list[str], *, repeats: bool):
    """One run with an empty reply cache of its own, and the result of running it again."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "subject.py").write_text(source, encoding="utf-8")
        command = [*ADVVAL, "check", f"subject.py::{entry}", "--json", *flags]
        made = []
        for _ in range(1 + repeats):
            shutil.rmtree(folder / "results", ignore_errors=True)  # Only replies may be reused.
            made.append(measure(command, folder, ADVVAL_CACHE_DIR=name))
        first_log = min(folder.glob("experiment_logs/*.json"), key=lambda log: log.stat().st_mtime)
        read_again = tokens_read_again(json.loads(first_log.read_bytes()))
    results = [json.loads(run.output)["results"][0] | {"read_again": read_again} for run in made]
    return (made[0], results[0]), results[1] if repeats else None


def tokens_read_again(log: dict) -> float:
    """Count the tokens read that an earlier exchange of the run had held, but not the last one."""
    exchanges, again = [""], 0.0
    for event in (event for each in log["rounds"] for event in each["events"]):
        if event["event"] == "model_answered":
            prompt, reply = event["prompt"], event["reply"]
            messages = [message["content"] for message in prompt["messages"]]
            text = "\n".join([*messages, prompt["opening"]])
            shared = [len(commonprefix([text, earlier])) for earlier in exchanges]  # noqa: RUF071
            unread = len(text) - shared[-1]
            again += reply["tokens_read"] * (max(shared) - shared[-1]) / (unread or 1)
            exchanges.append(text + reply["text"].removeprefix(prompt["opening"]))
    return again
