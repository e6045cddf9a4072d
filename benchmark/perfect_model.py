"""A scripted model that is always right, behind Ollama's API. It shows what the design loses.

    python benchmark/perfect_model.py CASES.jsonl --port 11600 &
    advval check subject.py::name --model perfect --host 127.0.0.1:11600

It answers from the correct twin of the case that a prompt is about. A case is one JSON line with
`entry` and `correct`, or with `project`, `file` and `target` for a correct project beside the file.
It never reads a hidden test. Its own tests record what the twin does on the calls that a search
finds, so they are right but seldom realistic. Its figures are a scripted model's.
"""

import ast
import json
import re
import sys
import textwrap
import threading
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import click

from adversarial_validator import Settings, validate
from adversarial_validator.records import Expectation
from adversarial_validator.reports.python_text import statements_of
from adversarial_validator.source.outline import (
    Outline,
    body_of,
    first_line,
    last_line,
    parameters_of,
)

sys.path.append(str(Path(__file__).parents[1]))
from tests.scripted_ollama import Lines, ScriptedOllama, a_or_b

MAX_TESTS = 4


@dataclass(frozen=True)
class Twin:
    source: str
    name: str
    path: Path | None = None

    @property
    def code(self) -> Outline:
        return Outline(self.source, self.name)

    def body_for(self, shown: str) -> str:
        """Return the body for the signature that a prompt shows, with what that module lacks."""
        code, statements = self.code, body_of(self.code.function)
        body = "".join(code.lines[first_line(statements[0]) - 1 : last_line(code.function)])
        signature = re.findall(rf"def {code.function.name}\(.*?\)[^:\n]*:", shown, re.S)[0]
        theirs = [each.arg for each in parameters_of(ast.parse(f"{signature} ...").body[0])]
        ours = [each.arg for each in parameters_of(code.function)]
        # Where the twin uses one of their names for something else, the two change places.
        names = dict(zip(theirs, ours, strict=False)) | dict(zip(ours, theirs, strict=False))
        body = re.sub(r"(?<![\w.'\"])\w+", lambda word: names.get(word[0], word[0]), body)
        needed = [] if self.path else map(code.whole_lines, code.dependencies)
        missing = "".join(text for text in needed if text.splitlines()[0] not in shown)
        return (textwrap.indent(missing, code.indent(statements[0])) + body).rstrip()


def twins_in(file: Path) -> list[Twin]:
    twins = []
    for case in map(json.loads, file.read_text(encoding="utf-8").splitlines()):
        if "project" in case:
            path = file.parent / case["project"] / case["file"]
            twins.append(Twin(path.read_text(encoding="utf-8"), case["target"], path))
        elif case.get("correct"):
            twins.append(Twin(case["correct"], case["entry"]))
    return twins


@cache
def tests_of(twin: Twin) -> list[list[str]]:
    """Return the lines of each test."""
    result = validate(twin.path or twin.source, twin.name, settings=Settings(use_model=False))
    tests = []
    for check in result.suite.checks:
        *steps, last = statements_of(check.call)
        if check.expectation is Expectation.EQUALS and not check.doctest_output:
            tests.append([*steps, f"assert {last} == {check.expected}"])
        elif check.expectation is Expectation.RAISES:
            tests.append([*steps, f"with pytest.raises({check.expected}):", f"    {last}"])
    return tests[-MAX_TESTS:]


class PerfectModel:
    def __init__(self, twins: list[Twin]) -> None:
        self._twins = twins

    def __call__(self, request: dict) -> str | Lines:
        task, shown, *later = (message["content"] for message in request["messages"])
        twin, asked = self._twin_for(task, shown), later[0] if later else ""
        if "pytest tests" in asked:
            bodies = (textwrap.indent("\n".join(lines), "    ") for lines in tests_of(twin))
            return "```python\n" + "\n".join(
                f"def test_{n}():\n{b}\n" for n, b in enumerate(bodies, 1)
            )
        if "could expose" in asked:
            *steps, last = next(iter(tests_of(twin)), ["pass"])
            return "```python\n" + "\n".join([*steps, last.removeprefix("assert ")])
        if "A or B" in asked:
            first = asked.partition("\nB:\n")[0]
            return a_or_b(_plain(first).endswith(_plain(twin.body_for(shown))))
        margin = twin.code.indent(twin.code.function) if later else ""
        return (
            "".join(f"\n{line.removeprefix(margin)}" for line in twin.body_for(shown).split("\n"))
            + "\n```"
        )

    def _twin_for(self, task: str, shown: str) -> Twin:
        """Of the functions of that name, take the one whose module is most like the prompt."""
        name, words = re.search(r"`(\w+)`", task)[1], set(re.findall(r"\w+", shown))
        if "Python class" in task:  # The method in question is shown last.
            name = re.findall(r"^ {1,4}(?:async )?def (\w+)", shown, re.M)[-1]
        namesakes = [twin for twin in self._twins if twin.name.rpartition(".")[2] == name]
        return min(namesakes, key=lambda twin: len(words - set(re.findall(r"\w+", twin.source))))


def _plain(code: str) -> str:
    return re.sub(r"#.*|[\s'\"`]", "", code)


@click.command(help=__doc__)
@click.argument("cases", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--port", default=11600)
def main(cases: tuple[Path, ...], port: int) -> None:
    with ScriptedOllama(port) as server:
        server.install("perfect")
        server.respond = PerfectModel([twin for file in cases for twin in twins_in(file)])
        click.echo("Ready")
        threading.Event().wait()


if __name__ == "__main__":
    main()
