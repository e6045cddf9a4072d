"""A worker's line to the studio: its order and answers come in, and messages go out."""

import os
import pickle
import queue
import signal
import threading
from contextlib import suppress
from typing import Any

from adversarial_validator.reports.json_data import to_json_line


class Channel:
    """The end of the input cancels the run, so a studio that is killed leaves nothing running."""

    def __init__(self) -> None:
        self.is_cancelled = False
        self._may_interrupt = True
        self._input, self._output = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        os.dup2(2, 1)  # A stray print must not pass for a message.
        self._received: queue.SimpleQueue[Any] = queue.SimpleQueue()
        signal.signal(signal.SIGTERM, self._interrupt)

    def listen(self) -> None:
        threading.Thread(target=self._read, daemon=True).start()

    def receive(self) -> Any:
        while not self.is_cancelled:
            with suppress(queue.Empty):
                return self._received.get(timeout=1)
        raise KeyboardInterrupt

    def send(self, message: dict[str, Any]) -> None:
        line = to_json_line(message)
        # A cancel must not cut a line in half.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGTERM})
        try:
            with suppress(BrokenPipeError):
                self._output.write(line)
                self._output.flush()
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    def shield(self) -> None:
        """Stop a cancel from interrupting, now that the run is only saving its log."""
        self._may_interrupt = False

    def _read(self) -> None:
        with suppress(EOFError, OSError, pickle.UnpicklingError):
            while True:
                # Only the studio writes here. Nothing from the sandbox is ever unpickled.
                self._received.put(pickle.load(self._input))
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)

    def _interrupt(self, *_: object) -> None:
        """Act as Ctrl-C does, which wakes any wait, hangs up on the model and ends the sandbox."""
        self.is_cancelled = True
        if self._may_interrupt:
            self._may_interrupt = False
            raise KeyboardInterrupt
