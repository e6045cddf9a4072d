"""Gather a model's evidence on buggy functions and their correct twins, for `fit.py`.

    python benchmark/gather.py CASES.jsonl benchmark/measures/evidence.jsonl --model granite3.3:8b

A case is one JSON line with `id`, `entry`, `buggy` and `correct`. Unlike `advval check`, this
always asks for every reference. With `--bare`, the docstrings are taken out first. A row holds
only the case's id, and the numbers for the dispute that the report would open with.
"""

import ast
import json
from dataclasses import replace
from pathlib import Path

import click

from adversarial_validator.agents.generator import Generator
from adversarial_validator.engine.inputs.search import Search
from adversarial_validator.engine.oracles.judging import all_oracles, judge
from adversarial_validator.engine.oracles.references.disputes import Evidence
from adversarial_validator.engine.oracles.references.oracle import (
    MAX_REFERENCES,
    judge_by_references,
)
from adversarial_validator.engine.oracles.references.rule import ORDERS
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
MODEL_FREE = [oracle for oracle in all_oracles() if oracle is not judge_by_references]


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
        subject = with_usable_examples(generator.add_tests(subject), runner, context.note)
        search.run(subject)
        for _ in range(MAX_REFERENCES):
            subject = generator.add_reference(subject)
        search.run(subject)
        row = {"needs_no_model": bool(judge(MODEL_FREE, subject, corpus, runner).bugs)}
        disputes = Evidence(subject, corpus.scenarios, runner).disputes
        if row["needs_no_model"] or not disputes:
            return row
        for _ in range(ORDERS if disputes[0].can_convict else 0):
            subject = generator.add_preference(subject, disputes[0].reference)
        evidence = Evidence(subject, corpus.scenarios, runner)
        dispute = evidence.disputes[0]
        correct = replace(subject.program, source=case["correct"])
        [right] = runner.run(correct, [dispute.scenario.call])
        theirs = evidence.ballots[dispute.reference].answers[dispute.scenario]
        return row | {
            "signals": {name: round(value, 3) for name, value in dispute.signals._asdict().items()},
            "can_convict": dispute.can_convict,
            "is_right": side == "buggy" and alike(right, theirs),
            "shows_bug": side == "buggy" and not alike(right, evidence.outcomes[dispute.scenario]),
        }


@click.command(help=__doc__)
@click.argument("cases", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.argument("rows", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--model", required=True)
@click.option("--host")
@click.option("--bare", is_flag=True)
def main(cases: Path, rows: Path, model: str, host: str | None, bare: bool) -> None:
    seen = set()  # Several cases may share a correct version, which should count once.
    with open_models(Settings(model=model, host=host), SilentDialog()) as models:
        for case in map(json.loads, cases.read_text(encoding="utf-8").splitlines()):
            if bare:
                case["id"] += "-bare"
                case |= {side: without_docstrings(case[side]) for side in SIDES if case.get(side)}
            for side in SIDES:
                if case.get(side) and case.get("correct") and case[side] not in seen:
                    seen.add(case[side])
                    row = {"model": model, "id": case["id"], "side": side}
                    row |= evidence_on(case, side, models)
                    with rows.open("a", encoding="utf-8") as file:
                        print(json.dumps(row), file=file)


if __name__ == "__main__":
    main()
