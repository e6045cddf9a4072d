"""The flags that several commands share. Each is None unless it was given."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias

import click
from click.core import ParameterSource
from click.shell_completion import CompletionItem

from adversarial_validator import settings
from adversarial_validator.cli.configuration import DEFAULT_LOG_FOLDER
from adversarial_validator.records import VALIDATOR_ROLES, Role
from adversarial_validator.settings import Preset, Settings

Option: TypeAlias = Callable[[Any], Any]
PATH = click.Path(path_type=Path, readable=False)


def group(*options: Option) -> Option:
    """Return one decorator that adds all of `options`, in this order."""

    def decorate(command: Any) -> Any:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def complete_file(_context: click.Context, _option: object, start: str) -> list[CompletionItem]:
    return [CompletionItem(start, type="file")]


def _complete_folder(_context: click.Context, _option: object, start: str) -> list[CompletionItem]:
    return [CompletionItem(start, type="dir")]


def _variables_in(
    _context: click.Context, _option: object, pairs: tuple[str, ...]
) -> dict[str, str] | None:
    if not all("=" in pair for pair in pairs):
        raise click.BadParameter('Write NAME=VALUE. To pass on your own, write NAME="$NAME".')
    return dict(pair.split("=", 1) for pair in pairs) or None


def switch_off(flag: str, field: str, help: str) -> Option:
    """Return a flag that sets `field` to False. With no `help`, the flag is hidden."""
    return click.option(
        flag,
        field,
        is_flag=True,
        callback=lambda _context, _option, is_given: False if is_given else None,
        help=help,
        hidden=not help,
    )


def count(*names: str, help: str, default: int | None = None, shown: bool = True) -> Option:
    whole = click.IntRange(min=1)
    return click.option(
        *names, type=whole, metavar="N", default=default, show_default=shown, help=help
    )


def path(flag: str, metavar: str, help: str) -> Option:
    return click.option(flag, type=PATH, metavar=metavar, shell_complete=complete_file, help=help)


def repeatable(*names: str, metavar: str, help: str, **more: Any) -> Option:
    return click.option(*names, metavar=metavar, multiple=True, help=f"{help} Repeatable.", **more)


def _time_budget(help: str) -> Option:
    return click.option("--time-budget", type=float, metavar="SECONDS", help=help)


server = group(
    *(
        click.option(f"--{role}-model", metavar="NAME", help=f"The {role.title()}'s own model.")
        for role in VALIDATOR_ROLES
    ),
    click.option("--host", metavar="URL", help="The Ollama server. [default: this machine's]"),
    click.option(
        "--threads", type=int, metavar="N", help="CPU threads for the model. [default: one a core]"
    ),
)
models = group(
    click.option(
        "--model",
        metavar="NAME",
        help=f"An Ollama name, hf:OWNER/NAME or a folder. [default: {settings.DEFAULT_MODEL}]",
    ),
    server,
)
examples = group(
    repeatable("--example", "examples", metavar="'f(2) == 4'", help="A call and its right result."),
    click.option(
        "--reference",
        metavar="FILE::NAME",
        shell_complete=complete_file,
        help="A trusted implementation to compare with.",
    ),
)
method = group(
    click.option("--preset", metavar="|".join(Preset), help=f"[default: {Settings.preset}]"),
    click.option(
        "--coverage/--no-coverage",
        "guided",
        default=None,
        help="Guide the Adversary with the missed branches. [default: on]",
    ),
)
_seed = click.option("--seed", type=int, metavar="N", help=f"[default: {Settings.seed}]")
search = group(
    switch_off("--no-model", "use_model", "Run only the checks that need no model."),
    switch_off("--no-cache", "cache", "Work afresh, ignoring stored results and replies."),
    click.option(
        "--threshold",
        type=float,
        metavar="PERCENT",
        help=f"Branch coverage needed to pass. [default: {Settings.threshold:g}]",
    ),
    _seed,
    click.option("--max-rounds", type=int, metavar="N", help=f"[default: {Settings.max_rounds}]"),
    _time_budget(
        f"For each function. [default: {settings.SECONDS_WITH_MODEL:g}, more for a slow model, "
        f"or {settings.SECONDS_WITHOUT_MODEL:g} with no model]"
    ),
)
project_tests = switch_off(
    "--no-project-tests", "project_tests", "Take no examples from the project's tests."
)
environment = group(
    click.option(
        "--python",
        metavar="PATH",
        shell_complete=complete_file,
        help="The interpreter or environment that runs the code. [default: the project's]",
    ),
    repeatable(
        "--env",
        metavar="NAME=VALUE",
        callback=_variables_in,
        help="A variable that the code finds set.",
    ),
)
log_dir = click.option(
    "--log-dir",
    type=PATH,
    metavar="FOLDER",
    shell_complete=_complete_folder,
    help=f"Where run logs go. [default: {DEFAULT_LOG_FOLDER}]",
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")
yes = click.option("--yes", "-y", "assume_yes", is_flag=True, help="Agree to any download.")
output = group(log_dir, as_json, yes)
scheduler = click.option(
    "--scheduler", metavar="tcp://HOST:PORT", help="Use a running Dask cluster."
)
out_folder = path(
    "--out",
    "FOLDER",
    "For the files. Nothing in it is replaced. [default: a new one in advval_output]",
)
validation = group(
    click.option("--spec", metavar="TEXT", help="What the function should do, in words."),
    examples,
    repeatable(
        "--property",
        "properties",
        metavar="'result >= 0'",
        help="What must be true of the parameters and the result.",
    ),
    repeatable(
        "--tests",
        type=PATH,
        metavar="FILE",
        shell_complete=complete_file,
        help="Pytest tests that count as the project's own.",
    ),
    models,
    method,
    search,
    project_tests,
    environment,
    click.option("--strict/--no-strict", default=None, help="Exit with 1 for `inconclusive` too."),
    output,
)


def workflow(
    *roles: Role, no_model_help: str = "", default_seconds: str = f"{settings.WORKFLOW_SECONDS:g}"
) -> Option:
    """Return the flags of `write`, `improve` or `review`, with a list of models for each role."""
    return group(
        models,
        *(
            click.option(
                f"--{role}-model",
                metavar="NAME[,NAME]",
                multiple=True,
                callback=lambda _context, _option, names: ",".join(names) or None,
                help=f"The {role.title()}'s models, in the order in which to try them.",
            )
            for role in roles
        ),
        switch_off("--no-model", "use_model", no_model_help),
        switch_off("--no-cache", "cache", "Ask afresh, ignoring stored replies."),
        _seed,
        _time_budget(f"For the whole run. [default: {default_seconds}]"),
        click.option("--preset", metavar="|".join(Preset), help="For the validator."),
        click.option("--coverage/--no-coverage", "guided", default=None, help="For the validator."),
        click.option("--threshold", type=float, metavar="PERCENT", help="For the validator."),
        environment,
        output,
    )


writing = group(
    count("--max-rounds", "rounds", default=settings.WRITING_ROUNDS, help="The most drafts."),
    workflow(Role.WRITER, Role.CRITIC),
)


def refuse_before_command(context: click.Context) -> None:
    """Fail if a group was given flags, which its subcommand would silently ignore."""
    command = f"{context.command_path} {context.invoked_subcommand}"
    for option in context.command.params:
        if context.get_parameter_source(option.name or "") is ParameterSource.COMMANDLINE:
            context.fail(f"Put {option.opts[0]} after the command: {command} ...")
