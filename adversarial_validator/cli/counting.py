"""The one line of progress for many functions, on standard error."""

import os
import sys
import time

from adversarial_validator.cli.dialog import say
from adversarial_validator.reports.text import counted

_SECONDS_BETWEEN_LINES = 15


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
