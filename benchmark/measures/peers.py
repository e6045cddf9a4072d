import ast
import json
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import fmean, median
from typing import NamedTuple

import click

from adversarial_validator.commands.bench.suites import Case, load_suite
from adversarial_validator.sandbox import Program, Sandbox
from adversarial_validator.source.outline import Outline, parameters_of
from measures.processes import ADVVAL, Measured, measure

OVERRUN_SECONDS = 15
"""A peer that overruns its budget this far is stopped, and keeps what it has written."""
_ATHERIS_VALUES = {
    "int": "source.ConsumeInt(4)",
    "str": "source.ConsumeUnicodeNoSurrogates({size})",
    "bytes": "source.ConsumeBytes({size})",
    "list[int]": "source.ConsumeIntList(source.ConsumeIntInRange(0, 9), 2)",
    "list[str]": "source.ConsumeUnicodeNoSurrogates({size}).split()",
}
_ATHERIS_HARNESS = """
import contextlib, pathlib, sys, atheris
with atheris.instrument_imports(include=["subject"]):
    import subject

def arguments(data):
    source = atheris.FuzzedDataProvider(data)
    return ({values},)

def test(data):
    with contextlib.suppress(Exception):
        subject.{entry}(*arguments(data))

if sys.argv[1] == "show":
    for file in pathlib.Path("corpus").iterdir():
        print("{entry}(*" + ascii(arguments(file.read_bytes())) + ")")
else:
    atheris.Setup(sys.argv, test)
    atheris.Fuzz()
"""


class Trial(NamedTuple):
    case: Case
    folder: Path
    tools: Path
    seconds: int


Run = tuple[float, list[str]]
"""Seconds, and the calls that were written out."""


@click.command()
@click.argument("suite")
@click.option("--every", default=1, help="Take every Nth case.")
@click.option("--seconds", default=5, help="The budget of each peer.")
@click.option(
    "--peers",
    "tools",
    required=True,
    type=click.Path(exists=True, path_type=Path, resolve_path=True),
    help="The bin folder of an environment with crosshair-tool, pynguin and atheris.",
)
def peers(suite: str, every: int, seconds: int, tools: Path) -> None:
    """`check --no-model` against `crosshair cover`, Pynguin and Atheris, on the correct functions.

    Those run the suite's code unconfined. Coverage is measured alike for all, by running the
    calls that each one wrote out. Atheris gets only functions of numbers, text and their lists.
    """
    figures = defaultdict(list)
    with Sandbox() as sandbox:
        for case in (case for case in load_suite(suite).cases[::every] if case.correct):
            ours: list[bool] = []
            for tool in (_advval, _crosshair, _pynguin, _atheris):
                with tempfile.TemporaryDirectory() as name:
                    Path(name, "subject.py").write_text(case.correct, encoding="utf-8")
                    run = tool(Trial(case, Path(name), tools, seconds))
                if run:
                    taken = _taken(sandbox, case, run[1])
                    ours = ours or taken
                    extra = sum(theirs > own for theirs, own in zip(taken, ours, strict=True))
                    figures[tool.__name__[1:]].append((run[0], fmean(taken), fmean(ours), extra))
                    click.echo(f"{case.id} {tool.__name__[1:]}: {fmean(taken):.0%}", err=True)
    for tool, rows in figures.items():
        times, theirs, own, extra = zip(*rows, strict=True)
        click.echo(
            f"{tool:<10} median {median(times):.2f} s, mean branch coverage {fmean(theirs):.1%} "
            f"of {len(rows)} functions (advval {fmean(own):.1%}), "
            f"{sum(extra)} branches that advval missed"
        )


def _advval(trial: Trial) -> Run:
    target = f"subject.py::{trial.case.entry}"
    run = measure([*ADVVAL, "check", target, "--no-model", "--json"], trial.folder)
    checks = json.loads(run.output)["results"][0]["suite"]["checks"]
    return run.seconds, [check["call"] for check in checks]


def _peer(trial: Trial, program: str, *arguments: str, **variables: str) -> Measured:
    command = [str(trial.tools / program), *arguments]
    return measure(command, trial.folder, trial.seconds + OVERRUN_SECONDS, **variables)


def _crosshair(trial: Trial) -> Run:
    budget = ["--per_condition_timeout", str(trial.seconds)]
    form = ["--example_output_format", "eval_expression"]
    run = _peer(trial, "crosshair", "cover", f"subject.{trial.case.entry}", *budget, *form)
    return run.seconds, run.output.splitlines()


def _atheris(trial: Trial) -> Run | None:
    parameters = parameters_of(Outline(trial.case.correct, trial.case.entry).function)
    types = [each.annotation and ast.unparse(each.annotation) for each in parameters]
    if not types or not _ATHERIS_VALUES.keys() >= set(types):
        return None
    sizes = ["source.ConsumeIntInRange(0, 40)"] * (len(types) - 1) + ["200"]
    values = (_ATHERIS_VALUES[t].format(size=size) for t, size in zip(types, sizes, strict=True))
    harness = _ATHERIS_HARNESS.format(values=", ".join(values), entry=trial.case.entry)
    (trial.folder / "fuzz.py").write_text(harness, encoding="utf-8")
    (trial.folder / "corpus").mkdir()
    flags = [f"-max_total_time={trial.seconds}", "-seed=1", "-use_value_profile=1"]
    run = _peer(trial, "python", "fuzz.py", "corpus", *flags)
    return run.seconds, _peer(trial, "python", "fuzz.py", "show").output.splitlines()


def _pynguin(trial: Trial) -> Run:
    flags = ["--project-path", ".", "--output-path", "out", "--module-name", "subject"]
    flags += ["--maximum-search-time", str(trial.seconds), "--seed", "0"]
    run = _peer(
        trial, "pynguin", *flags, "--assertion-generation", "NONE", PYNGUIN_DANGER_AWARE="1"
    )
    tests = trial.folder / "out" / "test_subject.py"
    nodes = ast.parse(tests.read_text(encoding="utf-8")).body if tests.exists() else []
    preamble = [n for n in nodes if not isinstance(n, ast.FunctionDef)]
    preamble = [node for node in preamble if "pytest" not in ast.unparse(node)]
    scripts = [
        ast.unparse(ast.Module([*preamble, *_without_raises(node.body)], []))
        for node in nodes
        if isinstance(node, ast.FunctionDef)
    ]
    return run.seconds, [f"exec({script!r}, {{}})" for script in scripts]


def _without_raises(body: list[ast.stmt]) -> list[ast.stmt]:
    return [
        inner for node in body for inner in (node.body if isinstance(node, ast.With) else [node])
    ]


def _taken(sandbox: Sandbox, case: Case, calls: list[str]) -> list[bool]:
    program = Program(case.correct, case.entry)
    arcs = {arc for outcome in sandbox.run(program, calls, measure=True) for arc in outcome.arcs}
    taken = [(branch.line, branch.to_line) in arcs for branch in sandbox.branches(program)]
    return taken or [bool(arcs)]
