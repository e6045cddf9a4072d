"""Real repositories, and the records that a review would leave in them."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

from adversarial_validator.commands.gate.gate import judge_checkout
from adversarial_validator.commands.gate.outputs import reviewable
from adversarial_validator.commands.gate.store import Store
from adversarial_validator.project.git.repository import Repository
from adversarial_validator.records.reviewing import (
    Level,
    Profile,
    Readiness,
    ReviewFinding,
    ReviewResult,
    Specialty,
)
from adversarial_validator.records.workflows import Ending


def blocker(id="f1", **fields):
    usual = {"severity": Level.HIGH, "confidence": 9, "file": "app.py", "problem": "It crashes."}
    return ReviewFinding(
        topic=Specialty.CORRECTNESS, line=1, fix="Mend it.", id=id, **(usual | fields)
    )


def result_for(base_tree, tree, **fields):
    return ReviewResult(
        target="change",
        reason="Reviewed.",
        stop_reason=Ending.REVIEWED,
        verdict=Readiness.PUSH_READY,
        base_tree=base_tree,
        tree=tree,
        **({"profile": Profile.FULL} | fields),
    )


@dataclass
class Project:
    root: Path

    @classmethod
    def create(cls, root, *options):
        root.mkdir(parents=True)
        project = cls(root.resolve())
        project.git("init", "--template=", "-b", "main", *options)
        return project

    @property
    def repository(self):
        return Repository(self.root)

    @property
    def store(self):
        return Store(self.repository)

    def attempt(self, *arguments, **options):
        command = ["git", "-C", self.root, *arguments]
        return subprocess.run(command, capture_output=True, text=True, **options)

    def git(self, *arguments, **options):
        done = self.attempt(*arguments, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def write(self, files):
        for name, content in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())

    def commit(self, files=None, *options):
        self.write(files or {})
        self.git("add", "-A")
        self.git("commit", "-q", "-m", "Change", *options)

    def add_remote(self, folder, name="origin"):
        Project.create(folder, "--bare")
        self.git("remote", "add", name, folder)

    def review(self, files=None, *, staged=False, base=None, **fields):
        self.write(files or {})
        change = reviewable(self.repository, staged=staged, base=base)
        result = result_for(change.base_tree, change.tree, **fields)
        self.store.save(result)
        return result

    def follow(self, command):
        """Do what a refusal says."""
        *steps, review = (step.split() for step in command.split(" && "))
        for step in steps:
            self.git(*step[1:])
        assert review[:2] == ["advval", "review"]
        base = review[review.index("--base") + 1] if "--base" in review else None
        assert reviewable(self.repository, staged="--staged" in review, base=base).files
        self.review(staged="--staged" in review, base=base)

    def gate(self, **flags):
        return judge_checkout(self.repository, **flags)

    def outcome(self, **flags):
        return self.gate(**flags).outcome
