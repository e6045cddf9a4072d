"""Keeps replies on disk, so that a repeated request costs nothing and gives the same text."""

import contextlib
import hashlib
import json
from collections.abc import Callable, Mapping
from dataclasses import asdict, replace
from pathlib import Path

from adversarial_validator.models.protocols import Loadable, Model, TokenProgress
from adversarial_validator.records import Prompt, Reply
from adversarial_validator.storage import write_atomically

_FORMAT = 2
"""Raise this when the same prompt would be sent differently, or stored differently."""
_OPTIONAL = ("logprobs", "tokens_read", "reading_seconds")


class CachedModel:
    def __init__(self, model: Model, folder: Path, options: Mapping[str, float]) -> None:
        """`options` are whatever shapes a reply besides the model and the prompt."""
        self.identity = model.identity
        self._model = model
        self._folder = folder
        self._options = dict(options)

    def ask(
        self, prompt: Prompt, *, deadline: float, on_progress: TokenProgress | None = None
    ) -> Reply:
        entry = self._entry_for(prompt)
        reply = _read(entry, prompt.opening)
        if reply is None:
            reply = self._model.ask(prompt, deadline=deadline, on_progress=on_progress)
            if not reply.failed:
                _write(entry, reply, prompt.opening)
        return reply

    def load_for(self, prompt: Prompt, on_wait: Callable[[], None]) -> None:
        if isinstance(self._model, Loadable) and _read(self._entry_for(prompt), "") is None:
            self._model.load_for(prompt, on_wait)

    def _entry_for(self, prompt: Prompt) -> Path:
        request = [_FORMAT, self.identity.digest, self._options, asdict(prompt)]
        key = hashlib.sha256(json.dumps(request, sort_keys=True).encode()).hexdigest()
        return self._folder / key[:2] / f"{key[2:]}.json"


def _read(entry: Path, opening: str) -> Reply | None:
    try:
        stored = json.loads(entry.read_bytes())
    except (OSError, ValueError, RecursionError):
        return None
    match stored:
        case {
            "format": version,
            "text": str(text),
            "tokens": int(tokens),
            "seconds": float(seconds),
            "cut_off": bool(cut_off),
        } if version == _FORMAT:
            text = opening + text if stored.get("continues") else text
            reply = Reply(text, tokens, seconds, cut_off, cached=True)
            return replace(reply, **{key: stored[key] for key in _OPTIONAL if key in stored})
    return None


def _write(entry: Path, reply: Reply, opening: str) -> None:
    """Store the reply without its opening, which is the user's code."""
    stored = asdict(reply) | {"format": _FORMAT, "seconds": float(reply.seconds)}
    stored |= {
        "text": reply.text.removeprefix(opening),
        "continues": reply.text.startswith(opening),
    }
    with contextlib.suppress(OSError):
        entry.parent.parent.mkdir(mode=0o700, parents=True, exist_ok=True)  # Replies quote code.
        entry.parent.mkdir(exist_ok=True)
        write_atomically(entry, json.dumps(stored).encode())
