"""The flags that several commands share. Each is None unless it was given."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

import click
from click.core import ParameterSource
from click.shell_completion import CompletionItem

from adversarial_validator.cli.configuration import DEFAULT_LOG_FOLDER
from adversarial_validator.records import VALIDATOR_ROLES
from adversarial_validator.settings import (
    DEFAULT_MODEL,
    SECONDS_WITH_MODEL,
    SECONDS_WITHOUT_MODEL,
    Preset,
    Settings,
)

Command = TypeVar("Command", bound=Callable[..., Any])
Option: TypeAlias = Callable[[Any], Any]
PATH = click.Path(path_type=Path, readable=False)


def complete_file(_context: click.Context, _option: object, start: str) -> list[CompletionItem]:
    return [CompletionItem(start, type="file")]


def complete_folder(_context: click.Context, _option: object, start: str) -> list[CompletionItem]:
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


def count_option(*names: str, help: str, default: int | None = None, shown: bool = True) -> Option:
    whole = click.IntRange(min=1)
    return click.option(
        *names, type=whole, metavar="N", default=default, show_default=shown, help=help
    )


def path_option(flag: str, metavar: str, help: str) -> Option:
    return click.option(flag, type=PATH, metavar=metavar, shell_complete=complete_file, help=help)


_MODEL = click.option(
    "--model",
    metavar="NAME",
    help=f"An Ollama name, hf:OWNER/NAME or a folder. [default: {DEFAULT_MODEL}]",
)
SERVER_OPTIONS = [
    *(
        click.option(f"--{role}-model", metavar="NAME", help=f"The {role.title()}'s own model.")
        for role in VALIDATOR_ROLES
    ),
    click.option("--host", metavar="URL", help="The Ollama server. [default: this machine's]"),
    click.option(
        "--threads", type=int, metavar="N", help="CPU threads for the model. [default: one a core]"
    ),
]
EXAMPLE_OPTIONS = [
    click.option(
        "--example",
        "examples",
        metavar="'f(2) == 4'",
        multiple=True,
        help="A call and its right result. Repeatable.",
    ),
    click.option(
        "--reference",
        metavar="FILE::NAME",
        shell_complete=complete_file,
        help="A trusted implementation to compare with.",
    ),
]
_SPEC = click.option("--spec", metavar="TEXT", help="What the function should do, in words.")
_PROPERTY = click.option(
    "--property",
    "properties",
    metavar="'result >= 0'",
    multiple=True,
    help="What must be true of the parameters and the result. Repeatable.",
)
_TESTS = click.option(
    "--tests",
    type=PATH,
    metavar="FILE",
    multiple=True,
    shell_complete=complete_file,
    help="Pytest tests that count as the project's own. Repeatable.",
)
METHOD_OPTIONS = [
    click.option("--preset", metavar="|".join(Preset), help=f"[default: {Settings.preset}]"),
    click.option(
        "--coverage/--no-coverage",
        "guided",
        default=None,
        help="Guide the Adversary with the missed branches. [default: on]",
    ),
]
SEED_OPTION = click.option("--seed", type=int, metavar="N", help=f"[default: {Settings.seed}]")
SEARCH_OPTIONS = [
    switch_off("--no-model", "use_model", "Run only the checks that need no model."),
    switch_off("--no-cache", "cache", "Work afresh, ignoring stored results and replies."),
    click.option(
        "--threshold",
        type=float,
        metavar="PERCENT",
        help=f"Branch coverage needed to pass. [default: {Settings.threshold:g}]",
    ),
    SEED_OPTION,
    click.option("--max-rounds", type=int, metavar="N", help=f"[default: {Settings.max_rounds}]"),
    click.option(
        "--time-budget",
        type=float,
        metavar="SECONDS",
        help=f"For each function. [default: {SECONDS_WITH_MODEL:g}, more for a slow model, "
        f"or {SECONDS_WITHOUT_MODEL:g} with no model]",
    ),
]
PYTHON_OPTION = click.option(
    "--python",
    metavar="PATH",
    shell_complete=complete_file,
    help="The interpreter or environment that runs the code. [default: the project's]",
)
PROJECT_TESTS_OPTION = switch_off(
    "--no-project-tests", "project_tests", "Take no examples from the project's tests."
)
ENV_OPTION = click.option(
    "--env",
    metavar="NAME=VALUE",
    multiple=True,
    callback=_variables_in,
    help="A variable that the code finds set. Repeatable.",
)
_STRICT = click.option(
    "--strict/--no-strict", default=None, help="Exit with 1 for `inconclusive` too."
)
LOG_OPTION = click.option(
    "--log-dir",
    type=PATH,
    metavar="FOLDER",
    shell_complete=complete_folder,
    help=f"Where run logs go. [default: {DEFAULT_LOG_FOLDER}]",
)
JSON_OPTION = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")
YES_OPTION = click.option("--yes", "-y", "assume_yes", is_flag=True, help="Agree to any download.")
OUTPUT_OPTIONS = [LOG_OPTION, JSON_OPTION, YES_OPTION]
SCHEDULER_OPTION = click.option(
    "--scheduler", metavar="tcp://HOST:PORT", help="Use a running Dask cluster."
)


def with_options(*options: Option) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def model_options(command: Command) -> Command:
    """Add the flags that choose the models and their server."""
    return with_options(_MODEL, *SERVER_OPTIONS)(command)


def run_options(command: Command) -> Command:
    """Add every flag that shapes a validation."""
    stated = [_SPEC, *EXAMPLE_OPTIONS, _PROPERTY, _TESTS]
    method = [model_options, *METHOD_OPTIONS, *SEARCH_OPTIONS, PROJECT_TESTS_OPTION]
    environment = [PYTHON_OPTION, ENV_OPTION]
    return with_options(*stated, *method, *environment, _STRICT, *OUTPUT_OPTIONS)(command)


def refuse_flags_before_command(context: click.Context) -> None:
    """Fail if a group was given flags, which its subcommand would silently ignore."""
    command = f"{context.command_path} {context.invoked_subcommand}"
    for option in context.command.params:
        if context.get_parameter_source(option.name or "") is ParameterSource.COMMANDLINE:
            context.fail(f"Put {option.opts[0]} after the command: {command} ...")
