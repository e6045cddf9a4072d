"""`advval gate`. Every push runs it, so it imports no model or validator."""

import os
import sys
from pathlib import Path

import click

from adversarial_validator.cli.dialog import say
from adversarial_validator.commands.gate import hook
from adversarial_validator.commands.gate.folder import FORMAT
from adversarial_validator.commands.gate.gate import GateOutcome, judge_checkout, judge_push
from adversarial_validator.commands.gate.outputs import remember_printed
from adversarial_validator.commands.gate.store import Store
from adversarial_validator.commands.gate.wording import described, finding_line
from adversarial_validator.project.git.repository import Repository
from adversarial_validator.reports.json_data import fields_of, to_json
from adversarial_validator.reports.text import printable

_REFUSED = 1
_EXIT_CODES = {GateOutcome.CLEARED: 0, GateOutcome.REFUSED: _REFUSED, GateOutcome.NO_CHANGE: 2}


@click.group(invoke_without_command=True, subcommand_metavar="[COMMAND]")
@click.option("--staged", is_flag=True, help="Judge the index, not the working tree.")
@click.option("--base", metavar="REF", help="Require reviews of everything since HEAD left REF.")
@click.option("--json", "as_json", is_flag=True, help="Print the decision as JSON.")
@click.pass_context
def gate(context: click.Context, /, staged: bool, base: str | None, as_json: bool) -> None:
    """Exit with 0 only if a review has cleared exactly this content."""
    if context.invoked_subcommand:
        if staged or as_json or base is not None:
            raise click.UsageError(f"Give no flags before {context.invoked_subcommand}.")
        return
    repository = Repository.around(Path.cwd())
    decision = judge_checkout(repository, staged=staged, base=base)
    if as_json:
        _print(repository, to_json({"format": FORMAT, **fields_of(decision)}))
    else:
        _print(repository, described(decision))
    context.exit(_EXIT_CODES[decision.outcome])


@gate.command()
@click.argument("finding", metavar="ID")
@click.option("--reason", required=True, metavar="TEXT", help="Why the finding is false.")
def waive(finding: str, reason: str) -> None:
    """Let one false finding pass, and record why."""
    repository = Repository.around(Path.cwd())
    waived = Store(repository).waive(finding, reason)
    _print(repository, f"Waived {printable(finding_line(waived))}\n")


@gate.command()
@click.pass_context
def install(context: click.Context) -> None:
    """Add a pre-push hook that refuses what no review has cleared."""
    repository = Repository.around(Path.cwd())
    done = hook.install(repository)
    if done.obstacle:
        lines = [
            f"{done.hook} is unchanged: {done.obstacle}.",
            "Add this line to your executable pre-push shell script, right after its #! line:",
            hook.LINE,
        ]
    else:
        lines = [f"{done.hook} now runs the gate before each push."]
        if done.other:
            lines.append(f"The hook that was there still runs, as {done.other}.")
    _print(repository, "".join(f"{printable(line)}\n" for line in lines))
    context.exit(_REFUSED if done.obstacle else 0)


@gate.command("pre-push")
@click.argument("remote")
@click.argument("url")
@click.pass_context
def pre_push(context: click.Context, /, remote: str, url: str) -> None:
    """Judge the commits that git is about to push. The hook runs this."""
    lines = os.fsdecode(sys.stdin.buffer.read()).split("\n")
    decisions = judge_push(Repository.around(Path.cwd()), remote, url, lines)
    for ref, decision in decisions:
        say(*f"advval gate: {described(decision, ref)}".splitlines())
    is_refused = any(decision.outcome is GateOutcome.REFUSED for _, decision in decisions)
    context.exit(_REFUSED if is_refused else 0)


def _print(repository: Repository, output: str | bytes) -> None:
    """Print `output`, and remember it so that saving it in the tree does not void the review."""
    click.echo(output, nl=False)
    remember_printed(repository, output.encode() if isinstance(output, str) else output)
