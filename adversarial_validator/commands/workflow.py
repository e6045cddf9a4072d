"""What the workflows share: one budget, one event stream, one count of costs, and the validator."""

import math
import threading
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

from adversarial_validator.errors import OutOfTimeError
from adversarial_validator.events import (
    Event,
    Listener,
    ModelAnswered,
    ModelFailedOver,
    RoundStarted,
    RunFinished,
    RunStarted,
    WorkflowFinished,
)
from adversarial_validator.inputs.search import Search
from adversarial_validator.models.failover import Lineup, Relay
from adversarial_validator.orchestrator import Brief, run_validation
from adversarial_validator.records import VALIDATOR_ROLES, Result, StopReason
from adversarial_validator.records.workflows import Ending, Failover, WorkflowResult
from adversarial_validator.run.asking import Asker, notes_on
from adversarial_validator.run.budget import Budget
from adversarial_validator.run.casefile import Casefile
from adversarial_validator.run.runner import Runner
from adversarial_validator.sandbox import Program, Sandbox
from adversarial_validator.settings import WORKFLOW_SECONDS, Preset, Settings
from adversarial_validator.source.targets import Target
from adversarial_validator.spec.examples import Example

Product = TypeVar("Product", bound=WorkflowResult)
SECONDS_WITHOUT_MODEL = 30.0
CUT_SHORT = {
    Ending.TIME_BUDGET: "Time ran out. Raise --time-budget.",
    Ending.INTERRUPTED: "The run was interrupted.",
}


class WorkflowRun:
    def __init__(self, settings: Settings, lineup: Lineup, listeners: Sequence[Listener]) -> None:
        self.settings = settings
        self.budget = Budget(settings.time_budget or WORKFLOW_SECONDS)
        self.ending = Ending.INTERRUPTED
        self.failure = ""
        self._listeners = listeners
        self._turn = threading.RLock()
        self._started = time.monotonic()
        self._answers: list[ModelAnswered] = []
        self._failovers: list[Failover] = []
        self._notes: list[str] = []
        self._models = {
            role: Relay(role, choices, self._failed_over) for role, choices in lineup.items()
        }
        self.asker = Asker(self._models, self.budget, settings.seed, self.emit)

    def emit(self, event: Event) -> None:
        with self._turn:
            if isinstance(event, ModelAnswered):
                if any(event.reply is answer.reply for answer in self._answers):
                    return  # Recalled from earlier in this run, at no cost.
                self._answers.append(event)
            for listener in self._listeners:
                listener(event)

    def note(self, *notes: str) -> None:
        self._notes += notes

    @property
    def tokens(self) -> int:
        return sum(answer.reply.tokens for answer in self._answers)

    @property
    def seconds_uncached(self) -> float:
        """The time so far, had the model written the cached replies now."""
        return round(time.monotonic() - self._started + self._seconds_spared, 3)

    @property
    def _seconds_spared(self) -> float:
        return sum(answer.reply.seconds for answer in self._answers if answer.reply.cached)

    def conduct(self, loop: Callable[[], Ending], conclude: Callable[[], Product]) -> Product:
        """Ends with a `WorkflowFinished` event, even when it then raises."""
        try:
            self.ending = loop()
        except OutOfTimeError:
            self.ending = Ending.TIME_BUDGET
        except Exception as error:
            self.ending, self.failure = Ending.ERROR, str(error)
            raise
        finally:
            result = self._with_costs(conclude())
            self.emit(WorkflowFinished(result))
        return result

    def validate(
        self, target: Target, brief: Brief, *, with_model: bool, at_most: float = math.inf
    ) -> Result:
        """Run the validator within what is left of the budget, and `at_most` seconds."""

        def forward(event: Event) -> None:
            if not isinstance(event, RunStarted | RoundStarted | RunFinished):
                self.emit(event)

        left = self.budget.deadline - time.monotonic()
        self.budget.check()
        settings = replace(self.settings, time_budget=min(left, at_most))
        if not with_model:
            seconds = min(left, at_most, SECONDS_WITHOUT_MODEL)
            settings = replace(settings, time_budget=seconds, preset=Preset.FULL)
        models = {role: self._models[role] for role in VALIDATOR_ROLES if with_model}
        result = run_validation(target, settings, brief=brief, models=models, listeners=[forward])
        is_unfinished = result.stop_reason is StopReason.TIME_BUDGET and not result.has_bug
        if is_unfinished and settings.time_budget == left:
            raise OutOfTimeError(CUT_SHORT[Ending.TIME_BUDGET])
        return result

    def casefile(
        self, sandbox: Sandbox, program: Program, given: Sequence[Example] = ()
    ) -> Casefile:
        return Casefile(Runner(sandbox, program, self.budget), "", given, None)

    def search(self, case: Casefile, number: int) -> None:
        """Add inputs for the case's current code, other than the validator's own."""
        Search(case, self.asker.seed(number + 1), guided=True).run()

    def _failed_over(self, failover: Failover) -> None:
        self._failovers.append(failover)
        self.emit(ModelFailedOver(failover))

    def _with_costs(self, result: Product) -> Product:
        calls = Counter(answer.role for answer in self._answers)
        return replace(
            result,
            notes=tuple(dict.fromkeys(self._notes + notes_on(self._answers))),
            models={role.value: model.identity for role, model in self._models.items()},
            failovers=tuple(self._failovers),
            model_calls={role.value: calls[role] for role in self._models},
            cached_calls=sum(answer.reply.cached for answer in self._answers),
            unusable_replies=sum(not answer.usable for answer in self._answers),
            tokens_generated=self.tokens,
            seconds=round(time.monotonic() - self._started, 3),
            seconds_spared=round(self._seconds_spared, 3),
        )
