import ast
import json
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import fmean, median

import click

from adversarial_validator.experiments.suites import Case, load_suite
from adversarial_validator.sandbox import Program, Sandbox
from measures.processes import ADVVAL, measure

BUDGET = "5"
LIMIT_SECONDS = 20
"""A peer that overruns its budget this far is stopped, and keeps what it has written."""


@click.command()
@click.argument("suite")
@click.option("--every", default=1, help="Take every Nth case.")
@click.option(
    "--peers",
    "tools",
    required=True,
    type=click.Path(exists=True, path_type=Path, resolve_path=True),
    help="The bin folder of an environment with crosshair-tool and pynguin.",
)
def peers(suite: str, every: int, tools: Path) -> None:
    """`check --no-model` against `crosshair cover` and Pynguin, on the correct functions.

    Those two run the suite's code unconfined. Coverage is measured alike for all three, by
    running the calls that each one wrote out.
    """
    figures = defaultdict(list)
    with Sandbox() as sandbox:
        for case in load_suite(suite).cases[::every]:
            for tool in (_advval, _crosshair, _pynguin) if case.correct else ():
                with tempfile.TemporaryDirectory() as name:
                    Path(name, "subject.py").write_text(case.correct, encoding="utf-8")
                    seconds, calls = tool(case, Path(name), tools)
                figures[tool.__name__[1:]].append((seconds, _coverage(sandbox, case, calls)))
    for tool, pairs in figures.items():
        seconds, coverages = zip(*pairs, strict=True)
        click.echo(
            f"{tool:<10} median {median(seconds):.2f} s, "
            f"mean branch coverage {fmean(coverages):.1f}%, {len(pairs)} functions"
        )


def _advval(case: Case, folder: Path, tools: Path) -> tuple[float, list[str]]:
    run = measure([*ADVVAL, "check", f"subject.py::{case.entry}", "--no-model", "--json"], folder)
    checks = json.loads(run.output)["results"][0]["suite"]["checks"]
    return run.seconds, [check["call"] for check in checks]


def _crosshair(case: Case, folder: Path, tools: Path) -> tuple[float, list[str]]:
    flags = ["--per_condition_timeout", BUDGET, "--example_output_format", "eval_expression"]
    run = measure(
        [str(tools / "crosshair"), "cover", f"subject.{case.entry}", *flags], folder, LIMIT_SECONDS
    )
    return run.seconds, run.output.splitlines()


def _pynguin(case: Case, folder: Path, tools: Path) -> tuple[float, list[str]]:
    flags = ["--project-path", ".", "--output-path", "out", "--module-name", "subject"]
    search = ["--maximum-search-time", BUDGET, "--seed", "0", "--assertion-generation", "NONE"]
    run = measure(
        [str(tools / "pynguin"), *flags, *search], folder, LIMIT_SECONDS, PYNGUIN_DANGER_AWARE="1"
    )
    tests = folder / "out" / "test_subject.py"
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


def _coverage(sandbox: Sandbox, case: Case, calls: list[str]) -> float:
    program = Program(case.correct, case.entry)
    arcs = {arc for outcome in sandbox.run(program, calls, measure=True) for arc in outcome.arcs}
    taken = [(branch.line, branch.to_line) in arcs for branch in sandbox.branches(program)]
    return 100 * fmean(taken or [bool(arcs)])
