"""What the rest of the program sees of a model, and what set-up needs from the user."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Protocol, TypeAlias, runtime_checkable

from adversarial_validator.records import ModelIdentity, Prompt, Reply

TokenProgress: TypeAlias = Callable[[int, float], None]
"""A callback that takes the tokens written so far, and the tokens per second."""

ByteProgress: TypeAlias = Callable[[int, int], None]
"""A callback that takes the completed and total bytes. A total of 0 means unknown."""


class Model(Protocol):
    identity: ModelIdentity

    def ask(
        self, prompt: Prompt, *, deadline: float, on_progress: TokenProgress | None = None
    ) -> Reply:
        """Answer by `deadline`, a `time.monotonic()` value, or raise `OutOfTimeError`.

        `on_progress` is called for each token, and about twice a second while none comes.
        An exception from it stops the generation and propagates.
        """


@runtime_checkable
class Loadable(Protocol):
    def load_for(self, prompt: Prompt, on_wait: Callable[[], None]) -> None:
        """Put the model in memory, if answering `prompt` needs it there."""


class SetupDialog(Protocol):
    def confirm(self, question: str) -> bool: ...

    def say(self, message: str) -> None: ...

    def progress(self, label: str) -> AbstractContextManager[ByteProgress]: ...


class SilentDialog:
    """Refuses every download, and says nothing."""

    def confirm(self, question: str) -> bool:
        return False

    def say(self, message: str) -> None:
        pass

    def progress(self, label: str) -> AbstractContextManager[ByteProgress]:
        return nullcontext(lambda completed, total: None)


def size_in_words(size: float) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{max(size / 1e6, 1):.0f} MB"
