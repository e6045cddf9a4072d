"""Notices the ways of depending on the machine that raise no audit event.

The sandbox has none of the user's variables or files, so code that asks about them may take
another course on the user's machine.
"""

import atexit
import functools
import os
import pathlib
import pwd
import sys
import weakref
from collections.abc import Callable
from types import FrameType
from typing import Any

from .audit import quoted

_WATCHED: dict[Any, tuple[str, ...]] = {
    os: ("access", "lstat", "readlink", "stat", "statvfs"),
    type(os.environ): ("__getitem__", "__iter__", "__len__"),
    pwd: ("getpwnam", "getpwuid"),
    atexit: ("register",),
    weakref.finalize: ("__init__",),  # A finalizer also runs at exit, if not before.
}
# These ask on their caller's behalf. What other libraries ask is their own business.
_INTERMEDIARIES = frozenset(
    {"_collections_abc", "collections", "genericpath", "getpass", "glob", "os", "pathlib"}
    | {"posixpath", "shutil"}
)
_FEATURE_SETS = (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks)

LookupListener = Callable[[FrameType, object, bool], None]
"""Takes the asking frame, any path, and whether it only read a variable or resolved a path."""
VariableListener = Callable[[FrameType, str], None]
"""Takes the frame that asked for one variable, and its name."""


def watch(listener: LookupListener, on_variable: VariableListener) -> None:
    def on_item(frame: FrameType, name: object, _is_naming: bool) -> None:
        on_variable(frame, name.decode(errors="replace") if isinstance(name, bytes) else str(name))

    for owner, names in _WATCHED.items():
        for name in names:
            original = getattr(owner, name)
            watched = _watched(
                original,
                on_item if name == "__getitem__" else listener,
                is_variable=owner not in (os, atexit, weakref.finalize),
            )
            setattr(owner, name, watched)
            for features in (*_FEATURE_SETS, os.supports_effective_ids):
                if original in features:
                    features.add(watched)
    if accessor := getattr(pathlib, "_NormalAccessor", None):  # Python 3.10 binds it early.
        accessor.stat = staticmethod(os.stat)
    if globber := getattr(sys.modules.get("glob"), "_StringGlobber", None):  # So does 3.13.
        globber.lstat = staticmethod(os.lstat)


def in_words(subject: object) -> str:
    """Describe the lookup for which a listener was given `subject`."""
    if subject is None:
        return "read the environment"
    if callable(subject):
        return "left work for when Python exits"
    return f"looked for {quoted(subject)}"


def _watched(
    original: Callable[..., Any], listener: LookupListener, *, is_variable: bool
) -> Callable[..., Any]:
    @functools.wraps(original)
    def watched(*args: Any, **kwargs: Any) -> Any:
        frame, is_naming = sys._getframe(1), is_variable
        while frame.f_back and _is_intermediary(frame):
            is_naming |= frame.f_code.co_name in ("realpath", "resolve")
            frame = frame.f_back
        # A path comes first, and a variable's name after `self`.
        listener(frame, next(iter(args[is_variable:]), None), is_naming)
        return original(*args, **kwargs)

    return watched


def _is_intermediary(frame: FrameType) -> bool:
    return str(frame.f_globals.get("__name__")).partition(".")[0] in _INTERMEDIARIES
