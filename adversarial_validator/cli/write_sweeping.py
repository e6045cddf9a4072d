"""Running the sweep of `advval bench write`."""

import sys
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import asdict, replace
from functools import partial
from typing import Any

from adversarial_validator.cli.dialog import TerminalDialog
from adversarial_validator.cli.sweeping import complete, results_of
from adversarial_validator.cli.workflow_options import workflow_configuration
from adversarial_validator.commands.write import WRITING_ROLES
from adversarial_validator.experiments.plan import code_hash
from adversarial_validator.experiments.report.writing import (
    figures_of,
    print_writing_tables,
    read_writing_rows,
)
from adversarial_validator.experiments.tasks import writing_task, writing_tasks
from adversarial_validator.experiments.writing import (
    WritingRun,
    execute_writing,
    lineup_digests,
)
from adversarial_validator.models import open_lineup
from adversarial_validator.models.server import open_server
from adversarial_validator.reports.json_data import FORMAT, to_json
from adversarial_validator.workers import open_workers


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
    settings, folder = configuration.settings, configuration.log_folder
    chosen = (list(dict.fromkeys(map(writing_task, tasks))) or writing_tasks())[:limit]
    with ExitStack() as stack:
        host = None
        if not scheduler:
            dialog = TerminalDialog(assume_yes)
            server = stack.enter_context(open_server(settings.host, dialog))
            host, settings = server.url, server.with_threads(settings)
            stack.enter_context(open_lineup(replace(settings, host=host), WRITING_ROLES, dialog))
        workers = stack.enter_context(open_workers(jobs, scheduler))
        [(_, digests)] = workers.each(partial(lineup_digests, host=host), [settings])
        runs = [
            WritingRun(task, replace(settings, seed=seed), rounds, digests, code_hash())
            for seed in range(settings.seed, settings.seed + seeds)
            for task in chosen
        ]
        complete(runs, folder, workers, partial(execute_writing, host=host))
    logs = [folder / run.file_name for run in runs]
    rows = read_writing_rows(logs)
    if not as_json:
        print_writing_tables(rows)
        return
    summary = {
        name: {**asdict(figure), "mean": figure.mean} for name, figure in figures_of(rows).items()
    }
    document = {"format": FORMAT, "results": results_of(logs), "summary": summary}
    sys.stdout.buffer.write(to_json(document))
