import pytest

from adversarial_validator.errors import ModelError
from adversarial_validator.models import SilentDialog, open_models
from adversarial_validator.models.provision import FALLBACK, FALLBACK_MODEL
from adversarial_validator.records import ModelIdentity, Role
from adversarial_validator.settings import DEFAULT_MODEL, Settings
from tests.models.helpers import RecordingDialog, model_on
from tests.scripted_ollama import ScriptedOllama


@pytest.mark.parametrize("name", ["scripted", "scripted:latest", "Scripted"])
def test_installed_model_opens_without_loading(ollama: ScriptedOllama, name: str) -> None:
    digest = ollama.models["scripted:latest"]["digest"]
    assert model_on(ollama, model=name).identity == ModelIdentity(name, digest, ollama.version)
    assert "/api/chat" not in ollama.paths


def test_each_role_can_have_its_own_model(ollama: ScriptedOllama) -> None:
    ollama.install("other")
    settings = Settings(host=ollama.host, model=ollama.model, refiner_model="other")
    with open_models(settings, SilentDialog()) as models:
        assert models[Role.GENERATOR] is models[Role.ADVERSARY]
        assert models[Role.REFINER].identity.name == "other"


def test_dead_server_is_named() -> None:
    with ScriptedOllama() as stopped:
        pass
    with pytest.raises(ModelError, match=f"{stopped.host}.*ollama serve"):
        model_on(stopped)


def test_nothing_is_pulled_unasked(ollama: ScriptedOllama) -> None:
    with pytest.raises(ModelError, match="ollama pull absent"):
        model_on(ollama, model="absent")
    assert "/api/pull" not in ollama.paths


def test_pull_states_the_size_and_shows_progress(ollama: ScriptedOllama) -> None:
    ollama.pullable.add(DEFAULT_MODEL)
    dialog = RecordingDialog(True)
    assert model_on(ollama, dialog, model=None).identity.name == DEFAULT_MODEL
    [question] = dialog.questions
    assert "4.7 GB" in question
    assert dialog.steps == [(0, 900), (900, 900), (1000, 1000)]


def test_named_model_is_never_replaced(ollama: ScriptedOllama) -> None:
    dialog = RecordingDialog(True, True)
    with pytest.raises(ModelError, match="could not be pulled: pull model manifest"):
        model_on(ollama, dialog, model=DEFAULT_MODEL)
    assert len(dialog.questions) == 1


def test_model_too_new_for_the_server_is_not_blamed_on_the_network(ollama: ScriptedOllama) -> None:
    ollama.pull_error = "pull model manifest: 412: \n\nThe model requires a newer version."
    with pytest.raises(ModelError, match=r"newer Ollama than 0\.24\.0.*ollama\.com"):
        model_on(ollama, RecordingDialog(True), model="recent")


def test_fallback_can_be_refused(ollama: ScriptedOllama) -> None:
    ollama.install(FALLBACK.ollama_name)
    dialog = RecordingDialog(True, False)
    with pytest.raises(ModelError, match="advval setup"):
        model_on(ollama, dialog, model=None)
    assert "could not be pulled" in dialog.messages[0]
    assert "weaker" in dialog.questions[1]
    with pytest.raises(ModelError, match=DEFAULT_MODEL):
        model_on(ollama, model=None)


def test_accepted_fallback_serves_until_the_default_arrives(ollama: ScriptedOllama) -> None:
    ollama.install(FALLBACK.ollama_name)
    assert model_on(ollama, RecordingDialog(True, True), model=None).identity.name == FALLBACK_MODEL

    later = RecordingDialog()
    assert model_on(ollama, later, model=None).identity.name == FALLBACK_MODEL
    assert later.questions == []
    assert "weaker" in later.messages[0]

    ollama.install(DEFAULT_MODEL)
    assert model_on(ollama, model=None).identity.name == DEFAULT_MODEL


@pytest.mark.parametrize("name", ["big:cloud", "big:120b-CLOUD", "innocent"])
def test_remote_model_is_refused_before_it_is_addressed(ollama: ScriptedOllama, name: str) -> None:
    ollama.install("innocent", remote_host="https://example.invalid")
    with pytest.raises(ModelError, match="would send your code"):
        model_on(ollama, RecordingDialog(True), model=name)
    assert set(ollama.paths) <= {"/api/tags"}


def test_embedding_model_is_refused(ollama: ScriptedOllama) -> None:
    ollama.install("vectors", capabilities=["embedding"])
    with pytest.raises(ModelError, match="chat model"):
        model_on(ollama, model="vectors")
