import json
import shlex
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from adversarial_validator.models import Model, SetupDialog, SilentDialog, open_models
from adversarial_validator.records import Message, Prompt, Reply, Role
from adversarial_validator.settings import Settings
from tests.scripted_ollama import ScriptedOllama

PROJECT_ROOT = Path(__file__).parents[2]
PROMPT = Prompt((Message("user", "Write f."),), max_tokens=50, temperature=0.2, seed=7)


class RecordingDialog:
    """Gives the answers in turn, and then refuses."""

    def __init__(self, *answers: bool) -> None:
        self._answers = iter(answers)
        self.questions: list[str] = []
        self.messages: list[str] = []
        self.steps: list[tuple[int, int]] = []

    def confirm(self, question: str) -> bool:
        self.questions.append(question)
        return next(self._answers, False)

    def say(self, message: str) -> None:
        self.messages.append(message)

    @contextmanager
    def progress(self, label: str) -> Iterator[Callable[[int, int], None]]:
        yield lambda completed, total: self.steps.append((completed, total))


def model_on(ollama: ScriptedOllama, dialog: SetupDialog | None = None, **changes: Any) -> Model:
    """The model outlives its block, because the scripted server is not ours to stop."""
    settings = Settings(**{"host": ollama.host, "model": ollama.model, **changes})
    with open_models(settings, dialog or SilentDialog()) as models:
        return models[Role.GENERATOR]


def ask(model: Model, prompt: Prompt = PROMPT, seconds: float = 120, **options: Any) -> Reply:
    return model.ask(prompt, deadline=time.monotonic() + seconds, **options)


def eventually(condition: Callable[[], bool]) -> bool:
    deadline = time.monotonic() + 30
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.02)
    return True


def write_program(folder: Path, python_source: str) -> Path:
    """An `ollama` command that runs the given Python."""
    folder.mkdir(parents=True, exist_ok=True)
    program = folder / "ollama"
    source = f"import sys; sys.path.insert(0, {str(PROJECT_ROOT)!r})\n{python_source}"
    program.write_text(f"#!/bin/sh\nexec {shlex.join([sys.executable, '-c', source])}\n")
    program.chmod(0o755)
    return program


def write_checkpoint(folder: Path, **json_files: object) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "model.safetensors").write_bytes(b"weights")
    for stem, content in {
        "config": {},
        "tokenizer": {},
        "tokenizer_config": {},
        **json_files,
    }.items():
        (folder / f"{stem}.json").write_text(json.dumps(content))
    return folder
