"""The runs of `bench write`: planning one, making it, and scoring it by its hidden test."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, replace

from adversarial_validator.commands.bench.execution import NO_ANSWER, retried
from adversarial_validator.commands.bench.plan import PlannedRun
from adversarial_validator.commands.bench.scoring import hidden_test_results
from adversarial_validator.commands.bench.tasks import WritingTask
from adversarial_validator.commands.models import Digests, WorkerModels
from adversarial_validator.commands.write import WRITING_ROLES, WriteRequest, run_writing
from adversarial_validator.errors import ModelError, UnusableReplyError
from adversarial_validator.models import SetupDialog, open_model_lists
from adversarial_validator.models.failover import Missing, ModelLists
from adversarial_validator.records.workflows import RunKind
from adversarial_validator.records.writing import WriteResult
from adversarial_validator.reports.json_data import to_json
from adversarial_validator.reports.run_log import RunRecorder
from adversarial_validator.settings import Settings


@dataclass(frozen=True)
class WritingRun(PlannedRun):
    task: WritingTask
    rounds: int

    @property
    def file_name(self) -> str:
        return f"write-{self.task.id}-seed{self.settings.seed}-{self.identity}.json"


@dataclass(frozen=True)
class WritingExperiment:
    """What the sweep adds to a run's log, under the key `experiment`."""

    identity: str
    case: str
    tier: int
    rounds: int
    code_hash: str
    single_pass_passes: bool
    """Whether the Writer's first draft passes, before any repair."""
    passes_hidden_test: bool
    passes_after_round: tuple[bool, ...]
    seconds: float
    """The time of the whole run, with each cached reply counted at the time that it first took."""


def writing_runs(
    tasks: Sequence[WritingTask], seeds: int, rounds: int, settings: Settings, digests: Digests
) -> Iterator[WritingRun]:
    for seed in range(settings.seed, settings.seed + seeds):
        for task in tasks:
            yield WritingRun(replace(settings, seed=seed), digests, task, rounds)


def execute_writing(run: WritingRun, host: str | None) -> bytes:
    return retried(run.code_hash, lambda: _attempt(run, host))


def _open(settings: Settings, dialog: SetupDialog) -> AbstractContextManager[ModelLists]:
    return open_model_lists(settings, WRITING_ROLES, dialog)


def _digests(model_lists: ModelLists) -> tuple[str, ...]:
    models = (model for choices in model_lists.values() for model in choices)
    return tuple(model.identity.digest for model in models if not isinstance(model, Missing))


WRITING_MODELS = WorkerModels(_open, _digests)


def _attempt(run: WritingRun, host: str | None) -> bytes:
    recorder = RunRecorder(run.settings, run.task.id, kind=RunKind.WRITE)
    request = WriteRequest(run.task.description, rounds=run.rounds)
    # A model that answers with rubbish has failed the task, and not the sweep.
    with (
        WRITING_MODELS.matching(run.model_digests, run.settings, host) as model_lists,
        suppress(UnusableReplyError),
    ):
        run_writing(request, run.settings, model_lists, [recorder])
    result = recorder.result
    assert isinstance(result, WriteResult)
    if not any(result.model_calls.values()):
        raise ModelError(NO_ANSWER)
    return to_json({**recorder.document(), "experiment": _scored(run, result)})


def _scored(run: WritingRun, result: WriteResult) -> WritingExperiment:
    first = result.drafts[0].written if result.drafts else ""
    sources = [draft.source for draft in result.drafts]
    passes = hidden_test_results(run.task.case, [first, result.source, *sources])
    return WritingExperiment(
        run.identity,
        run.task.id,
        run.task.tier,
        run.rounds,
        run.code_hash,
        passes[first],
        passes[result.source],
        tuple(passes[source] for source in sources),
        round(result.seconds + result.seconds_spared, 3),
    )
