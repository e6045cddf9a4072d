from pathlib import Path
from types import SimpleNamespace

import gguf
import numpy as np
import pytest

from adversarial_validator.errors import ModelError
from adversarial_validator.models import hub
from adversarial_validator.models.checkpoint import Checkpoint
from adversarial_validator.models.conversion import copy_with_fields
from adversarial_validator.models.importing import FolderSource, HubSource, source_of
from tests.models.helpers import RecordingDialog, model_on, write_checkpoint
from tests.scripted_ollama import ScriptedOllama


def test_kinds_of_model_name(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    weights = write_checkpoint(tmp_path / "tuned").resolve()
    (tmp_path / "llama3").mkdir()
    assert source_of("hf:Owner/Name-1.5") == HubSource("Owner/Name-1.5")
    assert source_of("tuned") == source_of("./tuned") == FolderSource(weights)
    assert source_of("llama3") is source_of("someone/model:7b") is source_of("x" * 300) is None


@pytest.mark.parametrize(
    ("name", "words"),
    [("hf:name", "hf:OWNER/NAME"), ("hf:../name", "hf:OWNER/NAME"), ("./absent", "no folder")],
)
def test_bad_source(name: str, words: str) -> None:
    with pytest.raises(ModelError, match=words):
        source_of(name)


def test_imported_model_opens_without_a_question(ollama: ScriptedOllama) -> None:
    ollama.install(HubSource("Owner/Name").ollama_name)
    dialog = RecordingDialog()
    assert model_on(ollama, dialog, model="hf:Owner/Name").identity.name == "hf:Owner/Name"
    assert dialog.questions == []


def test_different_weights_get_different_names(tmp_path: Path) -> None:
    source = FolderSource(write_checkpoint(tmp_path))
    before = source.ollama_name
    (tmp_path / "model.safetensors").write_bytes(b"retrained weights")
    assert source.ollama_name != before
    assert HubSource("one/name").ollama_name != HubSource("other/name").ollama_name


def test_missing_shard_is_named(ollama: ScriptedOllama, tmp_path: Path) -> None:
    index = {"weight_map": {"a": "model.safetensors", "b": "second.safetensors"}}
    write_checkpoint(tmp_path, **{"model.safetensors.index": index})
    with pytest.raises(ModelError, match=r"lacks second\.safetensors"):
        model_on(ollama, model=str(tmp_path))


@pytest.mark.parametrize(
    ("architecture", "words", "questions"),
    [
        ("Qwen3ForCausalLM", "Qwen3ForCausalLM.*Mixtral", 0),
        ("Qwen2ForCausalLM", "not downloaded", 1),
    ],
)
def test_architecture_is_judged_before_the_weights_are_offered(
    ollama, tmp_path, monkeypatch, architecture, words, questions
):
    def download(repository, name, **options):
        assert name == "config.json"
        (tmp_path / name).write_text(f'{{"architectures": ["{architecture}"]}}')
        return str(tmp_path / name)

    listing = SimpleNamespace(siblings=[SimpleNamespace(rfilename="model.safetensors", size=9)])
    monkeypatch.setattr("huggingface_hub.model_info", lambda *_, **options: listing)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    dialog = RecordingDialog()
    with pytest.raises(ModelError, match=words):
        model_on(ollama, dialog, model="hf:Owner/Name")
    assert len(dialog.questions) == questions


def test_only_the_files_of_the_model_are_downloaded(tmp_path, monkeypatch):
    needed = ["config.json", "model.safetensors", "tokenizer.json", "special_tokens_map.json"]
    asked = []

    def download(repository, name, *, local_files_only=False, **options):
        if not local_files_only:
            asked.append(name)
        return str(tmp_path / name)

    names = [*needed, "all_results.json", "trainer_state.json", "onnx/config.json"]
    listing = SimpleNamespace(siblings=[SimpleNamespace(rfilename=n, size=9) for n in names])
    monkeypatch.setattr("huggingface_hub.model_info", lambda *_, **options: listing)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    hub.fetch("Owner/Name", RecordingDialog(), agreed=True)
    assert set(asked) == set(needed)


def test_folder_of_another_architecture_is_refused(ollama, tmp_path):
    write_checkpoint(tmp_path, config={"architectures": ["MistralForCausalLM"]})
    with pytest.raises(ModelError, match="MistralForCausalLM, which Ollama cannot import"):
        model_on(ollama, model=str(tmp_path))


def test_converter_is_not_installed_unasked(ollama: ScriptedOllama, tmp_path: Path) -> None:
    with pytest.raises(ModelError, match=r"to convert it.*advval setup"):
        model_on(ollama, model=str(write_checkpoint(tmp_path)))


def test_only_a_recognised_checkpoint_is_mended(tmp_path: Path) -> None:
    steps = [{"type": "Digits", "individual_digits": True}, {"type": "ByteLevel"}]
    smol = write_checkpoint(
        tmp_path / "smol",
        tokenizer={"pre_tokenizer": {"pretokenizers": steps}},
        tokenizer_config={"chat_template": "<|im_start|>"},
    )
    other = write_checkpoint(tmp_path / "other", tokenizer_config={"chat_template": "[INST]"})
    assert Checkpoint(smol).pre_tokenizer == "smollm"
    assert "template" in Checkpoint(smol).chat_recipe
    assert Checkpoint(other).pre_tokenizer is None
    assert Checkpoint(other).chat_recipe == {}


def test_mending_changes_only_the_named_fields(tmp_path: Path) -> None:
    weights = np.arange(6, dtype=np.float32).reshape(2, 3)
    writer = gguf.GGUFWriter(tmp_path / "before.gguf", "llama")
    writer.add_tokenizer_pre("default")
    writer.add_chat_template("You are helpful.")
    writer.add_token_list(["a", "é"])
    writer.add_tensor("weights", weights)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()

    changes = {"tokenizer.ggml.pre": "smollm", "tokenizer.chat_template": None}
    copy_with_fields(tmp_path / "before.gguf", tmp_path / "after.gguf", changes)

    before, after = (gguf.GGUFReader(tmp_path / name) for name in ("before.gguf", "after.gguf"))
    expected = {key: field.contents() for key, field in before.fields.items()}
    expected["tokenizer.ggml.pre"] = "smollm"
    del expected["tokenizer.chat_template"]
    expected["GGUF.kv_count"] -= 1
    assert {key: field.contents() for key, field in after.fields.items()} == expected
    assert np.array_equal(after.tensors[0].data, weights)
