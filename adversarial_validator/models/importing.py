"""Imports `hf:OWNER/NAME`, or a folder of weights, into Ollama."""

import glob
import hashlib
import os
import re
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from adversarial_validator.errors import ModelError
from adversarial_validator.models import install, locations
from adversarial_validator.models.checkpoint import Checkpoint
from adversarial_validator.models.client import OllamaClient
from adversarial_validator.models.exchange import ServerError
from adversarial_validator.models.protocols import SetupDialog, size_in_words
from adversarial_validator.models.server import system_program

_RECIPE_VERSION = 1
"""Part of an imported model's name. Raise it when imports change, so that they are redone."""

_SCRATCH_PER_CHECKPOINT_BYTE = 3.5
_NO_TEMPLATE = ("", "{{ .Prompt }}")


@dataclass(frozen=True)
class HubSource:
    repository: str

    @property
    def ollama_name(self) -> str:
        return _ollama_name(self.repository.partition("/")[2], self.repository.lower())

    def fetch(self, dialog: SetupDialog, *, agreed: bool) -> Checkpoint:
        from adversarial_validator.models import hub

        return hub.fetch(self.repository, dialog, agreed=agreed)


@dataclass(frozen=True)
class FolderSource:
    folder: Path

    @property
    def ollama_name(self) -> str:
        """A name that changes with the files, so that retrained weights are imported again."""
        stats = [(path.name, path.stat()) for path in Checkpoint(self.folder).files]
        versions = [(name, stat.st_size, stat.st_mtime_ns) for name, stat in stats]
        return _ollama_name(self.folder.name, repr((str(self.folder), versions)))

    def fetch(self, dialog: SetupDialog, *, agreed: bool) -> Checkpoint:
        return Checkpoint(self.folder)


def source_of(model: str) -> HubSource | FolderSource | None:
    """Return where to import `model` from, or None for an ordinary Ollama name."""
    if model.startswith("hf:"):
        if not re.fullmatch(r"hf:\w[\w.-]*/\w[\w.-]*", model, re.ASCII):
            raise ModelError(f"{model!r} is not a model's name. Write it as hf:OWNER/NAME.")
        return HubSource(model.removeprefix("hf:"))
    # pathlib raises for an unknown `~user` or an overlong name, where these just find nothing.
    folder = Path(os.path.expanduser(model))  # noqa: PTH111
    if glob.glob("*.safetensors", root_dir=folder):  # noqa: PTH207
        return FolderSource(folder.resolve())
    if model.startswith((".", "~")) or folder.is_absolute():
        raise ModelError(
            f"There is no folder of safetensors weights at {model}. Give --model one that has them."
        )
    return None


def import_model(
    client: OllamaClient,
    source: HubSource | FolderSource,
    dialog: SetupDialog,
    *,
    agreed: bool = False,
) -> None:
    """`agreed` says that the user has already accepted the download of the weights."""
    checkpoint = source.fetch(dialog, agreed=agreed)
    checkpoint.require_importable(str(checkpoint.folder))
    if missing := checkpoint.missing:
        raise ModelError(
            f"{checkpoint.folder} lacks {', '.join(missing)}. "
            "Choose a chat model that is published as safetensors."
        )
    program = _converter(dialog)
    try:
        _convert_and_create(client, source.ollama_name, checkpoint, program, dialog)
    except (ServerError, OSError) as error:
        detail = error.detail if isinstance(error, ServerError) else error
        raise ModelError(
            f"{checkpoint.folder} could not be imported: {detail}. "
            "Give --model its name on ollama.com, or another model."
        ) from error
    if not checkpoint.chat_recipe and client.show(source.ollama_name).template in _NO_TEMPLATE:
        dialog.say("Ollama does not know this model's chat format, so expect poor replies.")


def _convert_and_create(
    client: OllamaClient, name: str, checkpoint: Checkpoint, program: Path, dialog: SetupDialog
) -> None:
    from adversarial_validator.models.conversion import convert

    root = locations.cache_root()  # The system's temporary folder is often in memory.
    root.mkdir(parents=True, exist_ok=True)
    needed = checkpoint.size * _SCRATCH_PER_CHECKPOINT_BYTE
    if shutil.disk_usage(root).free < needed:
        raise ModelError(
            f"Importing the model needs {size_in_words(needed)} in {root} for a few minutes. "
            "Free some space, or point ADVVAL_CACHE_DIR at a larger disk."
        )
    with (
        tempfile.TemporaryDirectory(prefix="import-", dir=root) as scratch,
        dialog.progress(f"Converting the model to {checkpoint.quantization}") as report,
    ):
        weights = convert(checkpoint, program, Path(scratch), report)
        recipe = {"files": {"model.gguf": client.upload(weights)}, **checkpoint.chat_recipe}
        client.create(name, recipe, lambda step: None)


def _converter(dialog: SetupDialog) -> Path:
    """Return an Ollama to convert with. Prefer ours: later ones convert only on some machines."""
    try:
        return install.own_program(dialog, "Importing a model needs Ollama 0.24 to convert it.")
    except ModelError:
        if program := system_program():
            return program
        raise


def _ollama_name(title: str, origin: str) -> str:
    stem = re.sub(r"[^a-z0-9.]+", "-", title.lower()).strip("-.")[:60] or "model"
    tag = hashlib.sha256(f"{_RECIPE_VERSION} {origin}".encode()).hexdigest()[:8]
    return f"advval/{stem}:{tag}"
