"""A study as a terminal table, CSV, Markdown and one HTML page. Text stays text in each."""

import csv
import io
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from urllib.parse import quote

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from adversarial_validator.commands.bench.report.plots import plots
from adversarial_validator.commands.bench.report.rows import SweepRow
from adversarial_validator.commands.bench.report.study import ReportTable, Study
from adversarial_validator.errors import AdvvalError
from adversarial_validator.reports.text import printable
from adversarial_validator.sampling import grouped
from adversarial_validator.storage import write_atomically

_WIDTH_WHEN_PIPED = 200


def print_tables(heading: str, tables: Sequence[ReportTable]) -> None:
    console = Console()
    if not console.is_terminal:
        console.width = _WIDTH_WHEN_PIPED
    console.print(Text(printable(heading)))
    for table in tables:
        grid = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
        for name in table.header:
            grid.add_column(name, overflow="fold")
        for line in table.lines:
            grid.add_row(*(Text(printable(cell)) for cell in line))
        console.print(Text(f"\n{printable(table.title)}", "bold"), grid)
        if table.note:
            console.print(Text(table.note, "dim"))


def write_report(study: Study, folder: Path) -> None:
    drawn = plots(study)
    files = {
        "runs.csv": as_csv(study.rows),
        "report.md": as_markdown(study),
        "report.html": as_html(study, drawn, folder),
        **{f"{name}.svg": svg for name, svg in drawn.items()},
    }
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in files.items():
            write_atomically(folder / name, text.encode())
    except OSError as error:
        raise AdvvalError(
            f"Cannot write in {folder}: {error.strerror}. Choose another --out."
        ) from error


def as_csv(rows: Sequence[SweepRow]) -> str:
    records = [
        {
            "suite": row.setup.suite,
            "case": row.case,
            "side": row.side,
            "method": row.setup.method,
            "model": row.setup.model,
            "twin_as_reference": row.setup.twin_as_reference,
            "guided": row.guided,
            "seed": row.seed,
            "verdict": row.verdict,
            "outcome": row.outcome,
            "passes_hidden_test": row.passes_hidden_test,
            "branch_coverage": round(row.coverage, 2),
            "rounds": row.rounds,
            "inputs_until_bug": row.inputs_until_bug,
            "tokens": row.tokens,
            "seconds": row.seconds,
            "cached": row.is_cached,
            "variant": row.setup.variant,
            "log": row.log.name,
        }
        for row in rows
    ]
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(records[0])
    writer.writerows([*map(_inert, record.values())] for record in records)
    return text.getvalue()


def _inert(cell: object) -> object:
    """Quote a cell that a spreadsheet would run as a formula, or read as a date like `3/4`."""
    if not isinstance(cell, str):
        return cell
    needs_quote = re.match(r"\s*[-=+@]|[\d\s/.:e-]+$", cell)
    return f"'{printable(cell)}" if needs_quote else printable(cell)


def as_markdown(study: Study) -> str:
    def plain(text: str) -> str:
        return re.sub(r"[\\`*\[\]<>|&~$]|(?<!\w)_|_(?!\w)", r"\\\g<0>", printable(text))

    def blocks() -> Iterator[str]:
        yield f"# Sweep report\n\n{plain(study.description)}"
        yield "![Runs that fixed the bug, by function and condition](fix-rate.svg)"
        for table in (*study.headline_tables, *study.function_tables):
            lines = [table.header, ["---"] * len(table.header), *table.lines]
            yield f"## {plain(table.title)}"
            yield "\n".join(f"| {' | '.join(map(plain, line))} |" for line in lines)
            yield plain(table.note)

    return "\n\n".join(filter(None, blocks())) + "\n"


def as_html(study: Study, drawn: Mapping[str, str], folder: Path) -> str:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value, "\n\t") if type(value) is str else value,
    )
    by_arm = [grouped(arm.rows, lambda row: (row.case, row.side)) for arm in study.arms]
    places = sorted({place for cells in by_arm for place in cells})
    return environment.get_template("page.html").render(
        study=study,
        plots=drawn.values(),
        grid=[(place, [cells.get(place, []) for cells in by_arm]) for place in places],
        link=lambda row: quote(os.fsencode(Path(os.path.relpath(row.log, folder)).as_posix())),
    )
