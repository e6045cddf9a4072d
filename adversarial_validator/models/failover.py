"""Fails over along each role's list of models, using the first that works."""

import threading
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from adversarial_validator.errors import ModelError, PromptTooLargeError
from adversarial_validator.models.protocols import Loadable, Model, TokenProgress
from adversarial_validator.models.speed import longest_reading
from adversarial_validator.records import ModelIdentity, Prompt, Reply, Role
from adversarial_validator.records.workflows import Failover


@dataclass(frozen=True)
class Missing:
    """A model on a list that could not be opened."""

    name: str
    reason: str


ModelLists: TypeAlias = Mapping[Role, Sequence[Model | Missing]]
"""Each role's list holds at least one model that was opened."""


class FailoverModel:
    """Presents one role's list as a single model for one run, and remembers its replies."""

    def __init__(
        self, role: Role, choices: Sequence[Model | Missing], report: Callable[[Failover], None]
    ) -> None:
        self._role, self._report = role, report
        self._waiting = list(choices)
        self._lock = threading.Lock()
        self._replies: dict[Prompt, Reply] = {}
        self._last_token_at = 0.0
        self._model = self._take_next()
        self.identity = self._model.identity

    def ask(
        self, prompt: Prompt, *, deadline: float, on_progress: TokenProgress | None = None
    ) -> Reply:
        while (reply := self._replies.get(prompt)) is None:
            model, replies = self._model, self._replies
            watch = self._watch(prompt, deadline, on_progress)
            try:
                replies[prompt] = model.ask(prompt, deadline=deadline, on_progress=watch)
                return replies[prompt]
            except PromptTooLargeError:
                raise
            except ModelError as error:
                if not self.hand_over(str(error), model.identity):
                    raise
        return reply

    def load_for(self, prompt: Prompt, on_wait: Callable[[], None]) -> None:
        while isinstance(model := self._model, Loadable) and prompt not in self._replies:
            try:
                return model.load_for(prompt, on_wait)
            except ModelError as error:
                if not self.hand_over(str(error), model.identity):
                    raise
        return None

    def hand_over(self, reason: str, failed: ModelIdentity | None = None) -> bool:
        """Switch to the next model for the rest of the run. Return False if there is none.

        Callers name the model that `failed`, so that concurrent failures switch only once.
        """
        with self._lock:
            if failed not in (None, self.identity):
                return True
            if not self._has_successor:
                return False
            self._model = self._take_next(Missing(self.identity.name, reason))
            self.identity, self._replies = self._model.identity, {}
            return True

    @property
    def _has_successor(self) -> bool:
        return any(not isinstance(choice, Missing) for choice in self._waiting)

    def _take_next(self, *failed: Missing) -> Model:
        passed_over = list(failed)
        while isinstance(choice := self._waiting.pop(0), Missing):
            passed_over.append(choice)
        for missing in passed_over:
            self._report(Failover(self._role, missing.name, choice.identity.name, missing.reason))
        return choice

    def _watch(
        self, prompt: Prompt, deadline: float, on_progress: TokenProgress | None
    ) -> TokenProgress:
        """Return a callback that gives up on a silent model while its successor still has time."""
        asked = time.monotonic()
        halfway = (asked + deadline) / 2

        def watch(tokens: int, speed: float) -> None:
            now = time.monotonic()
            if tokens:
                self._last_token_at = now
            elif self._has_successor:
                # A request may wait behind another, so any token shows that the model is alive.
                silence = now - max(asked, self._last_token_at)
                if now > halfway:
                    raise ModelError("It wrote nothing in half of the time that was left.")
                if silence > longest_reading(prompt):
                    raise ModelError(f"It wrote nothing for {silence:.0f} s.")
            if on_progress:
                on_progress(tokens, speed)

        return watch
