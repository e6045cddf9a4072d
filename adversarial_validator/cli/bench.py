"""`advval bench` and its subcommands."""

from pathlib import Path
from typing import Any

import click

from adversarial_validator.cli import options
from adversarial_validator.cli.dialog import say
from adversarial_validator.errors import AdvvalError, InputError
from adversarial_validator.settings import Preset

_cluster = options.group(
    options.count("--jobs", default=1, shown=False, help="Use a local Dask cluster of N workers."),
    options.scheduler,
)


@click.group(
    invoke_without_command=True, subcommand_metavar="[COMMAND]", short_help="Run the seeded sweep."
)
@click.option(
    "--suite",
    default="classic",
    metavar="NAME|FILE.jsonl",
    show_default=True,
    help="classic, basic, everyday, deep or your own.",
)
@options.count("--seeds", default=5, help="Counted up from --seed.")
@click.option(
    "--twin-seeds",
    type=click.IntRange(min=0),
    metavar="N",
    help="Seeds for the correct twins. [default: --seeds]",
)
@options.count("--limit", help="Only the first N cases.")
@click.option(
    "--preset",
    "presets",
    type=click.Choice([preset.value for preset in Preset]),
    multiple=True,
    help="Repeatable. [default: full]",
)
@click.option("--model", "models", metavar="NAME", multiple=True, help="Repeatable.")
@click.option("--baselines", is_flag=True, help='Add "fix this" and "rewrite it", each asked once.')
@click.option(
    "--twin-as-reference", is_flag=True, help="Trust the correct twin, to measure the search alone."
)
@click.option(
    "--coverage/--no-coverage",
    "guided",
    default=None,
    help="Run one condition only. [default: both]",
)
@options.group(_cluster, options.server, options.search, options.output)
@click.pass_context
def bench(context: click.Context, /, **flags: Any) -> None:
    """Run each case with and without coverage guidance, and score it by hidden tests.

    The same command resumes a sweep that was stopped.
    """
    if context.invoked_subcommand:
        options.refuse_before_command(context)
        return
    from adversarial_validator.cli.sweeping import run_sweep

    run_sweep(**flags)


@bench.command()
@options.count("--seeds", default=3, help="Counted up from --seed.")
@click.option("--task", "tasks", metavar="ID", multiple=True, help="Repeatable. [default: all]")
@options.count("--limit", help="Only the first N tasks.")
@options.group(_cluster, options.writing)
def write(**flags: Any) -> None:
    """Compare a single pass with the loop of `advval write`, by hidden tests.

    The same command resumes a sweep that was stopped.
    """
    from adversarial_validator.cli.sweeping import run_write_sweep

    run_write_sweep(**flags)


@bench.command()
@click.argument("folder", metavar="DIR", type=options.PATH)
@options.path("--out", "FOLDER", "For the files. [default: DIR/report]")
def report(folder: Path, out: Path | None) -> None:
    """Make tables, plots and a page from the sweep logs in DIR."""
    from adversarial_validator.commands.bench.report.formats import print_tables, write_report
    from adversarial_validator.commands.bench.report.rows import read_rows
    from adversarial_validator.commands.bench.report.study import Study
    from adversarial_validator.commands.bench.report.writing import (
        print_writing_tables,
        read_writing_rows,
    )

    paths = sorted(folder.glob("*.json"))
    rows, damaged = read_rows(paths)
    written, damaged_written = read_writing_rows(paths)
    damaged = sorted({*damaged, *damaged_written})
    if written:
        print_writing_tables(written)
    if damaged:
        say(f"Warning: left out {len(damaged)} damaged or foreign file(s), such as {damaged[0]}.")
    if not rows:
        if written:
            return
        raise InputError(f"There is no sweep log in {folder}. Run `advval bench` first.")
    study, out = Study(rows), out or folder / "report"
    print_tables(study.description, [*study.headline_tables, *study.function_tables])
    write_report(study, out)
    say(f"Wrote {out / 'report.html'}, and beside it the CSV, the Markdown and the plots.")


@bench.command()
@click.argument("log", type=options.PATH)
@click.pass_context
def replay(context: click.Context, log: Path) -> None:
    """Run LOG again from its stored replies, with no model. Exits 1 if the result differs."""
    from adversarial_validator.commands.bench.replaying import replay_log
    from adversarial_validator.reports.terminal import TerminalReport

    logged, replayed = replay_log(log)
    TerminalReport().result(replayed)
    is_same = (logged.verdict, logged.fixed_source) == (replayed.verdict, replayed.fixed_source)
    click.echo(
        f"\nThe replay reached the same verdict: {logged.verdict}."
        if is_same
        else f"\nThe replay differs from the log, whose verdict was {logged.verdict}."
    )
    context.exit(0 if is_same else 1)


@bench.command()
@click.argument("spec", metavar="FILE.py[::NAME]")
@options.path("--out", "FILE.jsonl", "[default: standard output]")
@click.option("--seed", type=int, default=0, metavar="N", show_default=True)
@options.count("--per-function", default=1, help="Bugs for each function.")
def inject(spec: str, out: Path | None, seed: int, per_function: int) -> None:
    """Make a suite by putting bugs into correct functions."""
    from adversarial_validator.commands.bench import injection
    from adversarial_validator.source.targets import find_targets
    from adversarial_validator.storage import write_atomically

    if out and out.exists():
        raise InputError(f"{out} exists. Remove it, or choose another --out.")
    lines = []
    for target in find_targets(spec):
        try:
            lines += [case.as_line() for case in injection.inject(target, seed, per_function)]
        except InputError as error:
            say(f"Left out {target.label}. {error}")
    if not lines:
        raise InputError(
            "No case could be made. Give annotated functions that import only installed modules."
        )
    if out is None:
        click.echo("".join(lines), nl=False)
        return
    try:
        write_atomically(out, "".join(lines).encode())
    except OSError as error:
        raise AdvvalError(f"Cannot write {out}: {error.strerror}. Choose another --out.") from error
    say(f"Wrote {len(lines)} case(s). Run them with: advval bench --suite {out}")
