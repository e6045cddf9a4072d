"""The queue of runs. They take turns, as they share the processor and the model."""

import asyncio
import pickle
import sys
from asyncio.subprocess import PIPE, Process
from contextlib import suppress
from typing import Any

import orjson

from adversarial_validator.errors import AdvvalError, InputError
from adversarial_validator.project.spec.choices import HOW_TO_WRITE, as_example
from adversarial_validator.studio.live import LiveRun, RunState
from adversarial_validator.studio.orders import Order

MAX_WAITING = 8
MAX_KEPT = 20
SECONDS_TO_STOP = 8
_LONGEST_MESSAGE = 32_000_000
_WORKER = (sys.executable, "-P", "-m", "adversarial_validator.studio.worker")
_LOST = "The run's process ended without a result. See the studio's terminal, and run it again."


class BusyError(AdvvalError):
    """The studio cannot take another run now."""


class StaleError(AdvvalError):
    """The page asks about something that is no longer there."""


class RunManager:
    def __init__(self) -> None:
        self._runs: dict[str, LiveRun] = {}
        self._current: tuple[LiveRun, Process] | None = None
        self._has_news = asyncio.Event()
        self._is_closing = False
        self._serving: asyncio.Task[None] | None = None

    def open(self) -> None:
        self._serving = asyncio.create_task(self._serve())

    async def close(self) -> None:
        self._is_closing = True
        for run in self.active:
            self.cancel(run)
        self._has_news.set()
        if self._serving:
            await self._serving

    @property
    def active(self) -> list[LiveRun]:
        return [run for run in self._runs.values() if not run.is_over]

    def find(self, run_id: str) -> LiveRun:
        if run_id not in self._runs:
            raise StaleError("The studio no longer holds this run. Look for its log under Runs.")
        return self._runs[run_id]

    def submit(self, order: Order) -> LiveRun:
        if self._is_closing:
            raise BusyError("The studio is stopping. Start it again with `advval studio`.")
        if len(self.active) > MAX_WAITING:
            raise BusyError(f"{MAX_WAITING} runs are waiting. Cancel one, or let one finish.")
        for old in [run for run in self._runs.values() if run.is_over][:-MAX_KEPT]:
            del self._runs[old.id]
        run = LiveRun(order)
        self._runs[run.id] = run
        self._has_news.set()
        return run

    def cancel(self, run: LiveRun) -> None:
        if run.state is RunState.QUEUED:
            run.add({"type": "ended", "state": RunState.CANCELLED})
        elif self._current and run.state in (RunState.RUNNING, RunState.ASKING):
            run.move_to(RunState.STOPPING)
            worker = self._current[1]
            assert worker.stdin
            worker.stdin.close()
            asyncio.get_running_loop().call_later(SECONDS_TO_STOP, _kill, worker)

    def answer(self, run: LiveRun, number: int, outcome: str | None, *, is_bug: bool) -> None:
        """Give the right `outcome`, or call the result a bug. Neither leaves the question open."""
        if not (self._current and run.question and run.question["number"] == number):
            raise StaleError("That question is no longer waiting. Reload the page.")
        example = run.question["example_if_bug"] if is_bug else None
        if outcome is not None:
            name = run.order.label.rpartition("::")[2]
            example = as_example(run.question["finding"]["call"], outcome.strip(), name)
            if example is None:
                raise InputError(HOW_TO_WRITE)
        run.move_to(RunState.RUNNING)
        _tell(self._current[1], example)

    async def _serve(self) -> None:
        while not self._is_closing:
            # The worker is started ahead, so that a run does not wait for its imports.
            worker = await _start_worker()
            try:
                if run := await self._next():
                    if worker is None or worker.returncode is not None:
                        worker = await _start_worker()
                    await self._conduct(run, worker)
            finally:
                self._current = None
                if worker:
                    _kill(worker)
                    await worker.communicate()

    async def _next(self) -> LiveRun | None:
        while not self._is_closing and not self.active:
            self._has_news.clear()
            await self._has_news.wait()
        return next(iter(self.active), None)

    async def _conduct(self, run: LiveRun, worker: Process | None) -> None:
        if worker and not run.is_over:
            assert worker.stdout
            self._current = run, worker
            run.move_to(RunState.RUNNING)
            _tell(worker, run.order)
            with suppress(ValueError):  # A message that is cut off, or far too long.
                while not run.is_over and (line := await worker.stdout.readline()):
                    run.add(orjson.loads(line))
        if run.state is RunState.STOPPING:
            run.add({"type": "ended", "state": RunState.CANCELLED})
        elif not run.is_over:
            run.add({"type": "ended", "state": RunState.FAILED, "error": _LOST})


async def _start_worker() -> Process | None:
    try:
        # In a session of its own, as Ctrl-C is for the studio to handle.
        return await asyncio.create_subprocess_exec(
            *_WORKER, stdin=PIPE, stdout=PIPE, limit=_LONGEST_MESSAGE, start_new_session=True
        )
    except OSError as error:
        print(f"Cannot start a process for a run: {error}", file=sys.stderr)
        return None


def _tell(worker: Process, value: Any) -> None:
    assert worker.stdin
    worker.stdin.write(pickle.dumps(value))


def _kill(worker: Process) -> None:
    """Kill a worker. Its sandbox notices that its host is gone, and ends itself."""
    if worker.returncode is None:
        with suppress(ProcessLookupError):
            worker.kill()
