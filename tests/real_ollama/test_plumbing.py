"""These check our dealings with Ollama, and not the model's skill."""

import subprocess
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from adversarial_validator.errors import OutOfTimeError, PromptTooLargeError
from adversarial_validator.models import SilentDialog, hosts, hub, open_models
from adversarial_validator.models.client import OllamaClient
from adversarial_validator.models.importing import HubSource
from adversarial_validator.models.server import open_server
from adversarial_validator.records import Message, Prompt, Role
from adversarial_validator.settings import Settings
from tests.models.helpers import PROMPT, RecordingDialog, ask, eventually
from tests.real_ollama.conftest import THREADS

pytestmark = pytest.mark.real_ollama

FUNCTION = Prompt(
    (Message("user", "Write a Python function that adds two numbers."),),
    opening='```python\ndef add(a, b):\n    """Return the sum of a and b."""',
    stop=("\n```",),
    max_tokens=12,
    temperature=0,
    seed=0,
)


@pytest.fixture
def client(real_model: str) -> Iterator[OllamaClient]:
    with open_server(None, SilentDialog()) as server:
        yield OllamaClient(server.url)


def ask_afresh(client: OllamaClient, model: str, prompt: Prompt, seconds: float = 120) -> str:
    settings = Settings(host=client.url, model=model, cache=False, threads=THREADS)
    with open_models(settings, SilentDialog()) as models:
        return ask(models[Role.GENERATOR], prompt, seconds).text


def imported_name(model: str) -> str:
    return HubSource(model.removeprefix("hf:")).ollama_name


def test_install_was_offered_and_the_import_left_no_scratch(installation) -> None:
    assert "conda-forge" in installation.dialog.questions[0]
    assert not list(Path(installation.variables["ADVVAL_CACHE_DIR"]).glob("import-*"))


def test_pre_tokenizer_is_mended(client: OllamaClient, real_model: str) -> None:
    assert client.show(imported_name(real_model)).model_info["tokenizer.ggml.pre"] == "smollm"


def test_template_leaves_the_opening_open_and_adds_no_system_prompt(
    client: OllamaClient, real_model: str
) -> None:
    def render(*roles: str) -> str:
        messages = [{"role": role, "content": str(turn)} for turn, role in enumerate(roles)]
        request = {"model": imported_name(real_model), "messages": messages}
        return client.render(request, float("inf"), lambda: None)

    start = "<|im_start|>user\n0<|im_end|>\n<|im_start|>assistant\n"
    assert render("user") == start
    assert render("user", "assistant", "user", "assistant") == (
        f"{start}1<|im_end|>\n<|im_start|>user\n2<|im_end|>\n<|im_start|>assistant\n3"
    )


def test_opening_is_continued_with_four_spaces(client: OllamaClient, real_model: str) -> None:
    text = ask_afresh(client, real_model, FUNCTION)
    assert text.startswith(FUNCTION.opening)
    body = text.removeprefix(FUNCTION.opening).lstrip("\n")
    assert len(body) - len(body.lstrip(" ")) == 4


def test_template_that_closes_the_opening_is_noticed(client: OllamaClient, real_model: str) -> None:
    template = "{{ range .Messages }}<|im_start|>{{ .Role }}\n{{ .Content }}<|im_end|>\n{{ end }}"
    recipe = {"from_": imported_name(real_model), "template": f"{template}<|im_start|>assistant\n"}
    client.create("closing", recipe, lambda step: None)
    settings = Settings(host=client.url, model="closing", threads=THREADS)
    with open_models(settings, SilentDialog()) as models:
        reply = ask(models[Role.GENERATOR], replace(FUNCTION, max_tokens=1))
    assert reply.tokens > 1, "room is added only where the model must write the opening itself"


def test_overflow_is_refused(client: OllamaClient, real_model: str) -> None:
    too_long = replace(PROMPT, messages=(Message("user", "1, " * 5000),))
    with pytest.raises(PromptTooLargeError):
        ask_afresh(client, real_model, too_long)


def test_server_is_free_again_after_a_deadline(client: OllamaClient, real_model: str) -> None:
    counting = replace(FUNCTION, opening="1, 2, 3, 4, 5,", stop=(), max_tokens=8000)
    with pytest.raises(OutOfTimeError):
        ask_afresh(client, real_model, counting, seconds=0.05)
    assert ask_afresh(client, real_model, FUNCTION) != FUNCTION.opening


@pytest.mark.skipif(sys.platform == "win32", reason="lists processes with ps")
def test_server_and_runner_are_stopped_afterwards(real_model: str) -> None:
    def processes() -> str:
        return subprocess.check_output(["ps", "-A", "-ww", "-o", "args"], text=True)

    with open_server(None, SilentDialog()) as server:
        ask_afresh(OllamaClient(server.url), real_model, FUNCTION)
        assert f"{server.program} runner" in processes()
    assert not hosts.is_listening(urlsplit(server.url).port)
    assert eventually(lambda: str(server.program) not in processes())


def test_download_states_its_size_and_shows_progress(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    dialog = RecordingDialog(True)
    checkpoint = hub.fetch("HuggingFaceTB/SmolLM2-135M-Instruct", dialog, agreed=False)
    assert checkpoint.folder.is_relative_to(tmp_path)
    assert checkpoint.missing == []
    assert f"({checkpoint.size / 1e6:.0f} MB)" in dialog.questions[0]
    assert any(0.1 < completed / total < 0.9 for completed, total in dialog.steps)
    assert dialog.steps[-1] == (checkpoint.size, checkpoint.size)
