"""`advval check`."""

from dataclasses import fields
from typing import Any

import click
from click.core import ParameterSource

from adversarial_validator.cli import options
from adversarial_validator.cli.configuration import configuration_from


class _CheckCommand(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        # click would read the value of `--changed=--write` as another flag.
        if not ctx.resilient_parsing and any(word.startswith("--changed=-") for word in args):
            ctx.fail("What follows --changed= is not a commit, as none starts with a dash.")
        return super().parse_args(ctx, args)


@click.command(
    cls=_CheckCommand, short_help="Validate functions in files, folders or standard input."
)
@click.argument("specs", metavar="TARGET...", nargs=-1, shell_complete=options.complete_file)
@click.option(
    "--changed",
    is_flag=False,
    flag_value="HEAD",
    metavar="[REF]",
    shell_complete=options.complete_file,
    help="Only functions that differ from REF in git. [default REF: HEAD]",
)
@click.option(
    "--differences",
    is_flag=True,
    help="With --changed, also show how each function behaves otherwise than at REF.",
)
@click.option(
    "--against",
    metavar="REF",
    help="Run both versions: any difference from REF in git is a bug. Needs no model.",
)
@options.repeatable(
    "--exclude",
    metavar="PATTERN",
    shell_complete=options.complete_file,
    help="Leave out these paths, written as in .gitignore.",
)
@click.option(
    "--force-exclude", is_flag=True, help="Leave out tests and excluded files even if named."
)
@click.option("--allow-empty", is_flag=True, help="Exit with 0 if there is nothing to check.")
@options.count(
    "--jobs", "-j", help="Processes for the model-free checks. [default: the usable cores]"
)
@options.scheduler
@click.option("--ask", is_flag=True, help="Ask the open questions, and save the answers.")
@click.option("--write", is_flag=True, help="Put repairs into your files. A terminal asks first.")
@click.option(
    "--write-likely", is_flag=True, help="As --write, and with no terminal, likely bugs too."
)
@options.validation
@click.option("--verbose", "-v", is_flag=True, help="Show every function's result.")
@options.path("--tests-out", "PATH", "Write the pytest file: a .py file or a folder.")
@options.path("--patch-out", "FILE", "Write the repairs, for git apply.")
@options.path("--junit", "FILE", "Write the results as JUnit XML.")
@options.path("--sarif", "FILE", "Write the findings as SARIF 2.1.0.")
@click.pass_context
def check(
    context: click.Context, /, as_json: bool, assume_yes: bool, verbose: bool, **flags: Any
) -> None:
    """Validate each TARGET. Your files are changed only with --write.

    A TARGET is file.py, file.py::name, file.py::Class.method, a folder, or - for standard input.
    With --changed or --against it may be left out.

    Exit codes: 0 no bug found, 1 a bug, 2 bad input, 3 the environment failed, 130 interrupted.
    """
    if not flags["specs"] and flags["changed"] is None and flags["against"] is None:
        context.fail("Name a TARGET, such as file.py or a folder, or give --changed.")
    # Imported late, so that --help does not wait for the whole validator.
    from adversarial_validator.cli.session import TerminalSession
    from adversarial_validator.cli.standard_input import read_all
    from adversarial_validator.commands.check.command import CheckOptions, run_check

    flags["names_model"] = context.get_parameter_source("model") is ParameterSource.COMMANDLINE
    request = CheckOptions(**{field.name: flags.pop(field.name) for field in fields(CheckOptions)})
    with TerminalSession(as_json=as_json, assume_yes=assume_yes, verbose=verbose) as session:
        configuration = configuration_from(**flags)
        requests = run_check(session, request, configuration, read_all)
        code = session.exit_code(requests, strict=configuration.strict)
    context.exit(code)
