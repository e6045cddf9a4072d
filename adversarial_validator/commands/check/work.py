"""Checking one function, wherever that is done."""

import os
import traceback
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from types import MappingProxyType
from typing import TYPE_CHECKING

from adversarial_validator.errors import AdvvalError, InputError
from adversarial_validator.events import Listener
from adversarial_validator.models import Model, SilentDialog, open_models
from adversarial_validator.records import Result, Role, StopReason, Verdict
from adversarial_validator.reports.json_data import to_json
from adversarial_validator.reports.run_log import RunRecorder
from adversarial_validator.settings import Settings
from adversarial_validator.source.environments import own_code_digest
from adversarial_validator.source.files import read_source
from adversarial_validator.source.targets import Target

if TYPE_CHECKING:
    from adversarial_validator.orchestrator import Brief

MOST_REPEATED_SOURCE = 2_000_000


@dataclass(frozen=True)
class Job:
    target: Target
    spec: str = ""
    examples: tuple[str, ...] = ()
    reference: Target | None = None
    copies: int = 1
    """How many functions of the file are checked in this run."""

    @property
    def brief(self) -> "Brief":
        # Imported late, so that a run which reuses every result does not load the loop.
        from adversarial_validator.orchestrator import Brief

        return Brief(self.spec, self.examples, self.reference)


@dataclass(frozen=True)
class Attempt:
    result: Result
    log: bytes = b""
    error: AdvvalError | None = None


def for_export(result: Result, copies: int) -> Result:
    """Without the source of a big file that would be written out once for each of its functions."""
    is_bulky = copies > 1 and len(result.source) * copies > MOST_REPEATED_SOURCE
    return replace(result, source="") if is_bulky and not result.has_bug else result


def attempt(
    job: Job,
    settings: Settings,
    models: Mapping[Role, Model] = MappingProxyType({}),
    listeners: Sequence[Listener] = (),
) -> Attempt:
    """A failure is returned and not raised, so that it costs only this function."""
    from adversarial_validator.orchestrator import run_validation

    recorder = RunRecorder(settings, job.target.label)
    failure = None
    try:
        run_validation(
            job.target, settings, brief=job.brief, models=models, listeners=[recorder, *listeners]
        )
    except AdvvalError as error:
        failure = error
    except Exception:
        failure = AdvvalError(
            f"{traceback.format_exc()}This is a fault in advval, not in your code."
        )
    result = recorder.result
    if not isinstance(result, Result):
        result = _unfinished(job, str(failure).rpartition("\n")[2])
    recorder.result = for_export(result, job.copies)
    return Attempt(result, to_json(recorder.document()), failure)


def lost(job: Job) -> Attempt:
    reason = "Its worker died, perhaps for lack of memory. Run again, or lower --jobs."
    return Attempt(_unfinished(job, reason), error=AdvvalError(reason))


def _unfinished(job: Job, reason: str) -> Result:
    reason = f"The run failed: {reason}"
    return Result(job.target.label, Verdict.INCONCLUSIVE, reason, StopReason.ERROR, cut_short=True)


def digests_of(models: Mapping[Role, Model]) -> tuple[str, ...]:
    return tuple(model.identity.digest for model in models.values())


def remote_digests(settings: Settings) -> tuple[str, ...]:
    with _own_models(settings) as models:
        return digests_of(models)


def attempt_remotely(
    job: Job, settings: Settings, code_digest: str, model_digests: tuple[str, ...] = ()
) -> Attempt:
    """On a cluster's worker, which must see what the client sees."""
    if code_digest != own_code_digest():
        raise AdvvalError("A worker has another version of advval. Install the same on each.")
    for target in filter(None, (job.target, job.reference)):
        if target.path and not _is_here(target):
            raise AdvvalError(
                f"A worker lacks {target.path}, or has another version of it. "
                "Share the project with each worker, at the same path."
            )
    if not model_digests:
        return attempt(job, settings)
    with _own_models(settings) as models:
        if digests_of(models) != model_digests:
            raise AdvvalError("The model's digest differs between workers. Pull the same on each.")
        return attempt(job, settings, models)


def _is_here(target: Target) -> bool:
    try:
        return target.path is not None and read_source(target.path) == target.file
    except InputError:
        return False


@contextmanager
def _own_models(settings: Settings) -> Iterator[Mapping[Role, Model]]:
    own = replace(settings, host=os.environ.get("OLLAMA_HOST") or None)
    with open_models(own, SilentDialog()) as models:
        yield models
