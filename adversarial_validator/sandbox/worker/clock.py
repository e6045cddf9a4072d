"""The time limit, kept by three kernel timers.

The CPU timer interrupts the code with an exception. The wall-clock timer does the same for
code that waits, and is more patient with code that a busy machine holds up. The last has no
handler: it kills a process that never returns to Python.
"""

import signal
import time
from collections.abc import Callable
from types import FrameType

from ..protocol import IMPORT_SECONDS, wall_seconds

_SECONDS_BETWEEN_STRIKES = 0.01
_MAX_STRIKES = 3
_TICK_SECONDS = 0.1
_IDLE_SHARE = 0.02

FrameAction = Callable[[FrameType | None], object]


class Clock:
    def __init__(
        self, on_expiry: FrameAction, on_stuck: Callable[[], object], is_importing: FrameAction
    ) -> None:
        """`on_expiry` should raise. `on_stuck` is called if the code runs on regardless."""
        self._on_expiry = on_expiry
        self._on_stuck = on_stuck
        self._is_importing = is_importing
        # Without timers the host's own backstop still ends a hang.
        self._set_timer: Callable[..., object] = getattr(signal, "setitimer", lambda *_: None)
        self._imported: set[str] = set()
        self._is_owed_time = False
        self._grace_ends = 0.0
        self._strikes = 0
        self._wall_ends = self._seconds_idle = self._cpu_at_tick = 0.0
        self.limit = 0.0
        self.is_running = False
        signal.signal(signal.SIGPROF, self._tick)
        signal.signal(signal.SIGALRM, self._wall_tick)
        signal.signal(signal.SIGVTALRM, signal.SIG_DFL)

    def start(self, limit: float) -> None:
        """Allow `limit` seconds of CPU from now."""
        self.limit = limit
        self._strikes = 0
        self._grace_ends = 0.0
        self._set_timer(signal.ITIMER_PROF, limit, limit)
        self._wall_ends = time.monotonic() + wall_seconds(limit)
        self._seconds_idle = self._cpu_at_tick = 0.0
        self._set_timer(signal.ITIMER_REAL, wall_seconds(0), _TICK_SECONDS)
        self._set_timer(signal.ITIMER_VIRTUAL, _kill_seconds(limit))
        self.is_running = True

    def stop(self) -> None:
        self.is_running = False
        self._set_timer(signal.ITIMER_PROF, 0)
        self._set_timer(signal.ITIMER_REAL, 0)
        self._set_timer(signal.ITIMER_VIRTUAL, 0)

    def excuse_import(self, module: str) -> None:
        """Allow extra time for a module's first import, which is not the calling code's fault."""
        if not self.is_running or module in self._imported:
            return
        self._imported.add(module)
        self._is_owed_time = True
        if not self._grace_ends:
            self._grace_ends = time.monotonic() + IMPORT_SECONDS
            self._set_timer(signal.ITIMER_VIRTUAL, IMPORT_SECONDS + _kill_seconds(self.limit))

    def _wall_tick(self, number: int, frame: FrameType | None) -> None:
        used, self._cpu_at_tick = self._cpu_at_tick, time.process_time()
        if self._cpu_at_tick - used < _IDLE_SHARE * _TICK_SECONDS:
            self._seconds_idle += _TICK_SECONDS
        if self._seconds_idle >= self.limit or time.monotonic() >= self._wall_ends:
            self._tick(number, frame)

    def _tick(self, _signal: int, frame: FrameType | None) -> None:
        if not self.is_running:
            return
        if self._is_owed_time and time.monotonic() < self._grace_ends:
            self._is_owed_time = bool(self._is_importing(frame))
            self._set_timer(signal.ITIMER_REAL, wall_seconds(0), _TICK_SECONDS)
            return
        self._strikes += 1
        if self._strikes > _MAX_STRIKES:
            self._on_stuck()
        self._set_timer(signal.ITIMER_PROF, _SECONDS_BETWEEN_STRIKES, _SECONDS_BETWEEN_STRIKES)
        self._on_expiry(frame)


def _kill_seconds(limit: float) -> float:
    return 1.25 * limit + 0.1
