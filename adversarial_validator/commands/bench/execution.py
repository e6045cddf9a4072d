"""Executing one run of a sweep, in this process or on a worker, and scoring it."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from adversarial_validator.commands.bench.baselines import run_baseline
from adversarial_validator.commands.bench.plan import Baseline, SweepRun, code_hash
from adversarial_validator.commands.bench.scoring import hidden_test_results
from adversarial_validator.commands.check.work import Job
from adversarial_validator.commands.models import VALIDATOR_MODELS, require_same_code
from adversarial_validator.errors import ModelError
from adversarial_validator.events import RepairMade
from adversarial_validator.records import Result, StopReason
from adversarial_validator.reports.json_data import to_json
from adversarial_validator.reports.run_log import RunRecorder
from adversarial_validator.source.targets import pasted_targets

RETRY_SECONDS = (2.0, 10.0)
NO_ANSWER = "Ollama gave no answer within the time budget. See `advval doctor`."


@dataclass(frozen=True)
class Experiment:
    """What a sweep adds to a run's log, under the key `experiment`."""

    identity: str
    suite: str
    case: str
    side: str
    method: str
    has_buggy_side: bool
    twin_as_reference: bool
    code_hash: str
    passes_hidden_test: bool
    """Whether the code that the user would be left with passes."""
    passes_after_round: tuple[bool, ...]
    """Whether the code passed, as it stood after each attack and its repair."""


def execute(run: SweepRun, host: str | None) -> bytes:
    return retried(run.code_hash, lambda: _attempt(run, host))


def retried(planned_hash: str, attempt: Callable[[], bytes]) -> bytes:
    """Return a run's log. A failure of Ollama is retried and then raised, so it is never scored."""
    require_same_code(planned_hash, code_hash())
    for pause in RETRY_SECONDS:
        try:
            return attempt()
        except ModelError:
            time.sleep(pause)
    return attempt()


def _attempt(run: SweepRun, host: str | None) -> bytes:
    case, settings = run.case, run.settings
    [target] = pasted_targets(run.source, case.entry)
    recorder = RunRecorder(settings, target.label)
    with VALIDATOR_MODELS.matching(run.model_digests, settings, host) as models:
        if run.method in list(Baseline):
            result = run_baseline(Baseline(run.method), target, settings, models, recorder)
        else:
            twin = None
            if run.twin_as_reference:
                twin = pasted_targets(case.correct or "", case.entry)[0]
            result = Job(target, reference=twin).run(settings, models, [recorder])
    if _model_never_answered(result):
        raise ModelError(NO_ANSWER)
    return to_json({**recorder.document(), "experiment": _scored(run, result, recorder)})


def _model_never_answered(result: Result) -> bool:
    waited = result.model_seconds > result.seconds / 2
    return result.stop_reason is StopReason.TIME_BUDGET and waited and not result.tokens_generated


def _scored(run: SweepRun, result: Result, recorder: RunRecorder) -> Experiment:
    versions = [result.source]
    for round_ in recorder.rounds[1:]:
        repairs = [t.event.source for t in round_.events if isinstance(t.event, RepairMade)]
        versions.append(repairs[-1] if repairs else versions[-1])
    final = result.fixed_source or result.source
    passes = hidden_test_results(run.case, [*versions, final])
    return Experiment(
        run.identity,
        run.suite,
        run.case.id,
        run.side,
        run.method,
        bool(run.case.buggy),
        run.twin_as_reference,
        run.code_hash,
        passes[final],
        tuple(passes[version] for version in versions[1:]),
    )
