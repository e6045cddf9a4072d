"""Timing every feature through every way in, on a small input and a large one."""

import ast
import asyncio
import json
import os
import shlex
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import click
import httpx

from measures.processes import ADVVAL


class Input(NamedTuple):
    """A module of Python's own library, which nobody has tuned advval to."""

    module: str
    function: str
    class_name: str
    description: str
    """For `write`."""


INPUTS = {
    "small": Input(
        "graphlib",
        "TopologicalSorter.add",
        "TopologicalSorter",
        "def initials(name: str) -> str: the first letter of each word, in capitals.",
    ),
    "large": Input(
        "difflib",
        "SequenceMatcher.find_longest_match",
        "SequenceMatcher",
        "def seconds(text: str) -> int: read a duration such as '1d 2h 30m 5s'. The parts may "
        "come in any order, and each is optional. An unknown or repeated unit raises ValueError.",
    ),
}
PASTES = {"small": ("colorsys", "rgb_to_hsv"), "large": ("posixpath", "normpath")}
FILE = "subject.py"
_API = """
import sys
from adversarial_validator import Settings, validate
validate(sys.argv[1], settings=Settings(model=sys.argv[2] or None, use_model=bool(sys.argv[2])))
"""


class Scene(NamedTuple):
    """A repository that holds the module, with one harmless edit that is not committed."""

    folder: Path
    given: Input
    paste: str
    model: str

    @property
    def target(self) -> str:
        return f"{FILE}::{self.given.function}"

    @property
    def flags(self) -> list[str]:
        return ["--model", self.model] if self.model else ["--no-model"]

    def advval(self, *arguments: str, text: str = "") -> None:
        self.run([*ADVVAL, *arguments, *self.flags], text)

    def run(self, command: list[str], text: str = "") -> None:
        done = subprocess.run(command, cwd=self.folder, input=text, capture_output=True, text=True)
        if done.returncode not in (0, 1) or "Traceback" in done.stderr:
            raise click.ClickException(f"{shlex.join(command)} failed: {done.stderr[-500:]}")


def _over_mcp(scene: Scene) -> None:
    from mcp import Client, StdioServerParameters

    command, *arguments = [*ADVVAL, "mcp", *scene.flags]
    server = StdioServerParameters(
        command=command, args=arguments, cwd=scene.folder, env=dict(os.environ)
    )

    async def call() -> bool:
        async with Client(server, read_timeout_seconds=3600) as client:
            return (await client.call_tool("validate_function", {"path": scene.target})).is_error

    if asyncio.run(call()):
        raise click.ClickException("The MCP server answered with an error.")


def _in_the_studio(scene: Scene) -> None:
    command = [*ADVVAL, "studio", "--no-browser", "--port", "0", *scene.flags]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, cwd=scene.folder, text=True, **pipes) as studio:
        try:
            origin, token = studio.stdout.readline().strip().split("/?token=")
            options = {"params": {"token": token}, "trust_env": False, "timeout": None}
            with httpx.Client(base_url=origin, **options) as client:
                form = {"kind": "validation", "code": scene.paste}
                run = client.post("/api/runs", json=form).raise_for_status().json()["id"]
                client.get(f"/api/runs/{run}/events").raise_for_status()
        finally:
            studio.terminate()


FEATURES: dict[str, Callable[[Scene], None]] = {
    "paste": lambda scene: scene.advval(text=f"{scene.paste}\nEND\ny\n"),
    "function": lambda scene: scene.advval("check", scene.target),
    "class": lambda scene: scene.advval("check", f"{FILE}::{scene.given.class_name}"),
    "project": lambda scene: scene.advval("check", "."),
    "against": lambda scene: scene.advval("check", "--against", "HEAD"),
    "tests-out": lambda scene: scene.advval("check", scene.target, "--tests-out", "test_new.py"),
    "review": lambda scene: scene.advval("review"),
    "write": lambda scene: scene.advval("write", scene.given.description),
    "improve": lambda scene: scene.advval("improve", scene.target),
    "api": lambda scene: scene.run([sys.executable, "-c", _API, scene.target, scene.model]),
    "mcp": _over_mcp,
    "studio": _in_the_studio,
}
_NEED_A_MODEL = ("write", "improve")


@click.command()
@click.option("--model", default="", help="Without one, write and improve are left out.")
@click.option("--only", type=click.Choice([*FEATURES]), multiple=True)
@click.option("--size", "sizes", type=click.Choice([*INPUTS]), multiple=True)
def features(model: str, only: tuple[str, ...], sizes: tuple[str, ...]) -> None:
    """Each feature through each way in, from its start to its result, with an empty cache.

    The time is split into the model's reading, its writing, and the rest, which is ours.
    """
    click.echo("| feature | input | reading | writing | ours |\n|---|---|---|---|---|")
    for name in only or [each for each in FEATURES if model or each not in _NEED_A_MODEL]:
        for size in sizes or INPUTS:
            with tempfile.TemporaryDirectory() as folder:
                cache = Path(folder, "cache")
                os.environ["ADVVAL_CACHE_DIR"] = str(cache)
                scene = _scene(Path(folder, "project"), size, model)
                start = time.perf_counter()
                FEATURES[name](scene)
                seconds = time.perf_counter() - start
                replies = [json.loads(file.read_bytes()) for file in cache.glob("replies/*/*")]
            waited = sum(reply["seconds"] for reply in replies)
            reading = sum(reply["reading_seconds"] for reply in replies)
            times = (f"{part:.1f} s" for part in (reading, waited - reading, seconds - waited))
            click.echo(f"| {name} | {size} | {' | '.join(times)} |")


def _scene(folder: Path, size: str, model: str) -> Scene:
    given = INPUTS[size]
    source = _library_source(given.module)
    folder.mkdir()
    (folder / FILE).write_text(source, encoding="utf-8")
    author = ["-c", "user.name=advval", "-c", "user.email=advval@example.invalid"]
    for step in (["init", "-q"], ["add", "."], [*author, "commit", "-qm", "Start"]):
        subprocess.run(["git", *step], cwd=folder, check=True)
    last = _function_in(source, given.function.rpartition(".")[2]).body[-1]
    lines = source.splitlines(keepends=True)
    lines.insert(last.lineno - 1, f"{' ' * last.col_offset}_unused = None\n")
    (folder / FILE).write_text("".join(lines), encoding="utf-8")
    module, name = PASTES[size]
    paste = ast.unparse(_function_in(_library_source(module), name))
    return Scene(folder, given, f"import os\n\n{paste}\n", model)


def _library_source(module: str) -> str:
    return Path(sysconfig.get_path("stdlib"), f"{module}.py").read_text(encoding="utf-8")


def _function_in(source: str, name: str) -> ast.FunctionDef:
    nodes = ast.walk(ast.parse(source))
    return next(node for node in nodes if isinstance(node, ast.FunctionDef) and node.name == name)
