"""Laying out a project, checking it from the command line, and running the tests that we wrote."""

import json
import os
import subprocess
import sys
from contextlib import chdir
from textwrap import dedent
from unittest import mock

from tests.cli.running import advval


class Project:
    def __init__(self, root, files):
        self.root = root
        self.write({"pyproject.toml": "", **files})

    def write(self, files):
        for name, text in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_text(dedent(text).lstrip("\n"), encoding="utf-8")

    def edit(self, name, old, new):
        text = (self.root / name).read_text(encoding="utf-8")
        assert old in text
        (self.root / name).write_text(text.replace(old, new), encoding="utf-8")

    def run(self, *command, **variables):
        return subprocess.run(
            command, cwd=self.root, env=os.environ | variables, capture_output=True, text=True
        )

    def results(self, *arguments, **variables):
        flags = ("--no-model", "--json", "--time-budget", "60")
        with chdir(self.root), mock.patch.dict(os.environ, variables):
            # A process reads its time zone as it starts.
            done = advval("check", *arguments, *flags, new_interpreter="TZ" in variables)
        assert done.stdout, done.stderr
        return json.loads(done.stdout)["results"]

    def check(self, *arguments, **variables):
        [result] = self.results(*arguments, **variables)
        return result

    def tests_pass(self, *arguments, **variables):
        done = self.run(sys.executable, "-B", "-m", "pytest", "-q", *arguments, **variables)
        assert done.returncode in (0, 1), done.stdout
        assert done.returncode == 1 or " passed" in done.stdout
        print(done.stdout)
        return done.returncode == 0

    def commit(self):
        self.run("git", "init", "-q")
        self.run("git", "add", "-A")
        who = ("-c", "user.name=A", "-c", "user.email=a@example.invalid")
        assert self.run("git", *who, "commit", "-qm", "Start").returncode == 0


def calls_of(result):
    return [finding["call"] for finding in result["findings"]]
