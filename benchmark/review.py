"""Score the review on planted changes: `python benchmark/review.py --help`."""

import json
import sys
import tempfile
from collections.abc import Callable
from contextlib import chdir
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import median
from typing import Any

import click
from changes import SETS, PlantedChange, load

from adversarial_validator.agents.prompts import render_prompt
from adversarial_validator.agents.specialists import ask_for_findings
from adversarial_validator.commands.gate.outputs import reviewable
from adversarial_validator.commands.gate.store import clears
from adversarial_validator.commands.review.loop import REVIEWING_ROLES, run_review
from adversarial_validator.commands.review.panel import readings_of
from adversarial_validator.commands.review.request import ReviewRequest
from adversarial_validator.commands.workflow import WorkflowRun
from adversarial_validator.models import SilentDialog, open_model_lists
from adversarial_validator.models.failover import ModelLists
from adversarial_validator.project.git.change import Change
from adversarial_validator.project.git.repository import Repository
from adversarial_validator.records import Role
from adversarial_validator.records.reviewing import (
    SPECIALISTS,
    Profile,
    ReviewFinding,
    Showing,
    Specialty,
)
from adversarial_validator.settings import Settings


@dataclass(frozen=True)
class Outcome:
    is_blocked: bool
    findings: list[ReviewFinding]
    seconds: float
    """With stored replies counted at what they took when they were written."""
    tokens: int

    @property
    def shows_a_call(self) -> bool:
        return any(f.proof and f.call and f.showing is not Showing.APPENDIX for f in self.findings)


def reviewed(
    profile: Profile, change: Change, settings: Settings, model_lists: ModelLists
) -> Outcome:
    result = run_review(ReviewRequest(change=change, profile=profile), settings, model_lists)
    for note in (*result.unfinished, *result.notes):
        print(f"    {note}", file=sys.stderr)
    seconds = result.seconds + result.seconds_spared
    return Outcome(not clears(result, {}), [*result.findings], seconds, result.tokens_generated)


def generalist(change: Change, settings: Settings, model_lists: ModelLists) -> Outcome:
    """One prompt for everything, believed as it stands: no evidence and no cap."""
    run, findings, is_mute = WorkflowRun(settings, model_lists, []), [], False
    checklist = "faults of " + ", ".join(seat.replace("_", " ") for seat in SPECIALISTS) + " kinds"
    for reading in readings_of(change.files, "", ""):
        request = render_prompt(
            "review_change", reading=reading, specialty="only", checklist=checklist, known=()
        )
        found = ask_for_findings(run.asker, Specialty.CORRECTNESS, request, reading.part.files)
        findings += found or []
        is_mute |= found is None
    is_blocked = is_mute or any(finding.blocks for finding in findings)
    return Outcome(is_blocked, findings, run.seconds_uncached, run.tokens)


# The trivial profile is the review less its panel. Only the command line limits its size.
METHODS: dict[str, Callable[[Change, Settings, ModelLists], Outcome]] = {
    "full": lambda *given: reviewed(Profile.FULL, *given),
    "panel-only": lambda change, settings, model_lists: reviewed(
        Profile.FULL, change, settings, {Role.REVIEWER: model_lists[Role.REVIEWER]}
    ),
    "no-panel": lambda *given: reviewed(Profile.TRIVIAL, *given),
    "no-model": lambda change, settings, _: reviewed(Profile.TRIVIAL, change, settings, {}),
    "generalist": generalist,
}


def measured(
    case: PlantedChange, method: str, settings: Settings, model_lists: ModelLists
) -> Outcome:
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        case.make_repository(Path(folder))
        return METHODS[method](reviewable(Repository.around(Path(folder))), settings, model_lists)


def table_row(method: str, runs: list[tuple[PlantedChange, Outcome]]) -> str:
    faulty = [outcome for case, outcome in runs if case.fault]
    clean = [outcome for case, outcome in runs if not case.fault]
    noise = [sum(f.showing is not Showing.APPENDIX for f in each.findings) for each in clean]
    cells = (
        method,
        f"{sum(each.is_blocked for each in faulty)} of {len(faulty)}",
        f"{sum(each.is_blocked or each.shows_a_call for each in faulty)} of {len(faulty)}",
        f"{sum(each.is_blocked for each in clean)} of {len(clean)}",
        f"{sum(noise) / max(len(noise), 1):.1f}",
        f"{median(outcome.seconds for _, outcome in runs):.1f} s",
        f"{median(outcome.tokens for _, outcome in runs):.0f}",
    )
    return f"| {' | '.join(cells)} |"


@click.command()
@click.option("--set", "name", type=click.Choice(SETS), default="main")
@click.option("--method", "methods", type=click.Choice([*METHODS]), multiple=True)
@click.option("--only", metavar="ID", multiple=True, help="Run these changes alone.")
@click.option("--model")
@click.option("--host", envvar="OLLAMA_HOST")
@click.option("--out", type=click.File("w"), help="Write every finding, a line of JSON a run.")
def main(
    name: str, methods: tuple[str, ...], only: tuple[str, ...], out: Any, **flags: Any
) -> None:
    """Review each planted change in a repository of its own, by each method."""
    settings, methods = Settings(**flags), methods or tuple(METHODS)
    cases = [case for case in load(name) if case.id in only or not only]

    def score(model_lists: ModelLists) -> None:
        rows = []
        for method in methods:
            runs = []
            for case in cases:
                runs.append((case, outcome := measured(case, method, settings, model_lists)))
                label = "faulty" if case.fault else "clean"
                rules = {f.rule or "a reviewer's word" for f in outcome.findings if f.blocks}
                verdict = f"blocked: {', '.join(sorted(rules))}" if outcome.is_blocked else "passed"
                print(f"{method}  {label} {case.topic} {case.id}  {verdict}", file=sys.stderr)
                if out:
                    run = {"method": method, "id": case.id, "fault": case.fault} | asdict(outcome)
                    print(json.dumps(run), file=out, flush=True)
            rows.append(table_row(method, runs))
        print("| method | blocked | or shown | clean blocked | shown on clean | time | tokens |")
        print("|---|---|---|---|---|---|---|", *rows, sep="\n")

    if methods == ("no-model",):
        return score({})
    with open_model_lists(settings, REVIEWING_ROLES, SilentDialog()) as model_lists:
        return score(model_lists)


if __name__ == "__main__":
    main()
