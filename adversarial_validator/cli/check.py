"""`advval check`."""

from pathlib import Path
from typing import Any

import click

from adversarial_validator.cli.configuration import configuration_from
from adversarial_validator.cli.options import run_options
from adversarial_validator.errors import InputError

_PATH = click.Path(path_type=Path, readable=False)


@click.command(short_help="Validate functions in files, folders or standard input.")
@click.argument("specs", metavar="TARGET...", nargs=-1, required=True)
@run_options
@click.option(
    "--tests-out", type=_PATH, metavar="PATH", help="Write the pytest file: a .py file or a folder."
)
@click.option("--patch-out", type=_PATH, metavar="FILE", help="Write the repairs, for git apply.")
@click.pass_context
def check(
    context: click.Context,
    /,
    specs: tuple[str, ...],
    tests_out: Path | None,
    patch_out: Path | None,
    spec: str | None,
    examples: tuple[str, ...],
    reference: str | None,
    as_json: bool,
    assume_yes: bool,
    **flags: Any,
) -> None:
    """Validate each TARGET. Your files are never changed.

    A TARGET is file.py, file.py::name, file.py::Class.method, a folder, or - for standard input.

    Exit codes: 0 no bug found, 1 a bug, 2 bad input, 3 the environment failed, 130 interrupted.
    """
    # Imported late, so that --help does not wait for the whole validator.
    from adversarial_validator.cli import outputs
    from adversarial_validator.cli.jobs import plan_jobs, select
    from adversarial_validator.cli.session import Session

    with Session(as_json=as_json, assume_yes=assume_yes) as session:
        configuration = configuration_from(**flags)
        selections = [select(each) for each in dict.fromkeys(specs)]
        targets = list({t.label: t for each in selections for t in each.targets}.values())
        skipped = [result for each in selections for result in each.skipped]
        if not targets:
            if as_json:
                session.results += skipped
            raise InputError("\n".join(result.reason for result in skipped))
        jobs = plan_jobs(targets, spec, examples, reference)
        test_files = outputs.plan_test_files(tests_out, targets) if tests_out else {}
        if patch_out:
            outputs.check_patch_destination(patch_out)

        for result in skipped:
            session.add(result)
        session.run(jobs, configuration)
        if test_files:
            outputs.write_tests(session, test_files)
        if patch_out:
            outputs.write_patch(session, patch_out)
    requests = [[target.label for target in each.targets] for each in selections]
    context.exit(session.exit_code(requests, strict=configuration.strict))
