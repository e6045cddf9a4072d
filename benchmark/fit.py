"""Fit the rule that decides when a model's reference is believed.

    python benchmark/fit.py benchmark/measures/evidence.jsonl

The rows come from `gather.py`. This prints the figures of a cross-validation that leaves out one
task at a time, and then the numbers for `engine/oracles/references/rule.py`.
"""

import json
import re
from pathlib import Path

import click
import numpy as np
from scipy.optimize import minimize

from adversarial_validator.engine.oracles.references.rule import Signals

SIGNS = Signals(1, -1, 1, -1, 1, 1, 1, 1)
"""With so few cases, a signal may count only in the direction that it means."""
PENALTY = 1.0
"""On the squared weights of the signals, once each is scaled to a deviation of 1."""
FALSE_ALARMS = 0.04
"""The share of correct functions that may be called buggy."""
QUESTIONS = 0.25
"""The share of correct functions that may draw a question."""


def task_of(row: dict) -> str:
    """Two cases of one task are alike, so they are left out together."""
    return re.sub(r"(/\d+).*", r"\1", row["id"].removesuffix("-bare"))


def signals_of(dispute: dict) -> list[float]:
    return [1.0, *(float(dispute["signals"][name]) for name in Signals._fields)]


def fitted(rows: list[dict]) -> np.ndarray:
    """Return the bias and the weights of a logistic regression. Each function weighs the same."""
    disputes = [(each, 1 / len(row["disputes"])) for row in rows for each in row["disputes"]]
    signals = np.array([signals_of(each) for each, _ in disputes])
    scales = np.where(signals.std(axis=0) > 0, signals.std(axis=0), 1)
    signs = np.array([1 if each["is_right"] else -1 for each, _ in disputes])
    shares = np.array([share for _, share in disputes])

    def loss(weights: np.ndarray) -> float:
        errors = np.logaddexp(0, -signs * (signals / scales @ weights))
        return shares @ errors + PENALTY * weights[1:] @ weights[1:] / 2

    bounds = [(None, None), *((0, None) if sign > 0 else (None, 0) for sign in SIGNS)]
    return minimize(loss, np.zeros(len(bounds)), bounds=bounds).x / scales


def leading(row: dict, weights: np.ndarray) -> tuple[float, bool]:
    """Return the score of the function's likeliest dispute, and whether that shows the bug."""
    scored = ((weights @ signals_of(each), each["shows_bug"]) for each in row["disputes"])
    return max(scored, key=lambda pair: pair[0], default=(-np.inf, False))


def conviction(row: dict, weights: np.ndarray) -> float:
    """Return the best score among the disputes that can be more than a question."""
    disputes = [each for each in row["disputes"] if Signals(**each["signals"]).can_convict]
    return leading({"disputes": disputes}, weights)[0]


def cut_off(scores: list[float], share: float) -> float:
    """Return a score that at most this share of the correct functions reach."""
    return sorted(scores, reverse=True)[int(share * len(scores))] + 0.05


def rule_from(rows: list[dict]) -> tuple[np.ndarray, float, float]:
    """The cut-offs are set on scores that were predicted without the function's own task."""
    weights = {
        task: fitted([r for r in rows if task_of(r) != task]) for task in set(map(task_of, rows))
    }
    correct = [(row, weights[task_of(row)]) for row in rows if row["side"] == "correct"]
    likely = cut_off([conviction(*each) for each in correct], FALSE_ALARMS)
    return fitted(rows), likely, cut_off([leading(*each)[0] for each in correct], QUESTIONS)


@click.command(help=__doc__)
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def main(file: Path) -> None:
    rows = [json.loads(line) for line in file.read_text(encoding="utf-8").splitlines()]
    rows = [row for row in rows if not row["breaks_example"]]  # These need no model.
    rules = {
        task: rule_from([r for r in rows if task_of(r) != task]) for task in set(map(task_of, rows))
    }
    for model in sorted({row["model"] for row in rows}):
        for side in ("buggy", "correct"):
            own = [row for row in rows if (row["model"], row["side"]) == (model, side)]
            flagged = shown = 0
            for row in own:
                weights, likely, question = rules[task_of(row)]
                score, shows_bug = leading(row, weights)
                if conviction(row, weights) >= likely:
                    flagged += 1
                elif score >= question and (shows_bug or side == "correct"):
                    shown += 1
            click.echo(f"{model}, {len(own)} {side}: {flagged} flagged, {shown} more in a question")
    (bias, *weights), likely, question = rule_from(rows)
    click.echo(f"WEIGHTS = {Signals(*(round(float(each), 2) for each in weights))}")
    click.echo(f"BIAS = {bias:.2f}\nLIKELY = {likely:.2f}\nQUESTION = {question:.2f}")


if __name__ == "__main__":
    main()
