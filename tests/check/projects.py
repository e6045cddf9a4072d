"""Small projects on disk, and `advval check` in the test's own process."""

import json
import subprocess
from dataclasses import dataclass
from textwrap import dedent

import click

from adversarial_validator.cli.check import check as command
from adversarial_validator.commands.check.selection import Selector
from adversarial_validator.errors import AdvvalError
from adversarial_validator.source.project import Project
from tests.cli.running import write

ONE = "def one(n):\n    return 1\n"


def lay_out(files):
    for name, text in files.items():
        write(name, dedent(text).lstrip("\n"))


def git(*arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    subprocess.run(["git", *identity, *arguments], check=True, capture_output=True)


def commit(files):
    lay_out(files)
    git("init", "--initial-branch=main")
    git("add", "--all")
    git("commit", "--message=Change")


def selected(spec=".", **options):
    return [target.label for target in Selector(Project(), **options).select(spec).targets]


@dataclass
class Done:
    code: int
    out: str
    err: str

    @property
    def results(self):
        return {result["target"]: result for result in json.loads(self.out)["results"]}


def check(capsys, *arguments, model=None):
    flags = ["--host", model.host, "--model", model.model] if model else ["--no-model"]
    message = ""
    try:
        code = command.main([*flags, "--jobs=1", *arguments], standalone_mode=False)
    except (AdvvalError, click.ClickException) as error:
        code, message = error.exit_code, str(error)
    out, err = capsys.readouterr()
    return Done(code, out, err + message)
