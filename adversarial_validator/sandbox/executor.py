"""The sandbox as the rest of the program sees it."""

import contextlib
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from ..errors import SandboxError
from ..records import Branch
from . import protocol
from .exchange import Exchange
from .model import Outcome, Program, Protection, Status, meets
from .process import DeadlineError, Worker
from .protocol import Kind, ProtocolError, Task

_STALLS = (Status.HUNG, Status.EXHAUSTED)
_NOT_RUN = Outcome(Status.NOT_RUN)
_NOT_SCREENED = -1
_ANALYSIS_SECONDS = 10.0


class Sandbox:
    """Runs calls in a warm, confined worker. For one thread at a time.

    Every `deadline` is a `time.monotonic()` value, after which a method returns what it has.
    """

    def __init__(
        self,
        *,
        readable: Sequence[Path] = (),
        python: Path | None = None,
        env: Mapping[str, str] | None = None,
    ) -> None:
        """Code under the `readable` folders may be imported. `python` defaults to ours.

        The code finds the variables of `env` set.
        """
        self.env = dict(env or {})
        # Not resolved: a virtual environment's interpreter is a link out of that environment.
        self._python = (python or Path(sys.executable)).absolute()
        roots = [path.resolve() for path in readable]
        self._worker = Worker(self._python, roots, self.env, hash_seed=1)
        self._other_worker = Worker(self._python, roots, self.env, hash_seed=2)

    def __enter__(self) -> Self:
        self._worker.start()
        return self

    def __exit__(self, *_: object) -> None:
        try:
            self._worker.close()
        finally:
            self._other_worker.close()

    def run(
        self,
        program: Program,
        calls: Sequence[str],
        *,
        measure: bool = False,
        limit: float = 1.0,
        max_stalls: int | None = None,
        keep_state: bool = False,
        other_hash_seed: bool = False,
        deadline: float | None = None,
    ) -> list[Outcome]:
        """Evaluate each expression in the program's module, with `limit` seconds of CPU each.

        Each call finds the module as it was loaded, unless `keep_state`. Once `max_stalls`
        calls have reached a limit, the rest are not run. Raises LoadError if the module does
        not load, even when there are no calls.
        """
        outcomes: list[Outcome] = []

        def record(kind: Kind, payload: object) -> None:
            if kind is not Kind.RESULT or len(outcomes) == len(calls):
                raise ProtocolError("an unexpected reply")
            outcomes.append(exchange.decode(payload))

        def stalls_left() -> int:
            if max_stalls is None:
                return len(calls)
            return max(max_stalls, 1) - sum(outcome.status in _STALLS for outcome in outcomes)

        worker = self._other_worker if other_hash_seed else self._worker
        with self._batch(worker, program, deadline) as exchange:
            while True:
                fields = {
                    "overlay": program.overlay,
                    "calls": list(calls[len(outcomes) :]),
                    "measure": measure,
                    "keep_state": keep_state,
                    "max_stalls": stalls_left(),
                }
                if fatal := exchange.request(Task.RUN, fields, limit, record):
                    outcomes.append(fatal)
                if len(outcomes) >= len(calls) or stalls_left() <= 0:
                    break
        return (outcomes + [_NOT_RUN] * len(calls))[: len(calls)]

    def screen(
        self,
        program: Program,
        overlays: Sequence[str],
        expectations: Sequence[tuple[str, Outcome | None]],
        *,
        limit: float = 0.02,
        deadline: float | None = None,
    ) -> list[int | None]:
        """For each overlay, the index of the first expectation that it breaks.

        None means that all hold, and -1 that the deadline came first. Expecting None asks for
        a result or a deliberate exception. Each overlay is applied after the program's own.
        """
        if not expectations:
            return [None] * len(overlays)
        screening = _Screening(len(overlays), [expected for _, expected in expectations])
        wanted = [
            (call, each and (each.status, each.value, each.exception, each.fake_calls))
            for call, each in expectations
        ]
        with self._batch(self._worker, program, deadline) as exchange:
            while not screening.is_complete:
                fields = {
                    "overlay": program.overlay,
                    "overlays": list(overlays[len(screening.verdicts) :]),
                    "expectations": wanted,
                    "already_held": screening.held,
                }
                if fatal := exchange.request(Task.SCREEN, fields, limit, screening.record):
                    screening.record_fatal(fatal)
        return screening.verdicts + [_NOT_SCREENED] * (len(overlays) - len(screening.verdicts))

    def branches(
        self, program: Program, *, line: int | None = None, deadline: float | None = None
    ) -> list[Branch]:
        """The branches of the function, without running any code. Empty after the deadline.

        `line` is that of its `def`, for one that its name does not identify.
        """
        rows = self._table(Task.BRANCHES, program, {"line": line}, [int, int, str], deadline)
        return [Branch(*row) for row in rows]

    def protections(self, *, deadline: float | None = None) -> tuple[Protection, ...]:
        """Try to break each promise from inside the sandbox, on files of our own."""
        with tempfile.TemporaryDirectory(prefix="advval-decoy-") as folder:
            decoy = Path(folder, "decoy")
            decoy.touch()
            fields = {"decoy": str(decoy)}
            rows = self._table(Task.PROBE, Program("", ""), fields, [str, bool, str], deadline)
        return tuple(Protection(*row) for row in rows)

    def _table(
        self,
        task: Task,
        program: Program,
        fields: Mapping[str, object],
        columns: list[type],
        deadline: float | None,
    ) -> list[list[Any]]:
        rows: list[list[Any]] = []

        def record(_kind: Kind, payload: object) -> None:
            rows.extend(protocol.decode_table(payload, columns))

        with self._batch(self._worker, program, deadline) as exchange:
            if fatal := exchange.request(task, fields, _ANALYSIS_SECONDS, record):
                raise SandboxError(
                    f"The sandbox's {task} task {fatal.message}. "
                    "Check the limits that `ulimit -a` shows."
                )
        return rows

    @contextlib.contextmanager
    def _batch(
        self, worker: Worker, program: Program, deadline: float | None
    ) -> Iterator[Exchange]:
        try:
            with contextlib.suppress(DeadlineError):
                yield Exchange(worker, self._python, program, deadline)
        finally:
            worker.clean_scratch()


class _Screening:
    """How far `screen` has come, so that it can go on after a lost runner."""

    def __init__(self, overlays: int, expected: Sequence[Outcome | None]) -> None:
        self._overlays = overlays
        self._expected = expected
        self.verdicts: list[int | None] = []
        self.held = 0
        """The expectations that the current overlay has met."""

    @property
    def is_complete(self) -> bool:
        return len(self.verdicts) == self._overlays

    def record(self, kind: Kind, _payload: object) -> None:
        if kind not in (Kind.HELD, Kind.BROKEN) or self.is_complete:
            raise ProtocolError("an unexpected reply")
        self._advance(kind is Kind.HELD)

    def record_fatal(self, outcome: Outcome) -> None:
        if not self.is_complete:
            self._advance(meets(outcome, self._expected[self.held]))

    def _advance(self, has_held: bool) -> None:
        self.held += has_held
        if not has_held or self.held == len(self._expected):
            self.verdicts.append(None if has_held else self.held)
            self.held = 0
