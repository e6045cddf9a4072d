"""A real repository to review, and a scripted model in every seat."""

import json
import os
import re
import subprocess
from collections import defaultdict
from pathlib import Path
from textwrap import dedent

from click.testing import CliRunner

from adversarial_validator.cli.review import review as review_command

SCRIPT = "".join(f"echo step {number}\n" for number in range(1, 31))
"""Code that is not Python, so that only the panel has work to do."""
SPECIALISTS = ["correctness", "security", "performance", "api contract", "integration"]
SPECIALISTS += ["operational"]


class Project:
    def __init__(self, root, monkeypatch):
        for name in [name for name in os.environ if name.startswith("GIT_")]:
            monkeypatch.delenv(name)
        monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
        monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
        root.mkdir()
        monkeypatch.chdir(root)
        self.git("init", "--initial-branch=main")
        self.git("config", "user.name", "Developer")
        self.git("config", "user.email", "developer@example.invalid")
        self.commit({"deploy.sh": SCRIPT})

    def git(self, *arguments, check=True):
        return subprocess.run(["git", *arguments], capture_output=True, text=True, check=check)

    def write(self, files):
        for name, text in files.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            content = text if isinstance(text, bytes) else dedent(text).lstrip("\n").encode()
            Path(name).write_bytes(content)

    def commit(self, files=(), message="Work"):
        self.write(dict(files))
        self.git("add", "--all")
        self.git("commit", "--message", message)

    def edit_script(self):
        """Changes line 10."""
        self.write({"deploy.sh": SCRIPT.replace("step 10\n", "step ten\n")})

    def review(self, *arguments):
        """The result, with the exit code added. Errors propagate."""
        done = CliRunner().invoke(review_command, ["--json", *arguments], catch_exceptions=False)
        [result] = json.loads(done.stdout)["results"]
        return result | {"exit": done.exit_code}


def finding(problem="the path is not quoted", **changes):
    usual = {"file": "deploy.sh", "line": 10, "severity": "MEDIUM", "confidence": 6, "fix": "quote"}
    return usual | {"problem": problem} | changes


def blockers(result):
    return [
        each
        for each in result["findings"]
        if each["severity"] == "HIGH" and each["confidence"] >= 7 and not each["waiver"]
    ]


class Reviewers:
    """`says` holds, by seat, a list of findings, a raw reply, or a function of the prompt."""

    def __init__(self, ollama):
        self.says = {}
        self.prompts = defaultdict(list)
        self.questions = defaultdict(list)
        ollama.respond = self

    def __call__(self, request):
        prompt = "\n".join(message["content"] for message in request["messages"])
        seat = _seat_of(request, prompt)
        if prompt.endswith("such a fault? Answer Yes or No."):
            self.questions[seat].append(prompt)
            return "Yes" if seat in self.says else "No"
        self.prompts[seat].append(prompt)
        usual = {
            "validator": "\n```\nNo.",
            "refiner": "\n```\nNo.",
            "reading": {"asserts_it": True},
            "intent": {"called_for": True},
        }
        reply = self.says.get(seat, usual.get(seat, []))
        reply = reply(prompt) if callable(reply) else reply
        reply = {"findings": reply} if isinstance(reply, list) else reply
        return json.dumps(reply) if isinstance(reply, dict) else reply

    @property
    def heard(self):
        return {*self.questions, *self.prompts} - {"validator"}


def _seat_of(request, prompt):
    if seats := re.findall(r"^You are the (.*) reviewer", prompt, re.MULTILINE):
        return seats[-1]
    if "format" not in request:
        return "refiner" if "A review found a fault" in prompt else "validator"
    [key] = request["format"]["properties"]
    return {"test": "mapping", "asserts_it": "reading", "called_for": "intent"}[key]
