"""Makes one call and describes it."""

import contextlib
import gc
import inspect
import time
import traceback
from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from ..model import MAX_ITEMS, Outcome, Status
from ..protocol import RENDER_SECONDS
from ..values import FAKE, ON_DISK, PAUSED_IN, render
from ..values.rendering import MAX_TEXT, printable
from . import frames
from .coverage_runner import ArcRecorder
from .entering import entered, entered_async
from .expressions import Expression, compile_expression
from .failures import describe_failure, type_names
from .fake_calls import with_fake_calls
from .guard import Guard, Interrupted
from .summaries import summary_of

_IMMUTABLE = frozenset({type(None), bool, int, float, complex, str, bytes})
_MANAGER = contextlib._GeneratorContextManagerBase
_PLAIN = _IMMUTABLE | {list, tuple, dict, set}


@dataclass(frozen=True)
class Caller:
    """Makes the calls of one request."""

    guard: Guard
    target: str
    """The bare name of the function under test."""
    limit: float
    recorder: ArcRecorder | None = None
    watches_arguments: bool = False
    """Whether an outcome says how the arguments were changed."""

    def make(self, text: str, namespace: dict[str, Any]) -> Outcome:
        if f"{FAKE}(" in text:
            return with_fake_calls(lambda: _make(self, text, namespace), namespace["__name__"])
        return _make(self, text, namespace)


def _make(caller: Caller, text: str, namespace: dict[str, Any]) -> Outcome:
    try:
        expression = compile_expression(text, namespace)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        message = printable(str(error))
        return Outcome(Status.INVALID, exception=type(error).__name__, message=message)
    call = _RunningCall(caller, expression, namespace)
    guard, recorder, limit = caller.guard, caller.recorder, caller.limit
    guard.reset()
    folder = guard.folder
    folder.begin_call(is_given_files=f"{ON_DISK}(" in text, is_in_test=PAUSED_IN in namespace)
    started = time.thread_time()
    raised = guard.run((lambda: recorder.record(call.make)) if recorder else call.make, limit)
    seconds = time.thread_time() - started
    arcs = recorder.arcs(raised) if recorder else frozenset()
    printed = guard.streams.printed()
    if call.is_trivial_to_render:
        call.render()
    elif guard.breach is None and not guard.has_run_out_of_memory:
        rendering_error = guard.run(call.render, RENDER_SECONDS)
        if isinstance(rendering_error, MemoryError):
            raised = raised or rendering_error
        elif rendering_error is not None:
            guard.breach = None  # the call itself was sound
    missing = folder.missing(text)
    sought = f"looked for {missing!r}" if missing else ""
    # A file that the call was not given may well be there on the user's machine.
    outside_use = guard.outside_use or ("" if folder.is_given_files else sought)
    effects: dict[str, Any] = {
        "changed_arguments": call.changed_arguments and folder.without_path(call.changed_arguments),
        "printed": folder.without_path(printed),
        "outside_use": outside_use and folder.without_path(printable(outside_use)),
        "missing_variable": guard.missing_variable and printable(guard.missing_variable),
        "missing_file": printable(missing) if missing else "",
        "wrote": folder.has_changed,
        "warned": guard.has_warned,
        "diverted_log": guard.diverted_log and printable(guard.diverted_log),
        "arcs": arcs,
        "seconds": seconds,
        "import_has_effects": guard.import_has_effects,
    }
    if raised is None and guard.breach is None:
        value = folder.without_path(call.value_text)
        return Outcome(Status.RETURNED, value, call.is_iterator, call.type_names, **effects)
    failure = describe_failure(raised, guard)
    is_invalid = failure.status is Status.RAISED and raised and call.is_at_fault(raised)
    if not (outside_use or failure.deliberate):
        effects["outside_use"] = printable(sought)
    status = Status.INVALID if is_invalid else failure.status
    message = folder.without_path(failure.message)
    outcome = replace(failure, status=status, message=message, **effects)
    if raised is not None:
        guard.run(lambda: _release(raised), RENDER_SECONDS)
    return outcome


def _release(error: BaseException) -> None:
    """Free what the failed call held, which would count against the next call's limits."""
    traceback.clear_frames(error.__traceback__)
    if isinstance(error, Interrupted):
        gc.collect()


class _RunningCall:
    """One call in progress. What it has recorded survives if the call is cut short."""

    def __init__(self, caller: Caller, expression: Expression, namespace: dict[str, Any]) -> None:
        self._caller = caller
        self._expression = expression
        self._namespace = namespace
        self._guard = caller.guard
        self._function: Any = None
        self._args: tuple[object, ...] = ()
        self._kwargs: dict[str, object] = {}
        self._has_arguments = False
        self._arguments_before: str | None = None
        self._value: object = None
        self.value_text = "<unprintable>"
        self.type_names: tuple[str, ...] = ()
        self.is_iterator = False
        self.changed_arguments: str | None = None

    def make(self) -> None:
        value = self._expression.evaluate(self._namespace)
        if self._expression.is_call:
            self._function, self._args, self._kwargs = value
            kinds = map(type, (*self._args, *self._kwargs.values()))
            if self._caller.watches_arguments and not _IMMUTABLE.issuperset(kinds):
                self._guard.clock.start(RENDER_SECONDS)  # our own work is not the call's time
                self._arguments_before = self._arguments_text()
                self._guard.clock.start(self._caller.limit)
            self._has_arguments = True
            value = self._function(*self._args, **self._kwargs)
        if issubclass(type(value), _MANAGER) and value.gen.__name__ == self._caller.target:
            value = entered(value) if inspect.isgenerator(value.gen) else entered_async(value)
        if type(value) in _PLAIN:
            self._keep(value)
        elif inspect.isawaitable(value) or isinstance(value, AsyncIterator):
            import asyncio  # slow to import, and seldom needed

            asyncio.run(self._await(value))
        else:
            self._draw(value)

    @property
    def is_trivial_to_render(self) -> bool:
        """Whether rendering is sure to be quick and to run none of the program's code."""
        return self._arguments_before is None and type(self._value) in _IMMUTABLE

    def render(self) -> None:
        self.value_text = render(self._value)
        if self._arguments_before is not None:
            after = self._arguments_text()
            self.changed_arguments = None if after == self._arguments_before else after

    def is_at_fault(self, error: BaseException) -> bool:
        """Return whether `error` came from building or binding the arguments."""
        if not self._expression.is_call:
            return False
        if self._has_arguments and not isinstance(error, TypeError):
            return False
        # In `round(f(2), 2)` an argument is the very call under test.
        target, own_files = self._caller.target, (self._guard.filename, frames.OVERLAY_FILE)
        if any(
            entry.tb_frame.f_code.co_name == target and frames.file_of(entry) in own_files
            for entry in frames.entries(error)
        ):
            return False
        return not self._has_arguments or not self._arguments_bind()

    def _arguments_bind(self) -> bool:
        try:
            inspect.signature(self._function).bind(*self._args, **self._kwargs)
        except TypeError:
            return False
        except ValueError:  # a built-in with no signature to go by
            pass
        return True

    def _arguments_text(self) -> str:
        def shown(value: object) -> str:
            # A test's object may lead to its whole application.
            return render(summary_of(value, 4) if self._guard.folder.is_in_test else value)

        keywords = (f"{name}={shown(value)}" for name, value in self._kwargs.items())
        text = ", ".join([*map(shown, self._args), *keywords])
        return text if len(text) <= MAX_TEXT else render(text)

    def _keep(self, value: object, items: list[object] | None = None) -> None:
        self.type_names = type_names(value)
        self.is_iterator = items is not None
        self._value = value if items is None else items

    def _draw(self, value: object) -> None:
        self._keep(value, list(islice(value, MAX_ITEMS)) if isinstance(value, Iterator) else None)

    async def _await(self, value: Any) -> None:
        if inspect.isawaitable(value):
            value = await value
        if not isinstance(value, AsyncIterator):
            self._draw(value)
            return
        items = []
        async for item in value:
            items.append(item)
            if len(items) == MAX_ITEMS:
                break
        self._keep(value, items)
