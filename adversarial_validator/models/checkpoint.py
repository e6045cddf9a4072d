"""A model as its makers publish it: a folder of safetensors weights and JSON files."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from adversarial_validator.errors import ModelError

_FILE_PATTERNS = ("*.safetensors", "*.json", "tokenizer.model", "chat_template.jinja")

# Below this, 4-bit weights cost much skill and save little time.
_SMALL_MODEL_BYTES = 1_500_000_000

# The text-generating architectures that Ollama 0.24 can convert, by the ending of their names.
_ARCHITECTURES = {
    "ForCausalLM": (
        "Cohere DeepseekOCR DeepseekV3 Gemma Gemma2 Gemma3 Gemma4 Glm4MoeLite GptOss Laguna Lfm2 "
        "Lfm2Moe Llama Ministral3 Mixtral NemotronH Olmo3 Phi3 Qwen2 Qwen3Next"
    ),
    "ForConditionalGeneration": (
        "Gemma3 Gemma3n Gemma4 GlmOcr Lfm2Vl Llama4 Mistral3 Mllama Qwen2_5_VL Qwen3_5 Qwen3_5Moe "
        "Qwen3VL Qwen3VLMoe"
    ),
    "": "NemotronH_Nano_Omni_Reasoning_V3 NemotronH_Nano_VL_V2",
}
_IMPORTABLE = {stem + end for end, stems in _ARCHITECTURES.items() for stem in stems.split()}
_FAMILIES = sorted({stem for stems in _ARCHITECTURES.values() for stem in stems.split()})

# ChatML that leaves a final assistant message open, and adds no system prompt.
_CHATML = (
    "{{ range $index, $message := .Messages }}"
    "{{ if $index }}<|im_end|>\n{{ end }}"
    "<|im_start|>{{ $message.Role }}\n{{ $message.Content }}"
    '{{ if and (eq (len (slice $.Messages $index)) 1) (ne $message.Role "assistant") }}'
    "<|im_end|>\n<|im_start|>assistant\n"
    "{{ end }}{{ end }}"
)


@dataclass(frozen=True)
class Checkpoint:
    folder: Path

    @property
    def files(self) -> list[Path]:
        matches = {path for pattern in _FILE_PATTERNS for path in self.folder.glob(pattern)}
        return sorted(path for path in matches if path.is_file())

    @property
    def size(self) -> int:
        return sum(path.stat().st_size for path in self.files)

    @property
    def missing(self) -> list[str]:
        """The files that an import needs and the folder lacks."""
        present = {path.name for path in self.files}
        shards = self._json("model.safetensors.index.json").get("weight_map", {}).values()
        needed = {"config.json", "tokenizer_config.json", *(shards or ["model.safetensors"])}
        if "tokenizer.model" not in present:
            needed.add("tokenizer.json")
        return sorted(needed - present)

    @property
    def quantization(self) -> str:
        return "q8_0" if self.size < _SMALL_MODEL_BYTES else "q4_K_M"

    @property
    def pre_tokenizer(self) -> str | None:
        """The GGUF name of the pre-tokenizer, where Ollama's converter fails to recognise it."""
        match self._json("tokenizer.json").get("pre_tokenizer"):
            case {
                "pretokenizers": [
                    {"type": "Digits", "individual_digits": True},
                    {"type": "ByteLevel"},
                ]
            }:
                return "smollm"
        return None

    @property
    def chat_recipe(self) -> dict[str, object]:
        """Our template and stop tokens. Empty for a chat format that is left to Ollama."""
        separate = self.folder / "chat_template.jinja"
        if separate.is_file():
            template = separate.read_text(encoding="utf-8", errors="replace")
        else:
            template = str(self._json("tokenizer_config.json").get("chat_template"))
        if "<|im_start|>" not in template or "<|im_sep|>" in template:
            return {}
        return {"template": _CHATML, "parameters": {"stop": ["<|im_end|>", "<|im_start|>"]}}

    def require_importable(self, name: str) -> None:
        """Raise unless Ollama can convert this architecture. Only config.json is needed."""
        match self._json("config.json").get("architectures"):
            case [str(architecture), *_] if architecture not in _IMPORTABLE:
                raise ModelError(
                    f"{name} is a {architecture}, which Ollama cannot import. Give --model its "
                    f"name on ollama.com, or one of these: {', '.join(_FAMILIES)}."
                )

    def _json(self, name: str) -> dict[str, Any]:
        path = self.folder / name
        try:
            return dict(json.loads(path.read_bytes()))
        except FileNotFoundError:
            return {}
        except (OSError, ValueError, TypeError) as error:
            raise ModelError(f"{path} cannot be read: {error}. Download it again.") from error
