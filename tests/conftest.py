import gc
import os
from collections.abc import Iterator
from contextlib import nullcontext

import pytest

from adversarial_validator.sandbox.reuse import reusing_workers
from tests.scripted_ollama import ScriptedOllama


def pytest_collection_finish() -> None:
    """As `advval` does for itself: a search makes many objects and little garbage."""
    gc.freeze()
    gc.set_threshold(50_000)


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
    # A pytest that a test starts would spend most of its time loading plugins.
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.setenv("PYTEST_ADDOPTS", "-p hypothesispytest")


@pytest.fixture(autouse=True, scope="module")
def warm_sandboxes(request: pytest.FixtureRequest) -> Iterator[None]:
    """Share supervisors as `advval check` does, except in the tests of how they start and end."""
    with nullcontext() if request.path.parent.name == "sandbox" else reusing_workers():
        yield


@pytest.fixture
def ollama() -> Iterator[ScriptedOllama]:
    with ScriptedOllama() as server:
        yield server
    if server.failures:
        pytest.fail(server.failures[0], pytrace=False)
