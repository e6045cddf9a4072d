"""Downloads a checkpoint from huggingface.co into the hub's usual cache."""

from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import huggingface_hub
from huggingface_hub.errors import LocalEntryNotFoundError
from tqdm import tqdm

from adversarial_validator.errors import ModelError
from adversarial_validator.models.checkpoint import Checkpoint
from adversarial_validator.models.protocols import ByteProgress, SetupDialog, size_in_words

_LOOKUP_SECONDS = 30
# Not every JSON file: a mirror may list the logs of training and not serve them.
_NEEDED = ("*.safetensors", "*.index.json", "*config.json", "*token*", "chat_template.*")


def fetch(repository: str, dialog: SetupDialog, *, agreed: bool) -> Checkpoint:
    if checkpoint := _already_downloaded(repository):
        return checkpoint
    try:
        return _download(repository, dialog, agreed=agreed)
    except ModelError:
        raise
    except Exception as error:  # The hub passes on the errors of whichever HTTP library it uses.
        reason = str(error).partition("\n")[0].rstrip(".")
        raise ModelError(
            f"hf:{repository} could not be downloaded from huggingface.co: {reason}. "
            "Check its name and the network. A gated model also needs `hf auth login`."
        ) from error


def _already_downloaded(repository: str) -> Checkpoint | None:
    try:
        config = huggingface_hub.hf_hub_download(repository, "config.json", local_files_only=True)
    except (LocalEntryNotFoundError, ValueError):
        return None
    checkpoint = Checkpoint(Path(config).parent)
    return None if checkpoint.missing else checkpoint


def _download(repository: str, dialog: SetupDialog, *, agreed: bool) -> Checkpoint:
    details = huggingface_hub.model_info(repository, files_metadata=True, timeout=_LOOKUP_SECONDS)
    sizes = {
        file.rfilename: file.size or _size_of(repository, file.rfilename)
        for file in details.siblings or ()
        if "/" not in file.rfilename and any(fnmatch(file.rfilename, each) for each in _NEEDED)
    }
    if not any(name.endswith(".safetensors") for name in sizes):
        raise ModelError(f"hf:{repository} has no safetensors weights. Choose a model that has.")
    silent_bar = _bar_that_reports(lambda completed, total: None, 0, 0)
    config = huggingface_hub.hf_hub_download(repository, "config.json", tqdm_class=silent_bar)
    Checkpoint(Path(config).parent).require_importable(f"hf:{repository}")
    total = sum(sizes.values())
    question = f"Download {repository} ({size_in_words(total)}) from huggingface.co?"
    if not (agreed or dialog.confirm(question)):
        raise ModelError(
            f"hf:{repository} is not downloaded. Run `advval setup --model hf:{repository} --yes`."
        )
    finished = 0
    with dialog.progress(f"Downloading {repository}") as report:
        for name, size in sizes.items():
            bar = _bar_that_reports(report, finished, total)
            path = huggingface_hub.hf_hub_download(repository, name, tqdm_class=bar)
            finished += size
            report(finished, total)
    return Checkpoint(Path(path).parent)


def _size_of(repository: str, name: str) -> int:
    """Ask for one file's size, which some mirrors of the hub leave out of their listings."""
    url = huggingface_hub.hf_hub_url(repository, name)
    return huggingface_hub.get_hf_file_metadata(url, timeout=_LOOKUP_SECONDS).size or 0


def _bar_that_reports(report: ByteProgress, finished: int, total: int) -> type[Any]:
    """Return a tqdm class that calls `report`, since the hub reports progress in no other way."""

    class Bar(tqdm):  # type: ignore[misc]
        def __init__(self, *args: object, initial: int = 0, **options: object) -> None:
            super().__init__(disable=True)
            self._received = initial

        def update(self, n: float | None = 1) -> None:
            self._received += int(n or 0)
            report(min(finished + self._received, total), total)

    return Bar
