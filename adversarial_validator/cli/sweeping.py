"""The sweeps of `advval bench`: their flags, the progress bar and the closing tables."""

import sys
import time
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

from adversarial_validator.cli.configuration import configuration_from, workflow_configuration
from adversarial_validator.cli.dialog import TerminalDialog, say
from adversarial_validator.commands.bench.execution import execute
from adversarial_validator.commands.bench.plan import Baseline, Design
from adversarial_validator.commands.bench.report.formats import print_tables
from adversarial_validator.commands.bench.report.rows import read_rows
from adversarial_validator.commands.bench.report.study import Study
from adversarial_validator.commands.bench.report.writing import (
    figures_of,
    print_writing_tables,
    read_writing_rows,
)
from adversarial_validator.commands.bench.suites import load_suite
from adversarial_validator.commands.bench.sweep import Sweep
from adversarial_validator.commands.bench.tasks import writing_task, writing_tasks
from adversarial_validator.commands.bench.writing import (
    WRITING_MODELS,
    execute_writing,
    writing_runs,
)
from adversarial_validator.commands.models import VALIDATOR_MODELS
from adversarial_validator.errors import InputError
from adversarial_validator.extras import MissingExtraError
from adversarial_validator.reports.json_data import document
from adversarial_validator.reports.run_log import read_document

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
    sweep = Sweep(folder, jobs, scheduler, TerminalDialog(assume_yes), _track)
    choices = [configuration.settings for configuration in configurations]
    logs = sweep.complete(choices, VALIDATOR_MODELS, design.runs, execute)
    if as_json:
        _print_json(logs)
        return
    study = Study(read_rows(logs)[0])
    try:
        print_tables(study.description, study.headline_tables)
    except MissingExtraError as error:
        say(f"The sweep is complete, but its table is not shown. {error}")
    say(f"For plots and each function's figures, run: advval bench report {folder}")


def run_write_sweep(
    *,
    seeds: int,
    tasks: Sequence[str],
    limit: int | None,
    rounds: int,
    jobs: int,
    scheduler: str | None,
    as_json: bool,
    assume_yes: bool,
    **flags: Any,
) -> None:
    configuration = workflow_configuration(**flags)
    chosen = (list(dict.fromkeys(map(writing_task, tasks))) or writing_tasks())[:limit]
    sweep = Sweep(configuration.log_folder, jobs, scheduler, TerminalDialog(assume_yes), _track)
    plan = partial(writing_runs, chosen, seeds, rounds)
    logs = sweep.complete([configuration.settings], WRITING_MODELS, plan, execute_writing)
    rows, _ = read_writing_rows(logs)
    if as_json:
        figures = figures_of(rows).items()
        _print_json(logs, summary={name: {**asdict(f), "mean": f.mean} for name, f in figures})
    else:
        print_writing_tables(rows)


def _track(finished: Iterator[str], total: int) -> None:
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
    for done, name in enumerate(finished, 1):
        minutes_left = (time.monotonic() - start) / done * (total - done) / 60
        say(f"[{done}/{total}] {name}, {minutes_left:.1f} min left")


def _print_json(logs: Sequence[Path], **more: object) -> None:
    results = [{**read_document(log), "log": str(log)} for log in logs]
    for result in results:
        del result["rounds"]
    sys.stdout.buffer.write(document(results=results, **more))
