"""Writes one JSON file for each run as its events arrive, and reads it back."""

import re
import secrets
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import orjson

from adversarial_validator import events
from adversarial_validator.errors import InputError
from adversarial_validator.events import Event
from adversarial_validator.records import Result
from adversarial_validator.records.improving import ImproveResult
from adversarial_validator.records.reviewing import ReviewResult
from adversarial_validator.records.workflows import RunKind, WorkflowResult
from adversarial_validator.records.writing import WriteResult
from adversarial_validator.reports import json_data
from adversarial_validator.reports.json_data import fields_of, reader_of
from adversarial_validator.reports.versions import installed_versions
from adversarial_validator.settings import Settings
from adversarial_validator.storage import make_ignored_folder, write_atomically

_RESULTS = {
    RunKind.VALIDATION: Result,
    RunKind.WRITE: WriteResult,
    RunKind.IMPROVE: ImproveResult,
    RunKind.REVIEW: ReviewResult,
}
_EVENTS: dict[str, type] = {kind.logged_name(): kind for kind in Event.__subclasses__()}


@dataclass(frozen=True)
class TimedEvent:
    at: float
    """Seconds since the run began."""
    event: Event


@dataclass
class Round:
    number: int
    seconds: float = 0.0
    events: list[TimedEvent] = field(default_factory=list)


@dataclass(frozen=True)
class LoggedRun:
    target: str
    started: datetime
    settings: Settings
    versions: dict[str, str]
    rounds: list[Round]
    result: Result | WorkflowResult | None
    """None in a partial log, whose run is still going or was killed."""
    kind: RunKind = RunKind.VALIDATION


class RunRecorder:
    """A listener that gathers the events of one run into a log's document."""

    def __init__(
        self, settings: Settings, target: str = "", *, kind: RunKind = RunKind.VALIDATION
    ) -> None:
        self.result: Result | WorkflowResult | None = None
        self._kind = kind
        self.rounds: list[Round] = []
        self._settings = _without_credentials(settings)
        self._target = target
        self._started = datetime.now(UTC)
        self._origin = self._round_began = time.monotonic()

    def __call__(self, event: Event) -> None:
        if isinstance(event, events.TokensWritten):
            return
        now = time.monotonic()
        if self.rounds:
            self.rounds[-1].seconds = round(now - self._round_began, 3)
        if isinstance(event, events.RunFinished | events.WorkflowFinished):
            self.result = event.result
            self._checkpoint()
        elif isinstance(event, events.RoundStarted):
            if self.rounds:
                self._checkpoint()
            self.rounds.append(Round(event.number))
            self._round_began = now
        else:
            self.rounds = self.rounds or [Round(0)]
            self.rounds[-1].events.append(TimedEvent(round(now - self._origin, 3), event))

    def document(self) -> dict[str, Any]:
        return {
            "format": json_data.FORMAT,
            "kind": self._kind,
            "partial": self.result is None,
            "started": self._started,
            **(fields_of(self.result) if self.result else {"target": self._target}),
            "seed": self._settings.seed,
            "settings": self._settings,
            "versions": installed_versions(),
            "rounds": [_round_data(round_) for round_ in self.rounds],
        }

    def _checkpoint(self) -> None:
        """Do nothing. A subclass can save the log here, after each round and at the end."""


class RunLog(RunRecorder):
    """Saves a partial log after each round, and the whole log at the end.

    A log that cannot be written goes to `warn`, and never stops the run.
    """

    def __init__(
        self,
        folder: Path,
        settings: Settings,
        target: str = "",
        warn: Callable[[str], None] = warnings.warn,
        *,
        kind: RunKind = RunKind.VALIDATION,
    ) -> None:
        super().__init__(settings, target, kind=kind)
        self._warn = warn
        self.path = folder / _unique_name(self._started, target)
        self.is_saved = False

    def save(self, content: bytes, *, is_whole: bool = True) -> None:
        try:
            make_ignored_folder(self.path.parent)
            write_atomically(self.path, content)
        except OSError as error:
            if is_whole:
                self._warn(
                    f"The run log could not be saved in {self.path.parent}: {error.strerror}. "
                    "Choose another folder with --log-dir."
                )
        else:
            self.is_saved = is_whole

    def _checkpoint(self) -> None:
        self.save(json_data.to_json(self.document()), is_whole=self.result is not None)


def read_log(path: Path) -> LoggedRun:
    from pydantic import ValidationError

    document = read_document(path)
    try:
        facts = {**document, "rounds": [*map(_read_round, document["rounds"])], "result": None}
        run: LoggedRun = reader_of(LoggedRun).validate_python(facts)
        if document["partial"]:
            return run
        return replace(run, result=reader_of(_RESULTS[run.kind]).validate_python(document))
    except ValidationError as error:
        first = error.errors()[0]
        fault = f"{'.'.join(map(str, first['loc']))}: {first['msg'].lower()}"
    except KeyError as error:
        fault = f"the key {error} is missing"
    except (TypeError, InputError) as error:
        fault = str(error)
    raise InputError(f"The log {path} is damaged ({fault}). Make the run again.")


def read_document(path: Path) -> dict[str, Any]:
    remedy = "Give one of the .json files that advval wrote in experiment_logs/."
    try:
        document = orjson.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. {remedy}") from None
    except orjson.JSONDecodeError as error:
        raise InputError(
            f"{path} is damaged or is not JSON (line {error.lineno}). {remedy}"
        ) from None
    is_ours = isinstance(document, dict) and document.get("kind") in list(RunKind)
    if not is_ours or not isinstance(document.get("format"), int):
        raise InputError(f"{path} is not the log of a validation or of another run. {remedy}")
    json_data.refuse_newer(path, document["format"])
    return dict(document)


def _round_data(round_: Round) -> dict[str, Any]:
    logged = [{**fields_of(timed.event), "at": timed.at} for timed in round_.events]
    return {**fields_of(round_), "events": logged}


def _read_round(data: dict[str, Any]) -> dict[str, Any]:
    timed = []
    for each in data["events"]:
        if each["event"] not in _EVENTS:
            raise InputError(f"there is no event {each['event']!r}")
        event = reader_of(_EVENTS[each["event"]]).validate_python(each)
        timed.append({"at": each["at"], "event": event})
    return {**data, "events": timed}


def _unique_name(started: datetime, target: str) -> str:
    function = re.sub(r"[^A-Za-z0-9_.]", "", target.rpartition("::")[2])[:40] or "run"
    return f"{started:%Y%m%d-%H%M%S}-{function}-{secrets.token_hex(4)}.json"


def _without_credentials(settings: Settings) -> Settings:
    """Remove the host's `user:password@` and the values of `env`, since logs get shared."""
    host = settings.host and re.sub(r"^(\w+://)?.*@", r"\1", settings.host)
    return replace(settings, host=host, env=dict.fromkeys(settings.env, "<withheld>"))
