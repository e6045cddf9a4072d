"""Progress on standard error, in the forms that need no drawing library."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from adversarial_validator.cli.dialog import say
from adversarial_validator.events import AgentStarted, Event, RoundStarted
from adversarial_validator.reports.steps import brief_line, step_in_words
from adversarial_validator.reports.text import counted

_SECONDS_BETWEEN_LINES = 15


class PlainProgress:
    """A line for each step of a run, for a pipe or a CI log."""

    def __init__(self) -> None:
        self._round = 0

    def __call__(self, event: Event) -> None:
        step = step_in_words(event)
        if isinstance(event, RoundStarted):
            self._round = event.number
        elif isinstance(event, AgentStarted):
            step = event.role, brief_line(event.activity)
        if step:
            role, words = step
            say(f"  round {self._round}  {role.title():<9}  {words}")

    @contextmanager
    def showing(self, target: str, verb: str = "Checking") -> Iterator[None]:
        say(f"{verb} {target}")
        yield


class ProgressCounter:
    """A count that is redrawn in place on a terminal, and printed now and then in a CI log."""

    def __init__(self, title: str, total: int) -> None:
        self.done, self.total = 0, total
        self._title = title
        self._is_live = sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
        self._started = self._last_line = time.monotonic()
        if self._is_live:
            self._draw()
        else:
            say(f"{title}: {counted(total, 'function')}")

    def advance(self) -> None:
        self.done += 1
        if self._is_live:
            self._draw()
        elif time.monotonic() - self._last_line > _SECONDS_BETWEEN_LINES:
            self._last_line = time.monotonic()
            say(self._line())

    def clear(self) -> None:
        """Make way for other output, until the next function is finished."""
        if self._is_live:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)

    def _draw(self) -> None:
        print(f"\r{self._line()}\x1b[K", end="", file=sys.stderr, flush=True)

    def _line(self) -> str:
        seconds = time.monotonic() - self._started
        return f"{self._title}: {self.done:,} of {self.total:,}, {seconds:.0f} s"
