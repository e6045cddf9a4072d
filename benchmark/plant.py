"""Plants one-token bugs in a copy of a project, and counts what `check --changed` makes of them.

python benchmark/plant.py CHECKOUT PACKAGE_FOLDER

The seed picks the documented public functions and the tokens. A planted bug may change no result.
"""

import ast
import json
import random
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import click
from measures.processes import ADVVAL, measure

from adversarial_validator.engine.edits import Edit, mutants_of
from adversarial_validator.source.outline import Outline
from adversarial_validator.source.targets import Target, find_targets

_TOKEN = re.compile(r"\s*(?:\w+|[^\w\s]+)\s*")


@click.command(help=__doc__)
@click.argument("checkout", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("package")
@click.option("--bugs", default=10)
@click.option("--seed", default=0)
@click.option("--without-tests", is_flag=True, help="Leave only the docstrings to go by.")
def plant(checkout: Path, package: str, bugs: int, seed: int, without_tests: bool) -> None:
    with tempfile.TemporaryDirectory() as name:
        copy = Path(name, "project")
        left_out = shutil.ignore_patterns(".git", ".venv", *["tests"] * without_tests)
        shutil.copytree(checkout, copy, ignore=left_out)
        identity = ["-c", "user.name=advval", "-c", "user.email=advval@localhost"]
        for command in (["init"], ["add", "."], [*identity, "commit", "-m", "As released"]):
            subprocess.run(["git", *command], cwd=copy, check=True, capture_output=True)
        planted = _plant(find_targets(str(copy / package)), bugs, random.Random(seed))
        command = [*ADVVAL, "check", "--changed", "--no-model", "--json"]
        run = measure(command, copy, ADVVAL_CACHE_DIR=str(Path(name, "cache")))
    outcomes = []
    for result in json.loads(run.output)["results"]:
        original, change = planted[result["target"].rpartition("::")[2]]
        outcomes.append(_outcome(result, original))
        repairs = [repair["description"] for repair in result["repairs"]]
        click.echo(f"{outcomes[-1]:<20} {original.name}: {change} {' '.join(repairs)}")
    counts = ", ".join(f"{outcomes.count(kind)} {kind}" for kind in sorted(set(outcomes)))
    click.echo(f"{len(planted)} planted, {len(outcomes)} checked in {run.seconds:.0f} s: {counts}")


def _plant(targets: list[Target], count: int, rng: random.Random) -> dict[str, tuple[Outline, str]]:
    planted: dict[str, tuple[Outline, str]] = {}
    for target in rng.sample(targets, len(targets)):
        if len(planted) == count:
            break
        assert target.path
        code = Outline(target.path.read_text(encoding="utf-8"), target.name)
        edits = [edit for edit in mutants_of(code) if _is_one_token(edit, code)]
        is_public = not any(part.startswith("_") for part in target.name.split("."))
        if edits and is_public and code.docstring and target.name not in planted:
            edit = rng.choice(edits)
            target.path.write_text(changed := edit.applied_to(code), encoding="utf-8")
            old, new = (text.split("\n")[edit.line - 1].strip() for text in (code.source, changed))
            planted[target.name] = (code, f"`{old}` -> `{new}`")
    return planted


def _is_one_token(edit: Edit, code: Outline) -> bool:
    return all(map(_TOKEN.fullmatch, (edit.text, code.source[edit.start : edit.stop])))


def _outcome(result: dict, original: Outline) -> str:
    if result["verdict"] != "fixed":
        return "found" if result["verdict"] == "bug" else f"missed, {result['verdict']}"
    repaired = Outline(result["fixed_source"], original.name).function
    return "restored" if ast.dump(repaired) == ast.dump(original.function) else "repaired otherwise"


if __name__ == "__main__":
    plant()
