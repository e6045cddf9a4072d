"""Pulls a model from Ollama's library, once the user has agreed."""

import re
from typing import TYPE_CHECKING

from adversarial_validator.errors import ModelError
from adversarial_validator.models.client import OllamaClient
from adversarial_validator.models.exchange import ServerError
from adversarial_validator.models.protocols import SetupDialog, size_in_words

if TYPE_CHECKING:
    from ollama import ProgressResponse

# The library's default is 4-bit weights, and its tags round down: "7b" is a 4.7 GB download.
_BYTES_PER_PARAMETER = {"fp16": 2.17, "q8_0": 1.16, "": 0.67}


class PullFailedError(ModelError):
    """The user agreed to a pull, and it did not work."""


def pull(client: OllamaClient, name: str, dialog: SetupDialog) -> None:
    if not dialog.confirm(f"Ollama does not have {name}. Download it ({_likely_size(name)})?"):
        raise ModelError(
            f"Ollama does not have {name}. "
            f"Run `advval setup --model {name} --yes`, or `ollama pull {name}`."
        )
    layers: dict[str | None, tuple[int, int]] = {}
    with dialog.progress(f"Downloading {name}") as report:

        def note(step: "ProgressResponse") -> None:
            if step.total:
                layers[step.digest] = step.completed or 0, step.total
                report(*map(sum, zip(*layers.values(), strict=True)))

        try:
            client.pull(name, note)
        except ServerError as error:
            if error.detail.startswith("pull model manifest: 412"):
                raise PullFailedError(
                    f"{name} needs a newer Ollama than {client.version}. Install Ollama from "
                    "ollama.com, which advval then prefers to its own, or give --model another."
                ) from error
            raise PullFailedError(
                f"{name} could not be pulled: {error.detail.rstrip('.')}. "
                f"Check its name and the network, then run `advval setup --model {name}`."
            ) from error


def _likely_size(name: str) -> str:
    """Estimate the size from the tag, since Ollama tells it only once the download has begun."""
    tag = name.lower().partition(":")[2]
    count = re.match(r"(\d+(?:\.\d+)?)([bm])\b", tag)
    if count is None:
        return "size unknown, usually several GB"
    parameters = float(count[1]) * (1e9 if count[2] == "b" else 1e6)
    width = next(width for suffix, width in _BYTES_PER_PARAMETER.items() if tag.endswith(suffix))
    return f"about {size_in_words(parameters * width)}"
