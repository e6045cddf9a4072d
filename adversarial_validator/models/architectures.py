"""The text-generating architectures that Ollama 0.24 can convert."""

_BY_SUFFIX = {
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
IMPORTABLE = {stem + suffix for suffix, stems in _BY_SUFFIX.items() for stem in stems.split()}
FAMILIES = sorted({stem for stems in _BY_SUFFIX.values() for stem in stems.split()})
