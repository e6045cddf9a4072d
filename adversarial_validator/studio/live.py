"""One run of this studio, as the messages that any number of pages can follow from the start."""

import asyncio
import secrets
import time
from collections.abc import AsyncIterator
from enum import StrEnum
from typing import Any

from adversarial_validator.commands.check.work import Job
from adversarial_validator.reports.json_data import to_json_line
from adversarial_validator.studio.orders import Order

MAX_STEP_BYTES = 8_000_000
_SECONDS_BETWEEN_HEARTBEATS = 15


class RunState(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    ASKING = "asking"
    STOPPING = "stopping"
    FINISHED = "finished"
    CANCELLED = "cancelled"
    FAILED = "failed"


class LiveRun:
    def __init__(self, order: Order) -> None:
        self.id = secrets.token_hex(6)
        self.order = order
        self.state = RunState.QUEUED
        self.question: dict[str, Any] | None = None
        self._messages: list[bytes] = []
        self._step_bytes = 0
        self._tokens = b""
        """Only the latest count is kept."""
        self._changed = asyncio.Event()
        source = order.work.target.file.text if isinstance(order.work, Job) else ""
        asked = {"source": source, "form": order.form, "functions": order.functions}
        self.add({"type": "opened", **self.summary(), **asked})

    @property
    def is_over(self) -> bool:
        return self.state in (RunState.FINISHED, RunState.CANCELLED, RunState.FAILED)

    def summary(self) -> dict[str, Any]:
        order = self.order
        return {
            "id": self.id,
            "kind": order.kind,
            "target": order.label,
            "state": self.state,
            "uses_model": order.settings.use_model,
        }

    def move_to(self, state: RunState) -> None:
        self.state, self.question = state, None
        self.add({"type": "state", "state": state, "time": time.time()})

    def add(self, message: dict[str, Any]) -> None:
        match message["type"]:
            case "tokens":
                self._tokens = to_json_line(message)
            case "step":
                self._add_step(to_json_line(message))
            case "question" if self.state is RunState.RUNNING:
                self.state = RunState.ASKING
                self.question = message | {"number": len(self._messages)}
                self._messages.append(to_json_line(self.question))
            case "question":
                return  # The run was cancelled while the question was on its way.
            case kind:
                if kind == "ended":
                    self.state, self.question = RunState(message["state"]), None
                self._messages.append(to_json_line(message))
        self._changed.set()
        self._changed = asyncio.Event()

    async def stream(self, after: int = 0) -> AsyncIterator[bytes]:
        """Yield server-sent events, whose ids count the messages from 1, until the run ends."""
        sent, tokens = after, b""
        while True:
            changed = self._changed
            while sent < len(self._messages):
                sent += 1
                yield b"id: %d\ndata: %b\n" % (sent, self._messages[sent - 1])
            if self.is_over:
                return
            if self._tokens and self._tokens != tokens:
                tokens = self._tokens
                yield b"data: %b\n" % tokens
            try:
                await asyncio.wait_for(changed.wait(), _SECONDS_BETWEEN_HEARTBEATS)
            except TimeoutError:
                yield b": still here\n\n"

    def _add_step(self, line: bytes) -> None:
        had_room = self._step_bytes <= MAX_STEP_BYTES
        self._step_bytes += len(line)
        self._tokens = b""
        if self._step_bytes <= MAX_STEP_BYTES:
            self._messages.append(line)
        elif had_room:
            self._messages.append(to_json_line({"type": "overflowed"}))
