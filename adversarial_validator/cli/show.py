"""`advval show`."""

from pathlib import Path

import click

from adversarial_validator.cli import options


@click.command()
@click.argument("log", type=options.PATH)
@click.option("--prompts", is_flag=True, help="Also print each prompt and reply.")
def show(log: Path, prompts: bool) -> None:
    """Print the run that LOG recorded."""
    from adversarial_validator.records import Result
    from adversarial_validator.reports.run_log import read_log
    from adversarial_validator.reports.steps import replay
    from adversarial_validator.reports.terminal import TerminalReport
    from adversarial_validator.reports.workflow_terminal import print_workflow

    run = read_log(log)
    for line in replay(run, with_prompts=prompts):
        click.echo(line)
    if isinstance(run.result, Result):
        TerminalReport().result(run.result)
    elif run.result:
        print_workflow(run.result)
