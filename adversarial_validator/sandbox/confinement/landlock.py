"""Rules for the file system, through Landlock (Linux 5.13 and later)."""

import os
import stat
import struct

from . import linux
from .access import Access

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_ASK_VERSION = 1
_RULE_PATH_BENEATH = 1

_EXECUTE = 1 << 0
_WRITE_FILE = 1 << 1
_READ_FILE = 1 << 2
_READ_DIR = 1 << 3
_MAKE_CHAR = 1 << 6
_MAKE_BLOCK = 1 << 11
_TRUNCATE = 1 << 14
_FILE_RIGHTS = _WRITE_FILE | _READ_FILE | _TRUNCATE
# Each early version of Landlock added one right. We need none of those after truncation.
_RIGHTS_KNOWN_TO_VERSION = {1: 13, 2: 14, 3: 15}


def restrict(access: Access) -> None:
    try:
        version = linux.call("syscall", _CREATE_RULESET, None, 0, _ASK_VERSION)
    except OSError as error:
        raise OSError("it needs Linux 5.13 or later, with `landlock` among its LSMs") from error
    handled = (1 << _RIGHTS_KNOWN_TO_VERSION[min(version, 3)]) - 1
    attributes = struct.pack("Q", handled)
    ruleset = linux.call("syscall", _CREATE_RULESET, attributes, len(attributes), 0)
    try:
        for path in access.writable:
            _allow(ruleset, path, handled & ~(_EXECUTE | _MAKE_CHAR | _MAKE_BLOCK))
        for path in access.readable:
            _allow(ruleset, path, _READ_FILE | _READ_DIR)
        for path in access.listable:
            _allow(ruleset, path, _READ_DIR)
        linux.forbid_new_privileges()
        linux.call("syscall", _RESTRICT_SELF, ruleset, 0)
    finally:
        os.close(ruleset)


def _allow(ruleset: int, path: str, rights: int) -> None:
    try:
        descriptor = os.open(path, os.O_PATH | os.O_NOFOLLOW)
    except OSError:  # gone since it was listed
        return
    try:
        if not stat.S_ISDIR(os.fstat(descriptor).st_mode):
            rights &= _FILE_RIGHTS
        if rights:
            rule = struct.pack("=Qi", rights, descriptor)
            linux.call("syscall", _ADD_RULE, ruleset, _RULE_PATH_BENEATH, rule, 0)
    finally:
        os.close(descriptor)
