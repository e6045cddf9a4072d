"""`advval review`."""

from functools import partial
from pathlib import Path
from typing import Any

import click

from adversarial_validator.cli import options
from adversarial_validator.cli.configuration import configuration_in
from adversarial_validator.errors import AdvvalError
from adversarial_validator.records import Role
from adversarial_validator.records.reviewing import Profile, Readiness


@click.command(short_help="Review a change, and say whether it is ready to push.")
@click.option("--staged", is_flag=True, help="Review the index, and not the working tree.")
@click.option("--base", metavar="REF", help="Review all that has changed since parting from REF.")
@click.option(
    "--profile",
    type=click.Choice([profile.value for profile in Profile]),
    help="Who reads it. With refactor, any change of behaviour blocks. "
    "[default: full, or docs if no code changed]",
)
@options.path("--requirement", "FILE", "What the change is for, with its criteria.")
@click.option("--fix", is_flag=True, help="Repair what blocks, in your files, and review again.")
@options.path("--markdown", "FILE", "Also write the report as Markdown.")
@options.path("--sarif", "FILE", "Also write the findings as SARIF.")
@options.project_tests
@options.workflow(
    Role.REVIEWER,
    no_model_help="Gather only the evidence. A profile with a panel cannot pass.",
    default_seconds="grows with the change",
)
@click.pass_context
def review(
    context: click.Context,
    /,
    staged: bool,
    base: str | None,
    profile: str | None,
    requirement: Path | None,
    fix: bool,
    markdown: Path | None,
    sarif: Path | None,
    as_json: bool,
    assume_yes: bool,
    **flags: Any,
) -> None:
    """Have a panel read the working tree's change, and try to prove what it says.

    The result is recorded for `advval gate`. The project's settings and known traps are read as
    they were before the change.

    Exit codes: 0 push-ready, 1 not, 2 bad input or no change, 3 the environment failed,
    130 interrupted.
    """
    from adversarial_validator.cli.session import TerminalSession
    from adversarial_validator.commands.gate.outputs import remember_printed
    from adversarial_validator.commands.review.command import ReviewOptions, review_change
    from adversarial_validator.project.git.repository import Repository

    asked = Profile(profile) if profile else None
    configure = partial(configuration_in, flags=flags)
    request = ReviewOptions(staged, base, asked, requirement, fix, markdown, sarif, configure)
    session = TerminalSession(as_json=as_json, assume_yes=assume_yes)
    repository = None
    try:
        with session:
            repository = Repository.around(Path.cwd())
            result = review_change(session, request, repository)
    finally:
        if repository:
            remember_printed(repository, session.printed)
    if result.verdict is not Readiness.PUSH_READY:
        context.exit(AdvvalError.exit_code if session.model_failure and not result.blockers else 1)
