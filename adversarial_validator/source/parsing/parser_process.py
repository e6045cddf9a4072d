"""Keeps another Python's parser running, because a repair parses hundreds of versions of a file."""

import atexit
import marshal
import re
import select
import subprocess
import threading
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from adversarial_validator.source.parsing import server

REPLY_SECONDS = 60
# No .pth file runs, nothing is imported from the project, and nothing is written.
_ISOLATED = ("-I", "-S", "-B")


class ParserProcess:
    def __init__(self, python: Path) -> None:
        self._python = python
        self._process: subprocess.Popen[bytes] | None = None
        self._lock = threading.Lock()

    @cached_property
    def version(self) -> tuple[int, ...]:
        """The major and minor version. It is empty if Python does not start."""
        with suppress(OSError, subprocess.TimeoutExpired):
            done = subprocess.run(
                [self._python, "-V"], input=b"", capture_output=True, timeout=REPLY_SECONDS
            )
            if found := re.match(rb"Python (\d+)\.(\d+)", done.stdout):
                return int(found[1]), int(found[2])
        return ()

    def parse(self, text: str, mode: str) -> Any:
        """Return the tree as plain data, or raise `SyntaxError`."""
        with self._lock:
            try:
                tree, error = self._exchange(marshal.dumps((text, mode), server.MARSHAL_VERSION))
            except BaseException as failure:
                self._stop()  # Or the next request would get this one's reply.
                if isinstance(failure, OSError | EOFError | ValueError):
                    raise SyntaxError(f"{self._python} gave no answer about it") from failure
                raise
        if error:
            raise SyntaxError(*error)
        return tree

    def _exchange(self, request: bytes) -> Any:
        if not self._process:
            self._process = subprocess.Popen(
                [self._python, *_ISOLATED, server.__file__],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
            atexit.register(self._stop)
        requests, replies = self._process.stdin, self._process.stdout
        assert requests
        assert replies
        requests.write(request)
        requests.flush()
        if not select.select([replies], [], [], REPLY_SECONDS)[0]:
            raise TimeoutError
        return marshal.loads(replies.read(int.from_bytes(replies.read(8))))

    def _stop(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(OSError), process:
                process.kill()
