"""The run context that `write`, `improve` and `review` share."""

import math
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import TypeVar

from adversarial_validator.agents.generator import Generator
from adversarial_validator.engine.oracles.judgement import Judgement
from adversarial_validator.engine.run.budget import Budget
from adversarial_validator.engine.run.context import RunContext
from adversarial_validator.engine.run.corpus import Corpus
from adversarial_validator.engine.run.runner import Runner
from adversarial_validator.engine.run.subject import Subject
from adversarial_validator.errors import ModelError, OutOfTimeError
from adversarial_validator.events import (
    Event,
    Listener,
    ModelFailedOver,
    RoundStarted,
    RunFinished,
    RunStarted,
    WorkflowFinished,
)
from adversarial_validator.loop.orchestrator import Brief, run_validation
from adversarial_validator.models.failover import FailoverModel, ModelLists
from adversarial_validator.records import VALIDATOR_ROLES, Result, Role, StopReason
from adversarial_validator.records.workflows import Ending, Failover, WorkflowResult
from adversarial_validator.settings import WORKFLOW_SECONDS, Preset, Settings
from adversarial_validator.source.targets import Target

AnyResult = TypeVar("AnyResult", bound=WorkflowResult)
SECONDS_WITHOUT_MODEL = 30.0
CUT_SHORT = {
    Ending.TIME_BUDGET: "Time ran out. Raise --time-budget.",
    Ending.INTERRUPTED: "The run was interrupted.",
}


class WorkflowRun(RunContext):
    """A run that can fail over to another model, call the validator, and record how it ended."""

    def __init__(
        self,
        settings: Settings,
        model_lists: ModelLists,
        listeners: Sequence[Listener],
        usual_seconds: float = WORKFLOW_SECONDS,
    ) -> None:
        seconds = settings.time_budget or usual_seconds
        budget = Budget(seconds, may_grow=settings.time_budget is None)
        super().__init__(budget, {}, settings.seed, listeners)
        self.settings = settings
        self.ending = Ending.INTERRUPTED
        self.failure = ""
        self.validates_with_model = Role.ADVERSARY in model_lists
        self._failovers: list[Failover] = []
        # This comes last, because a `FailoverModel` may report a missing model as it is made.
        self.asker.models = {
            role: FailoverModel(role, choices, self._failed_over)
            for role, choices in model_lists.items()
        }

    @property
    def seconds_uncached(self) -> float:
        """Return the time so far, counting each cached reply at the time that it first took."""
        return round(self.seconds + self._seconds_spared, 3)

    @property
    def _seconds_spared(self) -> float:
        return sum(answer.reply.seconds for answer in self.answers if answer.reply.cached)

    def conduct(self, loop: Callable[[], Ending], conclude: Callable[[], AnyResult]) -> AnyResult:
        """Run `loop`, and return what `conclude` makes. Emit `WorkflowFinished` even on error."""
        try:
            self.ending = loop()
        except OutOfTimeError:
            self.ending = Ending.TIME_BUDGET
        except Exception as error:
            self.ending, self.failure = Ending.ERROR, str(error)
            raise
        finally:
            result = replace(
                self.with_costs(conclude(), self.asker.models),
                failovers=tuple(self._failovers),
                seconds_spared=round(self._seconds_spared, 3),
            )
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
        models = {role: self.asker.models[role] for role in VALIDATOR_ROLES if with_model}
        result = run_validation(
            target, settings, brief=brief, models=models, listeners=[forward], within=self.budget
        )
        is_unfinished = result.stop_reason is StopReason.TIME_BUDGET and not result.has_bug
        if is_unfinished and settings.time_budget == left:
            raise OutOfTimeError(CUT_SHORT[Ending.TIME_BUDGET])
        return result

    def weigh_references(
        self, subject: Subject, corpus: Corpus, runner: Runner
    ) -> tuple[Subject, Judgement]:
        """Return the subject with the model's tests and references, and the oracle's judgement.

        The prompts are the validator's own. The run reuses the replies that it already has, so the
        model is asked only for what the validator did not need.
        """
        generator = Generator(corpus, runner, self.asker)
        subject = generator.add_tests(subject)
        corpus.add(subject, subject.shown)
        return generator.weigh_references(subject)

    @contextmanager
    def tolerating_model_failure(self) -> Iterator[None]:
        """If the validator's model fails within the block, note that and do without it."""
        try:
            yield
        except ModelError as error:
            self.validates_with_model = False
            self.note(f"The validator went on with no model. {error}")

    def ending_in_words(self, words: Mapping[Ending, str]) -> str:
        """Say why the run ended. `words` has the endings that are the workflow's own."""
        if self.failure:
            return f"The run failed: {self.failure}"
        return {**CUT_SHORT, **words}.get(self.ending, "")

    def _failed_over(self, failover: Failover) -> None:
        self._failovers.append(failover)
        self.emit(ModelFailedOver(failover))
