"""Holds what every run has, whichever command began it: a budget, events, notes and costs."""

import threading
import time
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from adversarial_validator.engine.run.asking import Asker
from adversarial_validator.engine.run.budget import Budget
from adversarial_validator.events import Event, Listener, ModelAnswered
from adversarial_validator.models import Model
from adversarial_validator.records import VALIDATOR_ROLES, Result, Role
from adversarial_validator.records.workflows import WorkflowResult

Costed = TypeVar("Costed", bound=Result | WorkflowResult)


class RunContext:
    def __init__(
        self,
        budget: Budget,
        models: Mapping[Role, Model],
        seed: int,
        listeners: Sequence[Listener] = (),
    ) -> None:
        self.budget = budget
        self.asker = Asker(models, budget, seed, self.emit)
        self.answers: list[ModelAnswered] = []
        self._listeners = listeners
        self._turn = threading.RLock()
        self._started = time.monotonic()
        self._notes: list[str] = []

    def emit(self, event: Event) -> None:
        with self._turn:
            if isinstance(event, ModelAnswered):
                if any(event.reply is answer.reply for answer in self.answers):
                    return  # Recalled from earlier in this run, at no cost.
                self.answers.append(event)
            for listener in self._listeners:
                listener(event)

    def note(self, *notes: str) -> None:
        self._notes += notes

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._started

    @property
    def tokens(self) -> int:
        return sum(answer.reply.tokens for answer in self.answers)

    @property
    def has_failed_reply(self) -> bool:
        """Whether a reply failed. Another run might do better, so the result is not stored."""
        return any(answer.reply.failed for answer in self.answers)

    def with_costs(self, result: Costed, roles: Iterable[Role] = VALIDATOR_ROLES) -> Costed:
        calls = Counter(answer.role for answer in self.answers)
        return replace(
            result,
            notes=tuple(dict.fromkeys([*self._notes, *self._notes_on_thinking()])),
            models={role.value: model.identity for role, model in self.asker.models.items()},
            model_calls={role.value: calls[role] for role in roles},
            cached_calls=sum(answer.reply.cached for answer in self.answers),
            unusable_replies=sum(not answer.usable for answer in self.answers),
            tokens_generated=self.tokens,
            tokens_read=sum(answer.reply.tokens_read for answer in self.answers),
            seconds=round(self.seconds, 3),
        )

    def _notes_on_thinking(self) -> list[str]:
        return [
            f"The {answer.role.title()}'s model spent a whole reply on thinking, and gave no "
            f"answer. Give --{answer.role}-model one whose thinking can be turned off."
            for answer in self.answers
            if answer.reply.only_thought
        ]
