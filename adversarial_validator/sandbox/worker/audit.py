"""Recognises forbidden attempts in Python's audit events.

This is how an attempt gets reported. It is no barrier, since native code raises no events:
the barrier is the kernel's, in `confinement`.
"""

import os
import re
from pathlib import Path
from types import FrameType
from typing import Any

from ..confinement import Access

_ALWAYS_REFUSED = {
    "use the network": (
        "socket.bind",
        "socket.connect",
        "socket.getaddrinfo",
        "socket.gethostbyaddr",
        "socket.gethostbyname",
        "socket.getnameinfo",
        "socket.sendto",
    ),
    "start a process": (
        "os.exec",
        "os.fork",
        "os.forkpty",
        "os.posix_spawn",
        "os.spawn",
        "os.system",
        "subprocess.Popen",
    ),
    "read standard input": ("builtins.input",),
    "signal another process": ("os.killpg",),
}
_ATTEMPTS = {event: attempt for attempt, events in _ALWAYS_REFUSED.items() for event in events}

# For each event, the positions of the arguments that name a changed path.
_CHANGES = {
    "os.chflags": (0,),
    "os.chmod": (0,),
    "os.chown": (0,),
    "os.link": (0, 1),
    "os.mkdir": (0,),
    "os.remove": (0,),
    "os.removexattr": (0,),
    "os.rename": (0, 1),
    "os.rmdir": (0,),
    "os.setxattr": (0,),
    "os.symlink": (1,),
    "os.truncate": (0,),
    "os.utime": (0,),
    "shutil.rmtree": (0,),
    "sqlite3.connect": (0,),
}
_WRITE_FLAGS = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_APPEND
_SOURCE_READERS = ("linecache", "tokenize")
_METADATA_READERS = ("importlib.metadata", "importlib_metadata")

FILE_EVENTS = frozenset({"open", "os.listdir", "os.scandir", *_CHANGES})
EVENTS = FILE_EVENTS | {"os.kill", "socket.__new__", *_ATTEMPTS}


def is_incidental(event: str, args: tuple[Any, ...], caller: FrameType) -> bool:
    """Return whether a file event opens no named file, or only fetches lines for a traceback."""
    if event == "sqlite3.connect":
        return bool(re.search(r":memory:|[?&]mode=memory|^$", os.fsdecode(args[0])))
    return event == "open" and (
        isinstance(args[0], int) or caller.f_globals.get("__name__") in _SOURCE_READERS
    )


def reads_part_of_code(
    event: str, args: tuple[Any, ...], caller: FrameType, access: Access
) -> bool:
    """Return whether a file event only reads what comes with the code, such as package data."""
    if event in _CHANGES or (event == "open" and args[2] & _WRITE_FLAGS):
        return False
    if event != "open" and caller.f_globals.get("__name__") in _METADATA_READERS:
        return True
    return is_part_of_code(args[0], access)


def is_part_of_code(name: object, access: Access, *, is_naming: bool = False) -> bool:
    """Return whether the path `name` comes with the code, and so is the same on every machine.

    `is_naming` means that the path is only being resolved, which visits each folder on the way.
    """
    path = real_path(name)
    # /etc/localtime is the machine's own choice among the time zones.
    if path is None or str(name).startswith("/etc/"):
        return False
    return access.is_part_of_code(path) or (is_naming and access.leads_to_package(path))


def modules_opened(event: str, args: tuple[Any, ...], access: Access) -> list[str]:
    """Return the project's source file that the event reads, if any. Imports count too."""
    is_code = event == "open" and str(args[0]).endswith((".py", ".pyc"))
    path = real_path(args[0]) if is_code else None
    return [str(module)] if path and (module := access.project_module(path)) else []


def forbidden_attempt(
    event: str, args: tuple[Any, ...], caller: FrameType, access: Access
) -> str | None:
    """Describe what the event tries in words that follow "tried to", or None if it is allowed."""
    if event == "socket.__new__":
        # An event loop needs a socket pair, which reaches nothing outside the process.
        is_pair = caller.f_back is not None and caller.f_back.f_code.co_name == "socketpair"
        return None if is_pair else "use the network"
    if event == "os.kill":
        return None if args[0] == os.getpid() else "signal another process"
    if event in _ATTEMPTS:
        return _ATTEMPTS[event]
    names, verb = paths_in(event, args)
    is_allowed = {"list": access.may_list, "read": access.may_read}.get(verb, access.may_write)
    for name in names:
        path = real_path(name)
        if path is not None and not is_allowed(path):
            return f"{verb} {os.fsdecode(name)!r}, which is outside the sandbox"
    return None


def paths_in(event: str, args: tuple[Any, ...]) -> tuple[list[Any], str]:
    """Return the paths that a file event names, and a verb for what it does to them."""
    if event in _CHANGES:
        return [args[at] for at in _CHANGES[event]], "change"
    if event != "open":
        return [args[0] or "."], "list"
    return [args[0]], "write" if args[2] & _WRITE_FLAGS else "read"


def in_words(event: str, args: tuple[Any, ...]) -> str:
    """Describe a file event, as in "tried to read 'rates.csv'"."""
    names, verb = paths_in(event, args)
    return f"tried to {verb} {quoted(names[-1])}"


def quoted(name: object) -> str:
    if isinstance(name, str | bytes | os.PathLike):
        return repr(os.fsdecode(name))
    return "an open file"


def real_path(name: Any) -> Path | None:
    try:
        return Path(os.path.realpath(os.fsdecode(name)))
    except (TypeError, ValueError, OSError):  # a descriptor, or a name that the call will reject
        return None
