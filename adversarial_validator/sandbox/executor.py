"""The sandbox as the rest of the program sees it."""

import contextlib
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from functools import partial
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any, Self

from ..errors import SandboxError
from ..records import Branch
from ..source.outline import Outline
from . import protocol
from .climb import Climb, Climbed, Nearest
from .exchange import RunnerExchange
from .masking import Mask
from .model import Outcome, Program, Protection, Status, meets
from .process import DeadlineError, Worker
from .protocol import ProtocolError, ReplyKind, RunnerTask
from .reuse import current_pool

_SEED, _OTHER_SEED = 1, 2
_STALLS = (Status.HUNG, Status.EXHAUSTED)
_NOT_RUN = Outcome(Status.NOT_RUN)
_NOT_SCREENED = -1
_ANALYSIS_SECONDS = 10.0
_HELD_AT_ONCE = 100
_MAX_SET_UP = 6
"""Workers kept for set-up programs: the code under two hash seeds, a repair, and references."""


class Sandbox:
    """Runs calls in a warm, confined worker. Only one thread may use it at a time.

    Every `deadline` is a `time.monotonic()` value, after which a method returns what it has.
    """

    def __init__(
        self,
        *,
        readable: Sequence[Path] = (),
        python: Path | None = None,
        env: Mapping[str, str] | None = None,
        public: Sequence[str | Path] = (),
    ) -> None:
        """Code under the `readable` folders may be imported. `python` defaults to our own.

        `env` holds the environment variables that the code sees. Text that occurs in a `public`
        string, or in the code of a `public` folder, is never masked as a secret.
        """
        self.env = dict(env or {})
        # Not resolved: a virtual environment's interpreter is a link out of that environment.
        python = (python or Path(sys.executable)).absolute()
        roots = [path.resolve() for path in readable]
        self._mask = Mask(self.env, [*public, *roots])
        self._new_worker = partial(Worker, current_pool(), python, roots, self.env)
        self._plain = {seed: self._new_worker(seed, None) for seed in (_SEED, _OTHER_SEED)}
        self._set_up: dict[object, Worker] = {}
        """The workers of programs with a set-up, least recently used first."""

    def __enter__(self) -> Self:
        self._plain[_SEED].start()
        return self

    def __exit__(self, *_: object) -> None:
        with contextlib.ExitStack() as stack:
            for worker in (*self._plain.values(), *self._set_up.values()):
                stack.callback(worker.release)

    def is_ready(self, program: Program, *, other_hash_seed: bool = False) -> bool:
        """Return whether a call can be made without waiting for the program's set-up."""
        return not program.setup or self._worker_for(program, other_hash_seed).has_runner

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

        def record(kind: ReplyKind, payload: object) -> None:
            if kind is not ReplyKind.RESULT or len(outcomes) == len(calls):
                raise ProtocolError("an unexpected reply")
            outcomes.append(exchange.decode(payload))

        def stalls_left() -> int:
            if max_stalls is None:
                return len(calls)
            return max(max_stalls, 1) - sum(outcome.status in _STALLS for outcome in outcomes)

        worker = self._worker_for(program, other_hash_seed)
        with self._batch(worker, program, deadline) as exchange:
            while True:
                fields = {
                    "overlay": program.overlay,
                    "calls": list(calls[len(outcomes) :]),
                    "measure": measure,
                    "keep_state": keep_state,
                    "max_stalls": stalls_left(),
                }
                if fatal := exchange.request(RunnerTask.RUN, fields, limit, record):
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
        lines: Sequence[int | None] = (),
        deadline: float | None = None,
    ) -> list[int | None]:
        """Return, for each overlay, the index of the first expectation that it breaks.

        None means that all hold, and -1 that the deadline came first. Expecting None asks for a
        result or a deliberate exception. Each overlay is applied after the program's own. If
        `lines` gives the one line that an overlay changes, expectations whose arcs miss that line
        are skipped for it.
        """
        if not expectations:
            return [None] * len(overlays)
        screening = _Screening(len(overlays), [expected for _, expected in expectations])
        wanted = [
            (
                call,
                each and (each.status, each.value, each.exception, each.fake_calls),
                list(set(chain.from_iterable(each.arcs))) if each and lines else [],
            )
            for call, each in expectations
        ]
        placed = list(zip_longest(overlays, lines))
        with self._batch(self._worker_for(program), program, deadline) as exchange:
            while not screening.is_complete:
                fields = {
                    "overlay": program.overlay,
                    "overlays": placed[len(screening.verdicts) :],
                    "expectations": wanted,
                    "already_held": screening.held,
                    "held_at_once": screening.held_at_once,
                }
                if fatal := exchange.request(RunnerTask.SCREEN, fields, limit, screening.record):
                    screening.record_fatal(fatal)
        return screening.verdicts + [_NOT_SCREENED] * (len(overlays) - len(screening.verdicts))

    def branches(self, program: Program, *, deadline: float | None = None) -> list[Branch]:
        """Return the function's branches without running it, or none after the deadline."""
        line = Outline(program.source, program.name).function.lineno
        rows = self._table(RunnerTask.BRANCHES, program, {"line": line}, [int, int, str], deadline)
        return [Branch(*row) for row in rows]

    def climb(self, program: Program, climb: Climb, *, limit: float, deadline: float) -> Climbed:
        """Search for inputs that take the missed branches, guided by their conditions."""
        climbed = Climbed()
        is_private = self._mask.resembles_secret  # The search may have copied one.

        def record(kind: ReplyKind, payload: object) -> None:
            if kind is ReplyKind.FOUND:
                values, is_spare = protocol.decode_row(payload, [str, bool])
                if not is_private(values):
                    (climbed.spares if is_spare else climbed.found).append(values)
            else:
                rows = protocol.decode_table(payload, [int, str, bool, str, str])
                climbed.nearest += (Nearest(*row) for row in rows if not is_private(str(row[3:])))

        # The search must stop by itself before the deadline, at which its runner is killed.
        seconds = min(0.9 * (deadline - time.monotonic()), _ANALYSIS_SECONDS)
        fields = {"overlay": program.overlay, "climb": asdict(climb), "seconds": seconds}
        with self._batch(self._worker_for(program), program, deadline) as exchange:
            exchange.request(RunnerTask.CLIMB, fields, limit, record)
        return climbed

    def protections(self, *, deadline: float | None = None) -> tuple[Protection, ...]:
        """Try to break each promise from inside the sandbox, on files of our own."""
        with tempfile.TemporaryDirectory(prefix="advval-decoy-") as folder:
            decoy = Path(folder, "decoy")
            decoy.touch()
            fields = {"decoy": str(decoy)}
            rows = self._table(
                RunnerTask.PROBE, Program("", ""), fields, [str, bool, str], deadline
            )
        return tuple(Protection(*row) for row in rows)

    def _worker_for(self, program: Program, other_hash_seed: bool = False) -> Worker:
        seed = _OTHER_SEED if other_hash_seed else _SEED
        if not program.setup:
            return self._plain[seed]
        key = program.setup, program.source, program.omitted, seed
        worker = self._set_up.pop(key, None) or self._new_worker(seed, program.setup)
        self._set_up[key] = worker
        if len(self._set_up) > _MAX_SET_UP:
            self._set_up.pop(next(iter(self._set_up))).release()
        return worker

    def _table(
        self,
        task: RunnerTask,
        program: Program,
        fields: Mapping[str, object],
        columns: list[type],
        deadline: float | None,
    ) -> list[list[Any]]:
        rows: list[list[Any]] = []

        def record(_kind: ReplyKind, payload: object) -> None:
            rows.extend(protocol.decode_table(payload, columns))

        with self._batch(self._plain[_SEED], program, deadline) as exchange:
            if fatal := exchange.request(task, fields, _ANALYSIS_SECONDS, record):
                raise SandboxError(
                    f"The sandbox's {task} task {fatal.message}. "
                    "Check the limits that `ulimit -a` shows."
                )
        return rows

    @contextlib.contextmanager
    def _batch(
        self, worker: Worker, program: Program, deadline: float | None
    ) -> Iterator[RunnerExchange]:
        try:
            with contextlib.suppress(DeadlineError):
                yield RunnerExchange(worker, program, self._mask, deadline)
        finally:
            worker.clean_scratch()


class _Screening:
    """The progress of `screen`, kept so that it can resume after a runner is lost."""

    def __init__(self, overlays: int, expected: Sequence[Outcome | None]) -> None:
        self._overlays = overlays
        self._expected = expected
        self.verdicts: list[int | None] = []
        self.held = 0
        """How many expectations the current overlay has met."""
        self.held_at_once = _HELD_AT_ONCE
        """How many calls share one reply, since a reply costs more than a small call."""

    @property
    def is_complete(self) -> bool:
        return len(self.verdicts) == self._overlays

    def record(self, kind: ReplyKind, payload: object) -> None:
        [held] = protocol.decode_row([payload], [int])
        is_broken = kind is ReplyKind.BROKEN
        is_possible = held >= 0 and 0 < held + is_broken <= len(self._expected) - self.held
        if kind not in (ReplyKind.HELD, ReplyKind.BROKEN) or self.is_complete or not is_possible:
            raise ProtocolError("an unexpected reply")
        self._advance(held, is_broken=is_broken)

    def record_fatal(self, outcome: Outcome) -> None:
        if self.held_at_once > 1:  # Any call in the batch may be to blame, so retry them singly.
            self.held_at_once = 1
        elif not self.is_complete:
            has_held = meets(outcome, self._expected[self.held])
            self._advance(has_held, is_broken=not has_held)

    def _advance(self, held: int, *, is_broken: bool) -> None:
        self.held += held
        if is_broken or self.held == len(self._expected):
            self.verdicts.append(self.held if is_broken else None)
            self.held = 0
