"""Gather a model's evidence on buggy functions and their correct twins, for `fit.py`.

    python benchmark/gather.py CASES.jsonl benchmark/measures/evidence.jsonl --model granite3.3:8b

A case is one JSON line with `id`, `entry`, `buggy` and `correct`. Unlike `advval check`, this
always asks for every reference. With `--bare`, the docstrings are taken out first. A row holds
only numbers and the case's id.
"""

import ast
import json
from dataclasses import replace
from pathlib import Path

import click

from adversarial_validator.agents.generator import Generator
from adversarial_validator.engine.inputs.search import Search
from adversarial_validator.engine.oracles.examples import broken_checks
from adversarial_validator.engine.oracles.references.disputes import Evidence
from adversarial_validator.engine.oracles.references.oracle import MAX_REFERENCES
from adversarial_validator.engine.oracles.references.vote import alike
from adversarial_validator.engine.oracles.usable_examples import with_usable_examples
from adversarial_validator.engine.run.budget import Budget
from adversarial_validator.engine.run.context import RunContext
from adversarial_validator.engine.run.corpus import Corpus
from adversarial_validator.engine.run.programs import program_of
from adversarial_validator.engine.run.runner import Runner
from adversarial_validator.engine.run.subject import read_subject
from adversarial_validator.models import SilentDialog, open_models
from adversarial_validator.sandbox import Sandbox
from adversarial_validator.settings import Settings
from adversarial_validator.source.targets import pasted_targets

SECONDS = 7_200
SIDES = ("buggy", "correct")


def without_docstrings(source: str) -> str:
    lines, nodes = source.splitlines(keepends=True), ast.walk(ast.parse(source))
    docstrings = [
        n.body[0] for n in nodes if isinstance(n, ast.FunctionDef) and ast.get_docstring(n)
    ]
    for docstring in sorted(docstrings, key=lambda node: -node.lineno):
        del lines[docstring.lineno - 1 : docstring.end_lineno]
    return "".join(lines)


def evidence_on(case: dict, side: str, models) -> dict:
    [target] = pasted_targets(case[side], case["entry"])
    context, corpus = RunContext(Budget(SECONDS), models, 0), Corpus()
    with Sandbox() as sandbox:
        subject = read_subject(program_of(target))
        runner = Runner(sandbox, subject.program, context.budget)
        generator, search = Generator(corpus, runner, context.asker), Search(corpus, runner, 0)
        subject = with_usable_examples(generator.prepare(subject), runner, context.note)
        search.run(subject)
        for _ in range(MAX_REFERENCES):
            subject = generator.add_reference(subject)
        search.run(subject)
        disputing = [
            each.reference for each in Evidence(subject, corpus.scenarios, runner).disputes
        ]
        for version in dict.fromkeys([subject.code, *disputing] if disputing else []):
            subject = generator.add_suspicion(subject, version)
        evidence, disputes = Evidence(subject, corpus.scenarios, runner), []
        for dispute in evidence.disputes:
            [right] = runner.run(
                replace(subject.program, source=case["correct"]), [dispute.scenario.call]
            )
            theirs = evidence.ballots[dispute.reference].answers[dispute.scenario]
            ours = evidence.outcomes[dispute.scenario]
            disputes.append(
                {
                    "signals": dispute.signals._asdict(),
                    "is_right": side == "buggy" and alike(right, theirs),
                    "shows_bug": side == "buggy" and not alike(right, ours),
                }
            )
        return {
            "breaks_example": bool(broken_checks(subject, subject.examples, runner)),
            "references": len(subject.references.written),
            "supporters": len(evidence.supporters),
            "tests": len(subject.references.tests),
            "disputes": disputes,
        }


@click.command(help=__doc__)
@click.argument("cases", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.argument("rows", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--model", required=True)
@click.option("--host")
@click.option("--bare", is_flag=True)
def main(cases: Path, rows: Path, model: str, host: str | None, bare: bool) -> None:
    with open_models(Settings(model=model, host=host), SilentDialog()) as models:
        for case in map(json.loads, cases.read_text(encoding="utf-8").splitlines()):
            if bare:
                case["id"] += "-bare"
                case |= {side: without_docstrings(case[side]) for side in SIDES if case.get(side)}
            for side in SIDES:
                if case.get(side) and case.get("correct"):
                    row = {"model": model, "id": case["id"], "side": side}
                    row |= evidence_on(case, side, models)
                    with rows.open("a", encoding="utf-8") as file:
                        print(json.dumps(row), file=file)


if __name__ == "__main__":
    main()
