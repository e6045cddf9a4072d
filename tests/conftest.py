import os
from collections.abc import Iterator

import pytest

from tests.scripted_ollama import ScriptedOllama


@pytest.fixture(autouse=True)
def isolated_environment(
    monkeypatch: pytest.MonkeyPatch, tmp_path_factory: pytest.TempPathFactory
) -> None:
    """Keep each test, and the programs it starts, from the user's settings, caches and Ollama."""
    for name in list(os.environ):
        if name.startswith(("ADVVAL_", "OLLAMA_")):
            monkeypatch.delenv(name)
    private = tmp_path_factory.mktemp("private")
    monkeypatch.setenv("ADVVAL_CACHE_DIR", str(private / "cache"))
    monkeypatch.setenv("OLLAMA_MODELS", str(private / "models"))
    monkeypatch.setenv("ADVVAL_PRIVATE_OLLAMA", "1")


@pytest.fixture
def ollama() -> Iterator[ScriptedOllama]:
    with ScriptedOllama() as server:
        yield server
    if server.failures:
        pytest.fail(server.failures[0], pytrace=False)
