"""Makes every call to a model, with retries, events and the budget."""

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TypeVar

from adversarial_validator.engine.run.budget import Budget
from adversarial_validator.engine.run.pacing import Pace
from adversarial_validator.errors import PromptTooLargeError
from adversarial_validator.events import AgentStarted, Listener, ModelAnswered, TokensWritten
from adversarial_validator.models import Model
from adversarial_validator.models.failover import FailoverModel
from adversarial_validator.models.protocols import Loadable
from adversarial_validator.records import Prompt, Reply, Role

Answer = TypeVar("Answer")
SEEDS_FOR_EACH_RUN = 1_000
_UNUSABLE = "Its replies were unusable."


class Asker:
    """Sends prompts to each role's model until a reply is usable."""

    def __init__(
        self, models: Mapping[Role, Model], budget: Budget, seed: int, emit: Listener
    ) -> None:
        self.emit = emit
        self.seconds = 0.0
        """The time spent waiting for the model."""
        self.refusal: str | None = None
        """Why the model is no longer asked about this function."""
        self.models, self._budget, self._seed = models, budget, seed

    @property
    def has_model(self) -> bool:
        return bool(self.models) and self.refusal is None

    def seed(self, index: int) -> int:
        """Return a seed for the model that no run with another seed uses."""
        return (self._seed * SEEDS_FOR_EACH_RUN + index) % 2**31

    def announce(self, role: Role, activity: str) -> None:
        self.emit(AgentStarted(role, activity))

    def ask(
        self, role: Role, tries: Iterable[Prompt], read: Callable[[Reply], Answer | None]
    ) -> Answer | None:
        """Try the prompts in turn, and return the first answer that `read` accepts."""
        try:
            return self._first_usable(role, tries, read) if self.has_model else None
        except PromptTooLargeError as error:
            self.refusal = f"The function is too large for the model, so it went unused. {error}"
            return None

    def insist(
        self, role: Role, tries: Sequence[Prompt], read: Callable[[Reply], Answer | None]
    ) -> Answer | None:
        """Like `ask`, but fall back on the role's next model. A prompt that is too large raises."""
        model = self.models[role]
        while True:
            asked = model.identity
            if (answer := self._first_usable(role, tries, read)) is not None:
                return answer
            if not (isinstance(model, FailoverModel) and model.hand_over(_UNUSABLE, asked)):
                return None

    def _first_usable(
        self, role: Role, tries: Iterable[Prompt], read: Callable[[Reply], Answer | None]
    ) -> Answer | None:
        for prompt in tries:
            reply = self._reply(role, prompt)
            answer = read(reply) or None
            self.emit(ModelAnswered(role, prompt, reply, usable=answer is not None))
            if answer is not None:
                return answer
        return None

    def _reply(self, role: Role, prompt: Prompt) -> Reply:
        self._budget.check()
        model, start = self.models[role], time.monotonic()
        try:
            if isinstance(model, Loadable):
                with self._budget.paused():
                    model.load_for(prompt, lambda: self.emit(TokensWritten(role, 0, 0.0)))
            pace = Pace(self._budget, prompt)

            def watch(tokens: int, speed: float) -> None:
                self.emit(TokensWritten(role, tokens, speed))
                pace.keep(tokens, speed)

            return model.ask(prompt, deadline=pace.latest_deadline, on_progress=watch)
        finally:
            self.seconds += time.monotonic() - start
