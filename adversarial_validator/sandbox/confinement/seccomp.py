"""A seccomp filter that refuses every system call that computing does not need."""

import ctypes
import errno
import os
import struct
import sys

from . import linux
from .syscalls import ALLOWED, ARCHITECTURES, CONDITIONAL, FIRST_RECENT_NUMBER

_PR_SET_SECCOMP, _MODE_FILTER = 22, 2
_LOAD, _AND, _JUMP_IF_EQUAL, _JUMP_IF_AT_LEAST, _RETURN = 0x20, 0x54, 0x15, 0x35, 0x06
_NUMBER_OFFSET, _ARCHITECTURE_OFFSET, _ARGUMENTS_OFFSET = 0, 4, 16
_ALLOW = 0x7FFF0000
_REFUSE = 0x00050000 | errno.EPERM
_UNKNOWN = 0x00050000 | errno.ENOSYS

_ALL_BITS = 0xFFFFFFFF
_CLONE_THREAD = 0x10000
_SOCKET_TYPE_BITS, _SOCK_STREAM = 0xF, 1
_MAP_SHARED, _MAP_ANONYMOUS, _MAP_GROWSDOWN = 0x1, 0x20, 0x100
# TCGETS, TIOCGWINSZ, FIONREAD, FIONBIO, FIONCLEX, FIOCLEX. Others can change a file's flags.
_IOCTLS = [0x5401, 0x5413, 0x541B, 0x5421, 0x5450, 0x5451]
# Commands for duplicates, flags and locks. F_SETOWN (8) would aim signals at another process.
_FCNTLS = [*range(8), 1030]


def restrict() -> None:
    machine = os.uname().machine
    if machine not in ARCHITECTURES or sys.maxsize < 2**32:
        raise OSError(f"there is no filter for this kind of processor ({machine})")
    instructions = build_filter(machine, os.getpid())
    code = ctypes.create_string_buffer(b"".join(instructions))
    program = struct.pack("HP", len(instructions), ctypes.addressof(code))
    linux.forbid_new_privileges()
    linux.call("prctl", _PR_SET_SECCOMP, _MODE_FILTER, program, 0, 0)


def build_filter(machine: str, pid: int) -> list[bytes]:
    column, architecture = ARCHITECTURES[machine]
    instructions = [
        _step(_LOAD, _ARCHITECTURE_OFFSET),
        _step(_JUMP_IF_EQUAL, architecture, if_true=1),
        _step(_RETURN, _UNKNOWN),
        _step(_LOAD, _NUMBER_OFFSET),
    ]
    for name, check in _conditions(pid).items():
        if (number := CONDITIONAL[name][column]) is not None:
            instructions += [_step(_JUMP_IF_EQUAL, number, if_false=len(check)), *check]
    allowed = [number for row in ALLOWED.values() if (number := row[column]) is not None]
    refusal = [
        # Told that a recent call such as clone3 is unknown, the C library uses an older one.
        _step(_JUMP_IF_AT_LEAST, FIRST_RECENT_NUMBER, if_false=1),
        _step(_RETURN, _UNKNOWN),
        _step(_RETURN, _REFUSE),
    ]
    return instructions + _allow_any_of(allowed, refusal)


def _conditions(pid: int) -> dict[str, list[bytes]]:
    # Before its third version, Landlock let a file be truncated by opening it to read.
    open_bits = os.O_ACCMODE | os.O_TRUNC
    open_modes = [os.O_RDONLY, os.O_WRONLY, os.O_RDWR]
    open_modes += [os.O_WRONLY | os.O_TRUNC, os.O_RDWR | os.O_TRUNC]
    # Shared anonymous memory and stacks would escape the limit on data.
    map_bits = _MAP_SHARED | _MAP_ANONYMOUS | _MAP_GROWSDOWN
    return {
        "clone": _argument(0, [_CLONE_THREAD], _CLONE_THREAD),
        "fcntl": _argument(1, _FCNTLS),
        "ioctl": _argument(1, _IOCTLS),
        "kill": _argument(0, [pid]),
        "mmap": _argument(3, [0, _MAP_SHARED, _MAP_ANONYMOUS], map_bits),
        "open": _argument(1, open_modes, open_bits),
        "openat": _argument(2, open_modes, open_bits),
        "prlimit64": _argument(0, [0]),
        # A datagram socket could send to any address, even as one of a pair.
        "socketpair": _argument(1, [_SOCK_STREAM], _SOCKET_TYPE_BITS),
        "tgkill": _argument(0, [pid]),
    }


def _argument(position: int, values: list[int], mask: int = _ALL_BITS) -> list[bytes]:
    """Allow the call if the low half of an argument, masked, is one of `values`."""
    load = [_step(_LOAD, _ARGUMENTS_OFFSET + 8 * position), _step(_AND, mask)]
    return load + _allow_any_of(values, [_step(_RETURN, _REFUSE)])


def _allow_any_of(values: list[int], otherwise: list[bytes]) -> list[bytes]:
    tests = [
        _step(_JUMP_IF_EQUAL, value, if_true=len(values) - index - 1 + len(otherwise))
        for index, value in enumerate(values)
    ]
    return [*tests, *otherwise, _step(_RETURN, _ALLOW)]


def _step(operation: int, operand: int, if_true: int = 0, if_false: int = 0) -> bytes:
    """Return one BPF instruction. A jump counts the instructions that it skips."""
    return struct.pack("HBBI", operation, if_true, if_false, operand)
