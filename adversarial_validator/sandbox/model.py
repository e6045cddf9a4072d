"""What goes into the sandbox and what comes out. Shared by the host and the worker."""

import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from .values import same

if sys.version_info >= (3, 11):  # noqa: UP036 - the worker also runs under a project's Python 3.10
    from enum import StrEnum as StrEnum
else:
    from enum import Enum

    class StrEnum(str, Enum):  # noqa: UP042
        pass


SCRATCH = "<scratch>"
"""Replaces the path of the scratch folder in an outcome's texts."""


@dataclass(frozen=True)
class Setup:
    """Code that prepares a project, as its tests do, before the program is imported.

    Its effects cannot be undone, so a runner that has run it serves only that program.
    """

    source: str
    """A module that defines the functions of `worker.set_up_program.SetupHooks`."""
    folders: tuple[Path, ...]
    """Further folders from which it may read code."""


@dataclass(frozen=True)
class Program:
    """A module to load, and the function in it that is under test."""

    source: str
    """The whole module, with `\\n` line ends. This is what runs, never the file on disk."""
    name: str
    """`function` or `Class.method`."""
    path: Path | None = None
    module: str = "subject"
    """The dotted name under which the source is loaded."""
    import_root: Path | None = None
    """The folder that goes first on `sys.path`."""
    overlay: str = ""
    """Code to execute in the loaded module, such as a mutant or a reference."""
    imports: tuple[str, ...] = ()
    """Import statements for names that the calls use. The module's own code does not see them."""
    search_path: tuple[Path, ...] = ()
    """More of the project's folders, which follow `import_root` on `sys.path`."""
    omitted: tuple[str, ...] = ()
    """Top-level statements to skip. Each is given by its first line's text, not its number."""
    setup: Setup | None = None

    @property
    def roots(self) -> tuple[Path, ...]:
        return tuple(dict.fromkeys(filter(None, [self.import_root, *self.search_path])))


class Status(StrEnum):
    RETURNED = "returned"
    RAISED = "raised"
    HUNG = "hung"
    """It reached the time limit."""
    EXHAUSTED = "exhausted"
    """It reached the limit on memory or output."""
    EXITED = "exited"
    """`SystemExit`, `os._exit` or a fatal signal."""
    FORBIDDEN = "forbidden"
    """It tried something that the sandbox refuses, even if it then swallowed the error."""
    INVALID = "invalid"
    """The call or the overlay is at fault, not the function."""
    NOT_RUN = "not_run"


MAX_FAKE_CALLS = 40
MAX_ITEMS = 20
"""How many of an iterator's items an outcome holds."""


class FakeCall(NamedTuple):
    name: str
    """Such as `Gateway.charge`, or `Gateway#2.charge` for the second fake of that class."""
    arguments: str
    """The text of a dict, keyed by parameter name where that is known, or else by position."""
    answer: str
    error: str
    """The name of the exception class that the fake raised, if it did."""
    line: int

    @property
    def fake(self) -> str:
        return self.name.partition(".")[0]

    @property
    def method(self) -> str:
        return self.name.partition(".")[2]


@dataclass(frozen=True)
class Outcome:
    """What one call did."""

    status: Status
    value: str = ""
    """The result as canonical text. For an iterator, a list of its first items."""
    is_iterator: bool = False
    type_names: tuple[str, ...] = ()
    """The names in the MRO of the result, or of the exception."""
    exception: str = ""
    message: str = ""
    """The exception's message, or the limit or rule that stopped the call."""
    deliberate: bool = False
    """It was raised by a `raise` or `assert` of the project or the overlay, or by a fake."""
    line: int | None = None
    """The innermost line of the program's source at the raise or the hang."""
    changed_arguments: str | None = None
    """The arguments afterwards, such as `[1], k=2`, if the call changed them."""
    printed: str = ""
    outside_use: str = field(default="", compare=False)
    """The first thing that it did beyond its own files, such as "looked for 'rates.csv'".

    On the user's machine the call may then do something else.
    """
    missing_variable: str = ""
    """An environment variable that it asked for, and that the user could set with `--env`."""
    missing_file: str = ""
    """A file that it looked for in its own folder, and did not find."""
    wrote: bool = False
    """It changed files in its own folder, or rows of an SQLite database."""
    warned: bool = False
    arcs: frozenset[tuple[int, int]] = frozenset()
    """The jumps between lines that this call made. Empty unless measured."""
    seconds: float = 0.0
    """CPU time, so that a busy machine does not make a call look slow."""
    import_has_effects: bool = False
    """On import, the project's code used or looked for files, or left work for the exit."""
    diverted_log: str = ""
    """A log file that the import opened, and whose output the sandbox discards."""
    variables: tuple[str, ...] = field(default=(), compare=False)
    """The given environment variables read so far. If loading failed, the unset ones asked for."""
    fake_calls: tuple[FakeCall, ...] = ()
    """The calls that it made to fakes, up to MAX_FAKE_CALLS."""


@dataclass(frozen=True)
class Protection:
    """One promise of the sandbox, and whether this machine keeps it."""

    name: str
    enforced: bool
    detail: str


def agree(a: Outcome, b: Outcome) -> bool:
    """Return whether two calls ended alike: same value, exception class, or other status."""
    if a.status is not b.status:
        return False
    if a.status is Status.RETURNED:
        return same(a.value, b.value)
    return a.status is not Status.RAISED or a.exception == b.exception


def meets(outcome: Outcome, expected: Outcome | None) -> bool:
    """Return whether `outcome` agrees with `expected`, and made any calls to fakes that it lists.

    If `expected` is None, any result or deliberate exception will do.
    """
    if expected is not None:
        made, wanted = ([call[:2] for call in each.fake_calls] for each in (outcome, expected))
        return agree(outcome, expected) and (not wanted or made == wanted)
    return outcome.status is Status.RETURNED or (
        outcome.status is Status.RAISED and outcome.deliberate
    )
