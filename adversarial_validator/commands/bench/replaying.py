"""Running a logged validation again, with its stored replies in place of a model."""

from collections import defaultdict, deque
from dataclasses import replace
from pathlib import Path

from adversarial_validator.commands.bench.baselines import run_baseline
from adversarial_validator.commands.bench.plan import Baseline
from adversarial_validator.errors import InputError, OutOfTimeError
from adversarial_validator.events import ModelAnswered, QuestionSettled, RunStarted
from adversarial_validator.loop.orchestrator import Brief, run_validation
from adversarial_validator.models.protocols import TokenProgress
from adversarial_validator.records import ModelIdentity, Prompt, Reply, Result, Role, StopReason
from adversarial_validator.records.workflows import RunKind
from adversarial_validator.reports.run_log import read_document, read_log
from adversarial_validator.source.targets import pasted_targets


class _StoredModel:
    def __init__(
        self, identity: ModelIdentity, answers: list[ModelAnswered], ran_out: bool
    ) -> None:
        self.identity = identity
        self._ran_out = ran_out
        self._replies: dict[Prompt, deque[Reply]] = defaultdict(deque)
        for answer in answers:
            self._replies[answer.prompt].append(answer.reply)

    def ask(
        self, prompt: Prompt, *, deadline: float, on_progress: TokenProgress | None = None
    ) -> Reply:
        if self._replies[prompt]:
            return replace(self._replies[prompt].popleft(), cached=True)
        if self._ran_out:
            raise OutOfTimeError("The logged run ended here.")
        raise InputError(
            "The run asked something that the log has no reply to. "
            "Replay it with the version of advval that wrote it."
        )


def replay_log(path: Path) -> tuple[Result, Result]:
    """Return the logged result and the replayed one."""
    run = read_log(path)
    logged = run.result
    if run.kind is not RunKind.VALIDATION:
        raise InputError(
            f"{path} is a log of `advval {run.kind}`, and only a validation can be replayed. "
            f"To read it, run: advval show {path}"
        )
    if not isinstance(logged, Result) or not logged.source:
        raise InputError(f"{path} has no finished run. Give the log of one that has a verdict.")
    events = [timed.event for round_ in run.rounds for timed in round_.events]
    if any(isinstance(event, RunStarted) and event.against for event in events):
        raise InputError(f"{path} needs its repository. Run `advval check --against` there again.")
    answers = [event for event in events if isinstance(event, ModelAnswered)]
    ran_out = logged.stop_reason in (StopReason.TIME_BUDGET, StopReason.INTERRUPTED)
    models = {
        Role(role): _StoredModel(identity, [a for a in answers if a.role == role], ran_out)
        for role, identity in logged.models.items()
    }
    [target] = pasted_targets(logged.source, logged.target.rpartition("::")[2])
    method = read_document(path).get("experiment", {}).get("method")
    if method in list(Baseline):
        return logged, run_baseline(Baseline(method), target, run.settings, models, lambda _: None)
    brief = next((_brief(event) for event in events if isinstance(event, RunStarted)), None)
    settled = {event.call: event.example for event in events if isinstance(event, QuestionSettled)}
    return logged, run_validation(
        target, run.settings, brief=brief, models=models, settle=lambda f: settled.get(f.call)
    )


def _brief(start: RunStarted) -> Brief:
    source, name = start.reference_source, start.reference_name or ""
    reference = pasted_targets(source, name)[0] if source else None
    return Brief(start.spec, start.examples, reference, properties=start.properties)
