"""The command group, and the one place where errors and signals become exit codes."""

import gc
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any, NoReturn

import click

from adversarial_validator.cli import options
from adversarial_validator.cli.dialog import say
from adversarial_validator.cli.streams import guard_streams
from adversarial_validator.errors import AdvvalError
from adversarial_validator.reports.text import printable

INTERRUPTED = 130
_COMMAND_MODULES = {
    "bench": "bench",
    "check": "check",
    "doctor": "setup",
    "gate": "gate",
    "improve": "improve",
    "mcp": "mcp",
    "review": "review",
    "setup": "setup",
    "show": "show",
    "studio": "studio",
    "write": "write",
}


class _LazyGroup(click.Group):
    """Imports only the command that is run."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMAND_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in _COMMAND_MODULES:
            module = import_module(f"{__package__}.{_COMMAND_MODULES[cmd_name]}")
            command: click.Command = getattr(module, cmd_name)
            return command
        if ctx.resilient_parsing:
            return None
        if ".py" in cmd_name or "/" in cmd_name or Path(cmd_name[:255]).is_dir():
            remedy = f"To check that code, run: advval check {cmd_name}"
        else:
            remedy = f"The commands are {', '.join(_COMMAND_MODULES)}."
        raise click.UsageError(f"No such command {cmd_name!r}. {remedy}", ctx)


@click.group(
    cls=_LazyGroup,
    invoke_without_command=True,
    subcommand_metavar="[COMMAND]",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@options.validation
@click.version_option(package_name="adversarial-validator", message="advval %(version)s")
@click.pass_context
def advval(context: click.Context, /, **flags: Any) -> None:
    """Find the bug in a Python function, repair it, and write its tests.

    With no command: paste a function, then type END on a line of its own.
    """
    if context.invoked_subcommand:
        options.refuse_before_command(context)
        return
    from adversarial_validator.cli.paste import run_paste_mode

    context.exit(run_paste_mode(flags))


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    _prepare_process()
    output = guard_streams()
    code = _run(arguments)
    sys.stdout.flush()
    if output and output.loss:
        say(f"Error: Cannot write to standard output: {output.loss}. Send it somewhere else.")
        code = max(code, AdvvalError.exit_code)
    gc.freeze()  # Spares a last collection over everything that was imported.
    sys.exit(code)


def _run(arguments: Sequence[str] | None) -> int:
    try:
        return int(advval.main(arguments, "advval", standalone_mode=False) or 0)
    except click.UsageError as error:
        click.UsageError(printable(error.format_message()), error.ctx).show()
        return error.exit_code
    except AdvvalError as error:
        say(*(f"Error: {line}" for line in error.args))
        return error.exit_code
    except (click.Abort, KeyboardInterrupt):
        say("Interrupted.")
        return INTERRUPTED
    except Exception:
        import traceback

        # Python's own exit code for a crash is 1, which here would report a bug in the user's code.
        say(*traceback.format_exc().splitlines(), "This is a fault in advval, not in your code.")
        return AdvvalError.exit_code


def _prepare_process() -> None:
    # Imports and the search make many objects and little garbage, so collect less often.
    gc.set_threshold(50_000)
    # httpx tries to import its own command line, which costs a tenth of a second.
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
    # Treat these like Ctrl-C, which saves the log and stops the sandbox and any private server.
    for name in ("SIGTERM", "SIGHUP"):
        number = getattr(signal, name, None)
        if number and signal.getsignal(number) is signal.SIG_DFL:
            signal.signal(number, signal.default_int_handler)
