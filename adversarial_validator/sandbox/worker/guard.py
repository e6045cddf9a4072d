"""Runs untrusted code within the limits, and notes the first rule that it breaks."""

import os
import sys
import warnings
from collections import deque
from collections.abc import Callable, Collection
from types import FrameType
from typing import Any, NamedTuple, NoReturn

from ..confinement import Access
from ..model import Status
from . import allowances, audit, files, frames, lookups
from .clock import Clock
from .folder import Folder
from .streams import MAX_OUTPUT_BYTES, Streams

_RESERVE_BYTES = 16 * 2**20
_MOST_MISSED = 30
_SURROUNDINGS_EVENTS = ("os.chdir", "os.putenv", "os.unsetenv")


class Interrupted(BaseException):
    """Raised into code that has reached a limit. `except Exception` does not catch it."""


class Breach(NamedTuple):
    """A broken rule or limit, and the program's line at which it happened."""

    status: Status
    message: str
    line: int | None


class Guard:
    def __init__(
        self, access: Access, variables: Collection[str], on_stuck: Callable[[], object]
    ) -> None:
        """`on_stuck` is called when code keeps swallowing interruptions. It must not return."""
        self._access = access
        self._reserve = bytes(_RESERVE_BYTES)
        self.filename = ""
        """The file name under which the program is compiled."""
        self.is_project_module: Callable[[str], bool] = lambda _name: False
        self.is_plugin_code: Callable[[FrameType], bool] = lambda _frame: False
        """Recognises a pytest plugin's frame. A plugin may refuse things, such as the database."""
        self.breach: Breach | None = None
        self.outside_use = self.missing_variable = ""
        self.has_warned = False
        self.folder = Folder()
        self.import_has_effects = False
        self.diverted_log = ""
        self.modules_opened: list[str] = []
        """The project's source files that were read. Whoever reads this list clears it."""
        self._variables, self._our_variables = variables, set(os.environ)
        self.variables_read = {"TZ"}.intersection(variables)  # The C library reads that one.
        self.variables_missed = deque[tuple[str, bool]](maxlen=_MOST_MISSED)
        """Unset variables that were asked for, each with whether the project's own code asked."""
        self.changed_surroundings = False
        """Whether the environment or the working folder changed. Whoever reads this resets it."""
        self.is_auditing = False
        self.streams = Streams(self._on_flood, self._on_read)
        self.clock = Clock(
            self._on_expiry,
            on_stuck=on_stuck,
            is_importing=lambda frame: frames.is_importing(frame, self.filename),
        )
        sys.addaudithook(self._audit_hook())
        lookups.watch(self._on_lookup, self._on_variable)
        allowances.install(access, self._on_log)
        self.note_warnings()

    @property
    def has_run_out_of_memory(self) -> bool:
        return not self._reserve

    def is_project_code(self, frame: FrameType) -> bool:
        is_own = frame.f_code.co_filename in (self.filename, frames.OVERLAY_FILE)
        return is_own or self.is_project_module(str(frame.f_globals.get("__name__")))

    def release_reserve(self) -> None:
        """Make room to report that memory has run out."""
        self._reserve = b""

    def note_warnings(self) -> None:
        """Record warnings from now on, instead of showing or raising them."""
        warnings.simplefilter("always")
        warnings.showwarning = lambda *_, **__: setattr(self, "has_warned", True)

    def reset(self) -> None:
        self.breach = None
        self.outside_use = self.missing_variable = ""
        self.has_warned = False
        self.is_auditing = True
        self.streams.reset()

    def run(self, action: Callable[[], object], limit: float) -> BaseException | None:
        """Call `action` with `limit` seconds of CPU, and return what it raised, if anything."""
        clock = self.clock
        try:
            clock.start(limit)
            action()
            clock.is_running = False  # inside the `try`, as a timer may fire at any moment
        except BaseException as error:
            clock.is_running = False
            if isinstance(error, MemoryError):
                self.release_reserve()
            return error
        finally:
            clock.stop()
        return None

    def _note(self, status: Status, message: str, frame: FrameType | None) -> None:
        if self.breach is None:
            self.breach = Breach(status, message, frames.current_line(frame, self.filename))

    def _on_expiry(self, frame: FrameType | None) -> NoReturn:
        self._note(Status.HUNG, f"ran past its limit of {self.clock.limit:g} s", frame)
        raise Interrupted

    def _on_log(self, name: str) -> None:
        self.diverted_log, self.import_has_effects = name, True

    def _on_flood(self) -> NoReturn:
        message = f"printed more than {MAX_OUTPUT_BYTES // 2**20} MB"
        self._note(Status.EXHAUSTED, message, sys._getframe())
        raise Interrupted

    def _on_read(self) -> NoReturn:
        self._note(Status.FORBIDDEN, "tried to read standard input", sys._getframe())
        raise Interrupted

    def _on_variable(self, caller: FrameType, name: str) -> None:
        if not self.is_auditing or caller.f_globals.get("__package__") == __package__:
            return
        if name in self._variables:
            self.variables_read.add(name)
            return
        if self.folder.is_in_test and name not in self._our_variables and name in os.environ:
            return  # The test has set it.
        is_own = self.is_project_code(caller)
        module = frames.being_imported(caller)
        if (is_own or (module and self.is_project_code(module))) and name not in os.environ:
            self.variables_missed.append((name, is_own))
        if self._is_watched(caller) and not module and not self.outside_use:
            self.outside_use = f"read the environment variable {name}"
            self.missing_variable = "" if name in self._our_variables else name

    def _on_lookup(self, caller: FrameType, subject: object, is_naming: bool) -> None:
        if self._is_watched(caller):
            if audit.is_part_of_code(subject, self._access, is_naming=is_naming):
                return
            if frames.being_imported(caller):
                self.import_has_effects |= not is_naming
            elif not (subject and self._is_in_own_folder(subject, is_naming)):
                self.outside_use = self.outside_use or lookups.in_words(subject)

    def _is_watched(self, caller: FrameType) -> bool:
        is_ours = str(caller.f_globals.get("__name__")).startswith("_advval_")
        return self.is_auditing and not is_ours and self.is_project_code(caller)

    def _is_in_own_folder(self, name: object, is_naming: bool) -> bool:
        path = audit.real_path(name)
        leads_there = is_naming and path is not None and self.folder.path.is_relative_to(path)
        return leads_there or self.folder.note(path, changes=False)

    def _audit_hook(self) -> Callable[[str, tuple[Any, ...]], None]:
        # A plain function, since the interpreter calls it for every `id()` and `exec()`.
        watched = audit.EVENTS | {"import", "sqlite3.connect/handle", *_SURROUNDINGS_EVENTS}

        def hook(event: str, args: tuple[Any, ...]) -> None:
            if event in watched and self.is_auditing:
                self._on_event(event, args, sys._getframe(1))

        return hook

    def _on_event(self, event: str, args: tuple[Any, ...], caller: FrameType) -> None:
        if event == "import":
            self.clock.excuse_import(args[0])
            return
        if event == "sqlite3.connect/handle":
            self.folder.databases.append(args[0])
            return
        if event in _SURROUNDINGS_EVENTS:
            self.changed_surroundings = True
            return
        self.modules_opened += audit.modules_opened(event, args, self._access)
        is_importing = frames.is_importing(caller, self.filename)
        if event in audit.FILE_EVENTS:
            if frames.is_import_machinery(caller) or audit.is_incidental(event, args, caller):
                return
            if audit.reads_part_of_code(event, args, caller, self._access):
                return
            if not (self._note_files(event, args, caller) or is_importing or self.outside_use):
                self.outside_use = audit.in_words(event, args)
            if module := frames.being_imported(caller):
                self.import_has_effects |= self.is_project_code(module)
        attempt = audit.forbidden_attempt(event, args, caller, self._access)
        if attempt is None:
            return
        # Libraries probe their surroundings as they are imported, and cope with a refusal.
        if not is_importing:
            self._note(Status.FORBIDDEN, f"tried to {attempt}", caller)
        if event == "builtins.input":
            raise Interrupted  # a prompt is often repeated until it succeeds
        raise PermissionError(f"tried to {attempt}")

    def _note_files(self, event: str, args: tuple[Any, ...], caller: FrameType) -> bool:
        """Record the event's paths, and return whether all of them are the call's own files."""
        names, verb = audit.paths_in(event, args)
        paths = [audit.real_path(name) for name in names]
        if verb == "list" and paths == [self.folder.path] and not self.folder.is_given_files:
            return False  # The user's working folder is not empty.
        changes = verb in ("change", "write")
        is_given = changes and frames.is_within(caller, files.on_disk.__code__)
        noted = [self.folder.note(path, changes=changes, is_given=is_given) for path in paths]
        return all(noted)
