"""Fit the rule that decides when a model's reference is believed.

    python benchmark/fit.py benchmark/measures/evidence.jsonl

The rows come from `gather.py`. This prints the figures of a cross-validation that keeps each task
in one fold, and then the numbers for `engine/oracles/references/rule.py`.
"""

import json
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import click
import numpy as np
from scipy.optimize import minimize

from adversarial_validator.engine.oracles.references.rule import Signals

SIGNS = Signals(1, -1, 1, -1, -1)
"""With so few cases, a signal may count only in the direction that it means."""
PENALTY = 0.5
"""On the squared weights. It keeps a signal that is seldom seen from deciding alone."""
FALSE_ALARMS = 0.03
"""The share of correct functions that may be called buggy."""
QUESTIONS = 0.25
"""The share of correct functions that may draw a question."""
FOLDS = 10


def task_of(row: dict) -> str:
    """Two cases of one task are alike, so they are left out together."""
    return re.sub(r"(/\d+).*", r"\1", row["id"].removesuffix("-bare"))


def folds_of(rows: list[dict]) -> Iterator[tuple[list[dict], list[dict]]]:
    """Yield the rows to fit on, and those that are left out."""
    tasks = sorted(set(map(task_of, rows)))
    for fold in range(FOLDS):
        left_out = tasks[fold::FOLDS]
        yield (
            [row for row in rows if task_of(row) not in left_out],
            [row for row in rows if task_of(row) in left_out],
        )


def signals_of(row: dict) -> list[float]:
    return [1.0, *(row["signals"][name] for name in Signals._fields)]


def fitted(rows: list[dict]) -> np.ndarray:
    """Return the bias and the weights of a logistic regression."""
    disputed = [row for row in rows if "signals" in row]
    signals = np.array([signals_of(row) for row in disputed], float)
    signs = np.array([1 if row["is_right"] else -1 for row in disputed])

    def loss(weights: np.ndarray) -> float:
        errors = np.logaddexp(0, -signs * (signals @ weights))
        return errors.sum() + PENALTY * weights[1:] @ weights[1:] / 2

    bounds = [(None, None), *((0, None) if sign > 0 else (None, 0) for sign in SIGNS)]
    return minimize(loss, np.zeros(len(bounds)), bounds=bounds).x


def score(row: dict, weights: np.ndarray) -> float:
    return weights @ signals_of(row) if "signals" in row else -np.inf


def conviction(row: dict, weights: np.ndarray) -> float:
    return score(row, weights) if row.get("can_convict") else -np.inf


def cut_off(scores: list[float], share: float) -> float:
    """Return the middle of the gap below the highest `share` of the correct functions' scores."""
    ranked, allowed = sorted(scores, reverse=True), round(share * len(scores))
    return (ranked[allowed - 1] + ranked[allowed]) / 2


def rule_from(rows: list[dict]) -> tuple[np.ndarray, float, float]:
    """Return the weights, and the cut-offs for a likely bug and for a question."""
    weights = fitted(rows)
    correct = [row for row in rows if row["side"] == "correct"]
    likely = cut_off([conviction(row, weights) for row in correct], FALSE_ALARMS)
    question = cut_off([score(row, weights) for row in correct], FALSE_ALARMS + QUESTIONS)
    return weights, likely, question


def outcome(row: dict, weights: np.ndarray, likely: float, question: float) -> str:
    if row["needs_no_model"]:
        return "flagged with no model"
    if conviction(row, weights) >= likely:
        return "flagged"
    is_asked = score(row, weights) >= question and (row["shows_bug"] or row["side"] == "correct")
    return "in a question" if is_asked else "not shown"


@click.command(help=__doc__)
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def main(file: Path) -> None:
    rows = [json.loads(line) for line in file.read_text(encoding="utf-8").splitlines()]
    counts = Counter()
    for kept, left_out in folds_of(rows):
        rule = rule_from(kept)
        counts.update((row["model"], row["side"], outcome(row, *rule)) for row in left_out)
    for (model, side, how), count in sorted(counts.items()):
        click.echo(f"{model}, {side}: {count} {how}")
    (bias, *weights), likely, question = rule_from(rows)
    click.echo(f"WEIGHTS = Signals{tuple(round(float(each), 2) for each in weights)}")
    click.echo(f"BIAS = {bias:.2f}\nLIKELY = {likely:.2f}\nQUESTION = {question:.2f}")


if __name__ == "__main__":
    main()
