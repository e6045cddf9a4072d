"""Converts a checkpoint into one quantized GGUF file."""

import re
from collections.abc import Mapping
from pathlib import Path

import gguf

from adversarial_validator.models.checkpoint import Checkpoint
from adversarial_validator.models.client import OllamaClient
from adversarial_validator.models.exchange import ServerError
from adversarial_validator.models.protocols import ByteProgress
from adversarial_validator.models.server import private_server

_DRAFT = "draft"


def convert(checkpoint: Checkpoint, program: Path, scratch: Path, report: ByteProgress) -> Path:
    """Have `program` convert the checkpoint, and return the file, which lies within `scratch`.

    A server with a throwaway store does the work. The user's store may be out of our reach,
    and would be left with two full-size copies of the weights.
    """
    store = scratch / "store"
    with private_server(program, store) as server:
        client = OllamaClient(server.url)
        files = {path.name: client.upload(path) for path in checkpoint.files}
        recipe = {"files": files, "quantize": checkpoint.quantization}
        client.create(_DRAFT, recipe, lambda step: report(step.completed or 0, step.total or 0))
        blob = re.search(r"^FROM .*(sha256-\w+)$", client.show(_DRAFT).modelfile, re.MULTILINE)
    if blob is None:
        raise ServerError(server.url, "it made no GGUF file")
    converted = store / "blobs" / blob[1]
    changes: dict[str, str | None] = {}
    if checkpoint.pre_tokenizer:
        # With the wrong one, a model indents by five spaces and its code does not parse.
        changes[gguf.Keys.Tokenizer.PRE] = checkpoint.pre_tokenizer
    if checkpoint.chat_recipe:
        # From 0.30 on, Ollama may prefer the file's own template, and its system prompt, to ours.
        changes[gguf.Keys.Tokenizer.CHAT_TEMPLATE] = None
    if not changes:
        return converted
    corrected = scratch / "corrected.gguf"
    copy_with_fields(converted, corrected, changes)
    return corrected


def copy_with_fields(source: Path, destination: Path, changes: Mapping[str, str | None]) -> None:
    """Copy a GGUF file, replacing the text of some fields. None drops a field."""
    reader = gguf.GGUFReader(source)
    architecture = reader.fields[gguf.Keys.General.ARCHITECTURE].contents()
    writer = gguf.GGUFWriter(destination, architecture)
    rewritten = (gguf.Keys.General.ARCHITECTURE, *changes)
    for key, field in reader.fields.items():
        is_header = key.startswith("GGUF.")
        if is_header or key in rewritten:
            continue
        kind, *item_kinds = field.types
        value = field.contents()
        if value != []:  # The writer refuses empty arrays.
            writer.add_key_value(key, value, kind, item_kinds[0] if item_kinds else None)
    for key, text in changes.items():
        if text is not None:
            writer.add_string(key, text)
    for tensor in reader.tensors:
        writer.add_tensor(tensor.name, tensor.data, raw_dtype=tensor.tensor_type)
    try:
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
    finally:
        writer.close()
