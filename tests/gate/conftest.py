import os

import pytest

from tests.gate.repositories import Project


@pytest.fixture(autouse=True)
def plain_git(monkeypatch, tmp_path):
    for name in list(os.environ):
        if name.startswith("GIT_"):
            monkeypatch.delenv(name)
    settings = tmp_path / "gitconfig"
    settings.write_text(
        "[user]\nname = Ada\nemail = ada@example.org\n[maintenance]\nauto = false\n"
    )
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(settings))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")


@pytest.fixture
def project(tmp_path, monkeypatch):
    """A repository with one commit, as the current folder."""
    project = Project.create(tmp_path / "my project")
    project.commit({"app.py": "x = 1\n", "README.md": "Hello\n"})
    monkeypatch.chdir(project.root)
    return project


@pytest.fixture
def cloned(project, tmp_path):
    """The same, with its commit on a remote."""
    project.add_remote(tmp_path / "remote.git")
    project.git("push", "-u", "origin", "main")
    return project
