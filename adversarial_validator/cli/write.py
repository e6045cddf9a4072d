"""`advval write`."""

import sys
from pathlib import Path
from typing import Any

import click

from adversarial_validator.cli import options
from adversarial_validator.cli.configuration import workflow_configuration
from adversarial_validator.errors import InputError


@click.command(short_help="Write a function and its tests from a description.")
@click.argument("description", required=False)
@click.option("--task", metavar="ID", help="Take the description from the bank of tasks.")
@click.option("--list", "lists", is_flag=True, help="Show the tasks.")
@options.group(options.examples, options.out_folder, options.writing)
@click.pass_context
def write(
    context: click.Context,
    /,
    description: str | None,
    task: str | None,
    lists: bool,
    examples: tuple[str, ...],
    reference: str | None,
    out: Path | None,
    rounds: int,
    as_json: bool,
    assume_yes: bool,
    **flags: Any,
) -> None:
    """Write the function that DESCRIPTION asks for, attack it, and revise it.

    A signature and a few examples in the description help most. Give - to read it from standard
    input. Each model flag takes a list, with commas, and moves on when a model is missing or fails.

    Exit codes: 0 approved, 1 unapproved, 2 bad input, 3 the environment failed, 130 interrupted.
    """
    if lists:
        _list_tasks(as_json)
        return
    from adversarial_validator.cli.session import TerminalSession
    from adversarial_validator.commands.check.single import named_function
    from adversarial_validator.commands.files import OutFolder
    from adversarial_validator.commands.write import WRITING_ROLES, WriteRequest, run_writing
    from adversarial_validator.records.workflows import RunKind
    from adversarial_validator.records.writing import Approval

    with TerminalSession(as_json=as_json, assume_yes=assume_yes) as session:
        configuration = workflow_configuration(**flags)
        trusted = named_function(reference) if reference else None
        request = WriteRequest(_description(description, task), examples, trusted, rounds)
        label, deliver = request.name or "a function", OutFolder(session, out).save_written
        running = session.workflow(RunKind.WRITE, label, configuration, WRITING_ROLES, deliver)
        with running as (model_lists, listeners):
            result = run_writing(request, configuration.settings, model_lists, listeners)
    context.exit(0 if result.verdict is Approval.APPROVED else 1)


def _list_tasks(as_json: bool) -> None:
    from adversarial_validator.commands.bench.tasks import writing_tasks
    from adversarial_validator.reports.json_data import document

    tasks = writing_tasks()
    if as_json:
        listed = [{"id": t.id, "tier": t.tier, "description": t.description} for t in tasks]
        click.echo(document(tasks=listed), nl=False)
        return
    width = max(len(task.id) for task in tasks)
    for task in tasks:
        click.echo(f"{task.id:<{width}}  tier {task.tier}  {task.summary}")


def _description(given: str | None, task: str | None) -> str:
    if task is not None:
        from adversarial_validator.commands.bench.tasks import writing_task

        if given is not None:
            raise InputError("There is both a description and a --task. Give one of them.")
        return writing_task(task).description
    if given == "-" and sys.stdin:
        from adversarial_validator.source.files import decode_prose

        return decode_prose(sys.stdin.buffer.read())
    return given or ""
