"""Real Ollama and a real model, set up from nothing by the product's own code."""

import os
from dataclasses import dataclass

import pytest

from adversarial_validator.models import open_models
from adversarial_validator.settings import Settings
from tests.models.helpers import RecordingDialog

MODEL = "hf:HuggingFaceTB/SmolLM2-135M-Instruct"
THREADS = 1
"""Ollama's threads spin while they wait for each other, which is ruinous beside other tests."""


@dataclass(frozen=True)
class Installation:
    model: str
    variables: dict[str, str]
    dialog: RecordingDialog


@pytest.fixture(scope="session")
def installation(tmp_path_factory: pytest.TempPathFactory) -> Installation:
    """Ollama and the model in empty folders. Only the Hugging Face cache is the user's."""
    root = tmp_path_factory.mktemp("real-ollama")
    variables = {
        "ADVVAL_CACHE_DIR": str(root / "cache"),
        "ADVVAL_PRIVATE_OLLAMA": "1",
        "OLLAMA_MODELS": str(root / "models"),
    }
    dialog = RecordingDialog(True, True)
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("OLLAMA_")]:
            patch.delenv(name)
        for name, value in variables.items():
            patch.setenv(name, value)
        with open_models(Settings(model=MODEL), dialog):
            return Installation(MODEL, variables, dialog)


@pytest.fixture
def real_model(
    installation: Installation, isolated_environment: None, monkeypatch: pytest.MonkeyPatch
) -> str:
    """A value for `--model`. The test and the programs it starts will find that model ready."""
    for name, value in installation.variables.items():
        monkeypatch.setenv(name, value)
    return installation.model
