"""Turning a checkpoint into one quantized GGUF file."""

import re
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
    pre_tokenizer = checkpoint.pre_tokenizer
    if pre_tokenizer is None:
        return converted
    mended = scratch / "mended.gguf"
    copy_with_pre_tokenizer(converted, mended, pre_tokenizer)
    return mended


def copy_with_pre_tokenizer(source: Path, destination: Path, pre_tokenizer: str) -> None:
    """With the wrong one, a model indents by five spaces and its code does not parse."""
    reader = gguf.GGUFReader(source)
    architecture = reader.fields[gguf.Keys.General.ARCHITECTURE].contents()
    writer = gguf.GGUFWriter(destination, architecture)
    rewritten = (gguf.Keys.General.ARCHITECTURE, gguf.Keys.Tokenizer.PRE)
    for key, field in reader.fields.items():
        is_header = key.startswith("GGUF.")
        if is_header or key in rewritten:
            continue
        kind, *item_kinds = field.types
        value = field.contents()
        if value != []:  # The writer refuses empty arrays.
            writer.add_key_value(key, value, kind, item_kinds[0] if item_kinds else None)
    writer.add_tokenizer_pre(pre_tokenizer)
    for tensor in reader.tensors:
        writer.add_tensor(tensor.name, tensor.data, raw_dtype=tensor.tensor_type)
    try:
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
    finally:
        writer.close()
