"""Checking one function, in this process or on a worker."""

import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from types import MappingProxyType
from typing import TYPE_CHECKING

from adversarial_validator.commands.models import VALIDATOR_MODELS, Models, require_same_code
from adversarial_validator.errors import AdvvalError, InputError
from adversarial_validator.events import Listener
from adversarial_validator.project.testing.recording import Recording
from adversarial_validator.records import Finding, Result, StopReason, Verdict
from adversarial_validator.reports.json_data import to_json
from adversarial_validator.reports.run_log import RunRecorder
from adversarial_validator.settings import Settings
from adversarial_validator.source.environments import own_code_digest
from adversarial_validator.source.files import read_source
from adversarial_validator.source.targets import Target

if TYPE_CHECKING:
    from adversarial_validator.loop.revisions.checking import Earlier

MOST_REPEATED_SOURCE = 2_000_000


@dataclass(frozen=True)
class Job:
    """One function to check, with everything that the user and the project state about it."""

    target: Target
    spec: str = ""
    examples: tuple[str, ...] = ()
    reference: Target | None = None
    copies: int = 1
    """The number of functions of the same file that this run checks."""
    recording: Recording = field(default_factory=Recording, compare=False)
    properties: tuple[str, ...] = ()
    earlier: "Earlier | None" = field(default=None, compare=False)
    wants_tests: bool = False

    def run(
        self,
        settings: Settings,
        models: Models,
        listeners: Sequence[Listener],
        settle: Callable[[Finding], str | None] | None = None,
    ) -> Result:
        if self.earlier:
            from adversarial_validator.loop.revisions.checking import run_comparison

            return run_comparison(
                self.earlier, self.examples, self.recording, settings, listeners, models
            )
        # Imported late, so that a run which reuses every result does not load the loop.
        from adversarial_validator.loop.orchestrator import Brief, run_validation

        brief = Brief(self.spec, self.examples, self.reference, properties=self.properties)
        brief = replace(brief.with_recording(self.recording), wants_tests=self.wants_tests)
        return run_validation(
            self.target, settings, brief=brief, models=models, listeners=listeners, settle=settle
        )


@dataclass(frozen=True)
class Attempt:
    """The result of a job, with its log and the error that ended it, if any."""

    result: Result
    log: bytes = b""
    error: AdvvalError | None = None


def for_export(result: Result, copies: int) -> Result:
    """Drop the source from a result if a big file would be written once for each function."""
    is_bulky = copies > 1 and len(result.source) * copies > MOST_REPEATED_SOURCE
    return replace(result, source="") if is_bulky and not result.has_bug else result


def attempt(
    job: Job,
    settings: Settings,
    models: Models = MappingProxyType({}),
    listeners: Sequence[Listener] = (),
) -> Attempt:
    """Run a job. A failure is returned and not raised, so that it affects only this function."""
    recorder = RunRecorder(settings, job.target.label)
    failure = None
    try:
        job.run(settings, models, [recorder, *listeners])
    except AdvvalError as error:
        failure = error
    except Exception:
        trace = traceback.format_exc()
        failure = AdvvalError(f"{trace}This is a fault in advval, not in your code.")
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


def attempt_remotely(
    job: Job, settings: Settings, code_digest: str, model_digests: tuple[str, ...] = ()
) -> Attempt:
    """Run a job on a cluster's worker, which must have the client's code, files and models."""
    require_same_code(code_digest, own_code_digest())
    for target in filter(None, (job.target, job.reference)):
        if target.path and not _is_here(target):
            raise AdvvalError(
                f"A worker lacks {target.path}, or has another version of it. "
                "Share the project with each worker, at the same path."
            )
    with VALIDATOR_MODELS.matching(model_digests, settings) as models:
        return attempt(job, settings, models)


def _is_here(target: Target) -> bool:
    try:
        return target.path is not None and read_source(target.path) == target.file
    except InputError:
        return False
