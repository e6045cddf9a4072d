"""One run, in a process of its own: it can be interrupted anywhere, and slows no page."""

import gc
import time
import traceback
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from adversarial_validator.commands.check.work import Job
from adversarial_validator.commands.models import wanted_models
from adversarial_validator.commands.write import WRITING_ROLES, run_writing
from adversarial_validator.errors import AdvvalError, ModelError
from adversarial_validator.events import (
    Event,
    Listener,
    RoundStarted,
    RunFinished,
    TokensWritten,
    WorkflowFinished,
)
from adversarial_validator.models import SilentDialog, open_model_lists
from adversarial_validator.project.spec.choices import choices_for
from adversarial_validator.records import Finding
from adversarial_validator.reports.run_log import RunLog
from adversarial_validator.studio.channel import Channel
from adversarial_validator.studio.orders import Order
from adversarial_validator.studio.presenting import outcome_of, step_of, with_steps

_SECONDS_BETWEEN_TOKEN_COUNTS = 0.25


def main() -> None:
    gc.set_threshold(50_000)
    channel = Channel()
    with suppress(KeyboardInterrupt):  # The run was cancelled before it began.
        channel.listen()
        _Run(channel.receive(), channel).carry_out()


class _Run:
    def __init__(self, order: Order, channel: Channel) -> None:
        self._order, self._channel = order, channel
        self._ending: dict[str, Any] = {"type": "ended", "state": "finished"}
        self._log = RunLog(
            order.log_folder, order.settings, order.label, self._warn, kind=order.kind
        )
        self._round = 0
        self._began = self._tokens_sent = time.monotonic()

    def carry_out(self) -> None:
        try:
            try:
                self._work([self._heed_cancel, self._log, self._relay])
            finally:
                self._channel.shield()
        except KeyboardInterrupt:
            self._ending["state"] = "cancelled"
        except AdvvalError as error:
            self._ending |= {"state": "failed", "error": str(error)}
            self._ending["model_failed"] = isinstance(error, ModelError)
        except Exception as error:
            traceback.print_exc()
            words = f"This is a fault in advval, not in your code: {error!r}. See its terminal."
            self._ending |= {"state": "failed", "error": words}
        if self._log.result:
            outcome = outcome_of(self._log.result, self._order.form.get("code", ""))
            self._channel.send({"type": "outcome", **outcome})
        self._channel.send(self._ending | {"log": self._log.is_saved and self._log.path.name})

    def _work(self, listeners: list[Listener]) -> None:
        order, work = self._order, self._order.work
        served = replace(order.settings, host=order.ollama_url)
        if isinstance(work, Job):
            with wanted_models(served, SilentDialog()) as models:
                work.run(order.settings, models, listeners, partial(self._ask, work))
        else:
            with open_model_lists(served, WRITING_ROLES, SilentDialog()) as model_lists:
                run_writing(work, order.settings, model_lists, listeners)

    def _heed_cancel(self, event: Event) -> None:
        if isinstance(event, RunFinished | WorkflowFinished):
            self._channel.shield()
        elif self._channel.is_cancelled:  # Python drops an interrupt that lands in a finalizer.
            raise KeyboardInterrupt

    def _relay(self, event: Event) -> None:
        now = time.monotonic()
        if isinstance(event, RoundStarted):
            self._round = event.number
        elif isinstance(event, TokensWritten):
            if now - self._tokens_sent >= _SECONDS_BETWEEN_TOKEN_COUNTS:
                self._tokens_sent = now
                self._channel.send({"type": "tokens", "event": event})
        elif not isinstance(event, RunFinished | WorkflowFinished):
            self._channel.send({"type": "step", **step_of(event, self._round, now - self._began)})

    def _ask(self, job: Job, finding: Finding) -> str | None:
        question = {
            "finding": with_steps(finding),
            "choices": choices_for(finding, job.target.name),
            "example_if_bug": finding.example_if_bug,
        }
        self._channel.send({"type": "question", **question})
        example: str | None = self._channel.receive()
        return example

    def _warn(self, words: str) -> None:
        self._ending["warning"] = words


if __name__ == "__main__":
    main()
