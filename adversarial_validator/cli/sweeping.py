"""Running a sweep for `advval bench`: the plan, the progress bar and the closing table."""

import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

from adversarial_validator.cli.configuration import configuration_from
from adversarial_validator.cli.dialog import TerminalDialog, say
from adversarial_validator.errors import InputError
from adversarial_validator.experiments.execution import execute, model_digests
from adversarial_validator.experiments.plan import Baseline, Design
from adversarial_validator.experiments.report.formats import print_tables
from adversarial_validator.experiments.report.rows import read_rows
from adversarial_validator.experiments.report.study import Study
from adversarial_validator.experiments.suites import load_suite
from adversarial_validator.experiments.sweep import Run, sweep, unfinished
from adversarial_validator.extras import MissingExtraError
from adversarial_validator.models import open_models
from adversarial_validator.models.server import Server, open_server
from adversarial_validator.reports.json_data import FORMAT, to_json
from adversarial_validator.reports.run_log import read_document
from adversarial_validator.reports.text import counted
from adversarial_validator.settings import Settings
from adversarial_validator.workers import Workers, open_workers

_SPEED_WINDOW_SECONDS = 3_600


def run_sweep(
    *,
    suite: str,
    seeds: int,
    twin_seeds: int | None,
    limit: int | None,
    presets: Sequence[str],
    models: Sequence[str],
    baselines: bool,
    twin_as_reference: bool,
    guided: bool | None,
    jobs: int,
    scheduler: str | None,
    as_json: bool,
    assume_yes: bool,
    **flags: Any,
) -> None:
    names: list[str | None] = [*models] or [None]
    configurations = [configuration_from(model=name, **flags) for name in names]
    folder, first = configurations[0].log_folder, configurations[0].settings
    if baselines and not first.use_model:
        raise InputError("The baselines need a model. Drop --no-model or --baselines.")
    cases = load_suite(suite)
    design = Design(
        replace(cases, cases=cases.cases[:limit]),
        [*dict.fromkeys(presets or [first.preset]), *(Baseline if baselines else ())],
        (True, False) if guided is None else (guided,),
        seeds,
        seeds if twin_seeds is None else twin_seeds,
        twin_as_reference,
    )
    if not list(design.runs(first, ())):
        raise InputError("These flags leave nothing to run. Check --limit and --twin-seeds.")
    with ExitStack() as stack:
        host, choices = None, [c.settings for c in configurations]
        if first.use_model and not scheduler:
            server = _prepare_models(stack, choices, assume_yes)
            host, choices = server.url, [*map(server.with_threads, choices)]
        workers = stack.enter_context(open_workers(jobs, scheduler))
        digests = workers.each(partial(model_digests, host=host), choices)
        known = dict(digests)
        planned = (run for choice in choices for run in design.runs(choice, known[choice]))
        runs = list({run.identity: run for run in planned}.values())
        complete(runs, folder, workers, partial(execute, host=host))
    _summarise([folder / run.file_name for run in runs], folder, as_json)


def complete(
    runs: Sequence[Run], folder: Path, workers: Workers, make: Callable[[Run], bytes]
) -> None:
    """Make the runs that have no log yet, showing the progress."""
    waiting = unfinished(runs, folder)
    say(f"{counted(len(runs), 'run')}, {len(waiting):,} still to make. Logs go to {folder}.")
    _follow(sweep(waiting, folder, workers, make), len(waiting))


def results_of(logs: Sequence[Path]) -> list[dict[str, Any]]:
    """Each log without its events, for `--json`."""
    results = [{**read_document(log), "log": str(log)} for log in logs]
    for result in results:
        del result["rounds"]
    return results


def _prepare_models(stack: ExitStack, choices: Sequence[Settings], assume_yes: bool) -> Server:
    """One server for the whole sweep, with every model present."""
    dialog = TerminalDialog(assume_yes)
    server = stack.enter_context(open_server(choices[0].host, dialog))
    for settings in choices:
        stack.enter_context(open_models(replace(settings, host=server.url), dialog))
    return server


def _follow(finished: Iterator[Run], total: int) -> None:
    console = Console(stderr=True)
    if console.is_terminal:
        columns = (BarColumn(), MofNCompleteColumn(), TimeRemainingColumn(), "left")
        with Progress(
            *columns, console=console, speed_estimate_period=_SPEED_WINDOW_SECONDS
        ) as bar:
            for _ in bar.track(finished, total):
                pass
        return
    start = time.monotonic()
    for done, run in enumerate(finished, 1):
        minutes_left = (time.monotonic() - start) / done * (total - done) / 60
        say(f"[{done}/{total}] {run.file_name}, {minutes_left:.1f} min left")


def _summarise(logs: list[Path], folder: Path, as_json: bool) -> None:
    if as_json:
        sys.stdout.buffer.write(to_json({"format": FORMAT, "results": results_of(logs)}))
        return
    study = Study(read_rows(logs)[0])
    try:
        print_tables(study.description, study.headline_tables)
    except MissingExtraError as error:
        say(f"The sweep is complete, but its table is not shown. {error}")
    say(f"For plots and each function's figures, run: advval bench report {folder}")
