import pytest

from tests.review.scene import Project, Reviewers


@pytest.fixture
def project(tmp_path, monkeypatch):
    return Project(tmp_path / "project", monkeypatch)


@pytest.fixture
def reviewers(ollama, monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", ollama.host)
    monkeypatch.setenv("ADVVAL_MODEL", ollama.model)
    return Reviewers(ollama)
