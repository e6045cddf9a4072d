"""`advval improve`."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from adversarial_validator.cli import options
from adversarial_validator.cli.configuration import workflow_configuration
from adversarial_validator.errors import InputError
from adversarial_validator.records import Role
from adversarial_validator.settings import IMPROVING_ITERATIONS

if TYPE_CHECKING:
    from adversarial_validator.commands.improve import Goal
    from adversarial_validator.source.targets import Target


@click.command(short_help="Make a function faster, or better by your own metric.")
@click.argument("spec", metavar="[FILE.py::NAME]", required=False)
@click.option("--task", metavar="NAME", help="Improve one of the tasks that come with advval.")
@click.option("--list", "lists", is_flag=True, help="Show the tasks.")
@options.count("--iterations", default=IMPROVING_ITERATIONS, help="How many proposals to try.")
@click.option(
    "--metric", metavar="FILE::NAME", help="Takes the function, and scores it. [default: speed]"
)
@click.option("--held-out", metavar="FILE::NAME", help="A second metric, run only at the end.")
@click.option("--lower-is-better", is_flag=True, help="Minimise --metric.")
@click.option(
    "--workload",
    "workloads",
    metavar="'f(range(9999))'",
    multiple=True,
    help="A call to time. Repeatable. [default: grown from the types]",
)
@click.option("--advise", is_flag=True, help="Pass the Reviewer's latest suggestion to the Worker.")
@options.out_folder
@options.workflow(Role.WORKER, Role.REVIEWER, Role.JUDGE)
def improve(
    spec: str | None,
    task: str | None,
    lists: bool,
    iterations: int,
    advise: bool,
    out: Path | None,
    as_json: bool,
    assume_yes: bool,
    **flags: Any,
) -> None:
    """Have a model propose changes to a function, and keep those that measure better.

    Your file is never changed: the result is a patch and a plot. Each model flag takes a list,
    with commas, and moves on when a model is missing or fails.

    Exit codes: 0 the run ended, 2 bad input, 3 the environment failed, 130 interrupted.
    """
    if lists:
        _list_tasks(as_json)
        return
    from adversarial_validator.cli.session import TerminalSession
    from adversarial_validator.commands.files import OutFolder
    from adversarial_validator.commands.improve import improving_roles, run_improvement
    from adversarial_validator.records.workflows import RunKind
    from adversarial_validator.source.interpreter import prepare_to_parse

    aim = {name: flags.pop(name) for name in ("metric", "held_out", "lower_is_better", "workloads")}
    with TerminalSession(as_json=as_json, assume_yes=assume_yes) as session:
        configuration = workflow_configuration(**flags)
        prepare_to_parse(spec or "", configuration.settings.python)
        target, goal = _own(spec, **aim) if task is None else _bundled(task, spec, *aim.values())
        deliver = partial(OutFolder(session, out).save_improved, target)
        roles = improving_roles(goal)
        running = session.workflow(RunKind.IMPROVE, target.label, configuration, roles, deliver)
        with running as (model_lists, listeners):
            run_improvement(
                target,
                goal,
                configuration.settings,
                model_lists,
                listeners,
                iterations=iterations,
                advise=advise,
                keep=deliver,
            )


def _list_tasks(as_json: bool) -> None:
    from adversarial_validator.commands.bench.tasks import improving_tasks
    from adversarial_validator.reports.json_data import document

    tasks = improving_tasks()
    if as_json:
        listed = [{"id": name, "description": summary} for name, summary in tasks.items()]
        click.echo(document(tasks=listed), nl=False)
        return
    for name, summary in tasks.items():
        click.echo(f"{name:<{max(map(len, tasks))}}  {summary}")


def _bundled(task: str, *own_choices: object) -> tuple["Target", "Goal"]:
    from adversarial_validator.commands.bench.tasks import improving_task

    if any(own_choices):
        raise InputError("A --task has its own function and metric. Drop --task, or drop those.")
    return improving_task(task)


def _own(
    spec: str | None,
    metric: str | None,
    held_out: str | None,
    lower_is_better: bool,
    workloads: tuple[str, ...],
) -> tuple["Target", "Goal"]:
    from adversarial_validator.commands.check.single import named_function
    from adversarial_validator.commands.improve import Scored, Speed

    if not spec:
        raise InputError("There is nothing to improve. Give file.py::name, or --task NAME.")
    if metric is None or metric == "speed":
        if held_out or lower_is_better:
            raise InputError("--held-out and --lower-is-better need a --metric. Give one.")
        return named_function(spec), Speed(workloads)
    if workloads:
        raise InputError("A --workload is for speed, which --metric replaces. Drop one of them.")
    second = named_function(held_out) if held_out else None
    return named_function(spec), Scored(named_function(metric), second, lower_is_better)
