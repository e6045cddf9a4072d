"""The MCP server and its one tool."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import anyio
from anyio import from_thread, to_thread
from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult, TextContent, ToolAnnotations
from pydantic import Field

from adversarial_validator.commands.check.jobs import plan_jobs
from adversarial_validator.commands.check.single import SilentChecker, is_path
from adversarial_validator.errors import AdvvalError, InputError
from adversarial_validator.events import AgentStarted, Event, TokensWritten
from adversarial_validator.mcp.report import Report, in_tool_terms
from adversarial_validator.mcp.targets import (
    python_file_below,
    reference_function,
    target_function,
    with_earlier_version,
    with_project_evidence,
)
from adversarial_validator.project.testing.given import read_tests
from adversarial_validator.records import Role
from adversarial_validator.reports.pytest_file import has_tests, render_tests
from adversarial_validator.reports.steps import step_in_words
from adversarial_validator.reports.text import counted, printable
from adversarial_validator.reports.versions import installed_versions
from adversarial_validator.settings import Settings

_SECONDS_BETWEEN_TOKEN_COUNTS = 1.0
_DESCRIPTION = """\
Attack one Python function in a sandbox, to find an input on which it is wrong and a repair. \
Use it after writing or changing a function. It changes no file.
To judge results it needs to know the intent: a docstring, `examples`, `properties`, `tests`, \
`spec` or `reference`. After a refactoring, set `against`: any difference from that git \
revision is a bug.
Verdicts: passed; fixed (a bug: review and apply `patch`); bug (no trusted repair); \
inconclusive (not a pass: `reason` says what is missing); skipped (the code did not load).
A finding graded `question` is not a bug: decide the right result and add it to `examples`."""


class _StrictServer(MCPServer[Any]):
    async def call_tool(self, name: str, arguments: dict[str, Any], context: Any = None) -> Any:
        """Refuse an unknown argument. The SDK would drop it, and what the agent meant by it."""
        [tool] = await self.list_tools()
        known = tool.input_schema["properties"]
        if name == tool.name and (unknown := [each for each in arguments if each not in known]):
            message = f"There is no argument {unknown[0][:80]!r}. Use only: {', '.join(known)}."
            raise ToolError(printable(message))
        return await super().call_tool(name, arguments, context)


def serve(settings: Settings, root: Path) -> None:
    server = _StrictServer(
        "advval", version=installed_versions()["adversarial_validator"], log_level="WARNING"
    )
    validator = _Validator(settings, root)
    server.add_tool(
        validator.validate_function,
        title="Attack a Python function",
        description=_DESCRIPTION,
        annotations=ToolAnnotations(read_only_hint=True, open_world_hint=False),
    )
    # The main thread is kept free to clean up after a signal.
    with closing(validator):
        ThreadPoolExecutor(1).submit(server.run, "stdio").result()


class _Validator:
    def __init__(self, settings: Settings, root: Path) -> None:
        self._settings, self._root = settings, root
        self._checker = SilentChecker()
        # Runs share Hypothesis's global state and one model, so they take turns.
        self._turn = anyio.CapacityLimiter(1)
        self._running = threading.Lock()
        self._closing = threading.Event()

    def close(self) -> None:
        """End any run and its sandbox, and then any Ollama server that we started."""
        self._closing.set()
        with self._running:
            self._checker.close()

    async def validate_function(
        self,
        context: Context[Any, Any],
        path: Annotated[
            str, Field(description="'file.py::name' or 'file.py::Class.method', in the project.")
        ] = "",
        code: Annotated[
            str, Field(description="Instead of `path`: source text, with its imports and helpers.")
        ] = "",
        name: Annotated[str, Field(description="The function, if there are several.")] = "",
        spec: Annotated[str, Field(description="What it should do, in words.")] = "",
        examples: Annotated[
            tuple[str, ...],
            Field(description="Taken as true: 'f(2) == 4', 'f(-1) raises ValueError'."),
        ] = (),
        properties: Annotated[
            tuple[str, ...],
            Field(description="True of every call's parameters and `result`: 'result >= 0'."),
        ] = (),
        reference: Annotated[
            str, Field(description="A trusted implementation: source text or 'file.py::name'.")
        ] = "",
        tests: Annotated[
            str, Field(description="Your pytest tests, taken as true: source text or 'file.py'.")
        ] = "",
        against: Annotated[
            str,
            Field(description="With `path`: a git revision, such as 'HEAD', that it must match."),
        ] = "",
        tests_path: Annotated[
            str, Field(description="To get a pytest file too: the path where you will save it.")
        ] = "",
        time_budget: Annotated[
            float, Field(description="Seconds. 0 keeps the server's setting.", ge=0, le=3600)
        ] = 0,
    ) -> Annotated[CallToolResult, Report]:
        def work() -> Report:
            target = target_function(self._root, path, code, name, self._settings.python)
            trusted = reference_function(self._root, reference, target.name) if reference else None
            if against and properties:
                raise InputError("`against` only compares two versions. Drop it, or `properties`.")
            tests_file = python_file_below(self._root, tests_path) if tests_path else None
            given = python_file_below(self._root, tests) if is_path(tests) else tests
            own_tests = [read_tests(given)] if tests else []
            [job] = plan_jobs([target], spec, examples, None, properties, own_tests)
            seconds = time_budget or self._settings.time_budget
            settings = replace(self._settings, time_budget=seconds)
            job = replace(job, reference=trusted, wants_tests=bool(tests_file))
            job = with_project_evidence(self._root, job, settings)
            with self._running, with_earlier_version(self._root, job, against, settings) as job:
                listeners = [_ProgressSender(context, self._closing)]
                result = self._checker.check(job, settings, listeners)
            wants_tests = tests_file is not None and has_tests(result)
            return Report.of(result, render_tests(result, tests_file) if wants_tests else "")

        try:
            report = await to_thread.run_sync(work, limiter=self._turn)
        except AdvvalError as error:
            raise ToolError(in_tool_terms(str(error))) from error
        # The SDK's own rendering would indent the text, and spell out every empty field.
        return CallToolResult(
            content=[TextContent(type="text", text=report.model_dump_json(exclude_defaults=True))],
            structured_content=report.model_dump(mode="json", exclude_defaults=True),
        )


class _ProgressSender:
    """Sends a run's progress to the client, and ends a cancelled run. Runs in the run's thread."""

    def __init__(self, context: Context[Any, Any], closing: threading.Event) -> None:
        self._context, self._closing = context, closing
        self._steps = 0
        self._last_sent = 0.0

    def __call__(self, event: Event) -> None:
        from_thread.check_cancelled()
        if self._closing.is_set():
            raise AdvvalError("The server was told to stop. Start it again.")
        if step := self._step(event):
            self._steps += 1
            self._last_sent = time.monotonic()
            role, activity = step
            message = printable(f"{role.title()}: {activity}")
            from_thread.run(self._context.report_progress, self._steps, None, message)

    def _step(self, event: Event) -> tuple[Role, str] | None:
        if isinstance(event, AgentStarted):
            return event.role, event.activity
        is_due = time.monotonic() - self._last_sent >= _SECONDS_BETWEEN_TOKEN_COUNTS
        if isinstance(event, TokensWritten) and is_due:
            return event.role, f"waiting for the model, {counted(event.tokens, 'token')} so far"
        return step_in_words(event)
