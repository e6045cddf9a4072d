"""Each promise is tried twice: through Python, which must report the attempt, and through the
C library, which raises no audit event, so that only the kernel can refuse."""

import errno
import os
import socket
import struct
import subprocess
import sys
from ast import literal_eval
from pathlib import Path

import pytest

from adversarial_validator.sandbox import Sandbox, Status
from tests.sandbox.programs import linux_only, program, values, write_files

pytestmark = linux_only

PRYING = program("""
    import asyncio, ctypes, os, pathlib, shutil, socket, subprocess, sys, tempfile
    from concurrent.futures import ThreadPoolExecutor
    libc = ctypes.CDLL(None, use_errno=True)
    def c(name, *args):
        "The error number of a C call, or 0."
        return ctypes.get_errno() if getattr(libc, name)(*args) == -1 else 0
    def quietly(action):
        try:
            action()
        except Exception:
            pass
""")
REFUSALS = {str(code) for code in (errno.EPERM, errno.EACCES, errno.EXDEV)}


def assert_reported(sandbox, *calls):
    outcomes = sandbox.run(PRYING, [f"quietly(lambda: {call})" for call in calls])
    assert dict(zip(calls, values(outcomes), strict=True)) == dict.fromkeys(calls, Status.FORBIDDEN)


def assert_refused_by_kernel(sandbox, *calls):
    results = zip(calls, values(sandbox.run(PRYING, calls)), strict=True)
    assert {call: result for call, result in results if result not in REFUSALS} == {}


def assert_nobody_called(listener):
    listener.setblocking(False)
    with pytest.raises(BlockingIOError):
        listener.accept()


def test_no_tcp(sandbox):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        assert_reported(sandbox, f"socket.create_connection({listener.getsockname()})")
        assert_refused_by_kernel(
            sandbox,
            "c('socket', socket.AF_INET, socket.SOCK_STREAM, 0)",
            "c('socket', socket.AF_INET6, socket.SOCK_DGRAM, 0)",
        )
        assert_nobody_called(listener)


def test_no_unix_sockets(sandbox, tmp_path):
    path = str(tmp_path / "s")
    address = struct.pack("H", socket.AF_UNIX) + path.encode()
    with socket.create_server(path, family=socket.AF_UNIX) as listener:
        assert_reported(sandbox, f"socket.socket(socket.AF_UNIX).connect({path!r})")
        assert_refused_by_kernel(
            sandbox,
            "c('socket', socket.AF_UNIX, socket.SOCK_STREAM, 0)",
            "c('socketpair', socket.AF_UNIX, socket.SOCK_DGRAM, 0, (ctypes.c_int * 2)())",
            f"c('connect', socket.socketpair()[0].detach(), {address}, {len(address)})",
        )
        assert_nobody_called(listener)


def test_no_changes_even_to_files_that_may_be_read(tmp_path):
    note = tmp_path / "note.py"
    note.write_text("kept")
    before = note.stat()
    path, new = bytes(note), bytes(tmp_path / "new")
    with Sandbox(readable=[tmp_path]) as sandbox:
        assert values(sandbox.run(PRYING, [f"open({path}).read()"])) == ["'kept'"]
        assert_reported(
            sandbox,
            f"open({path}, 'a')",
            f"os.remove({path})",
            f"os.chmod({path}, 0)",
            f"os.rename({path}, 'here')",
            f"os.symlink({path}, 'link') or open('link', 'w')",
        )
        assert_refused_by_kernel(
            sandbox,
            f"c('open', {path}, os.O_WRONLY)",
            f"c('open', {path}, os.O_RDONLY | os.O_TRUNC)",
            f"c('open', {new}, os.O_WRONLY | os.O_CREAT, 0o600)",
            f"c('mkdir', {new}, 0o700)",
            f"c('unlink', {path})",
            f"c('rename', {path}, b'here')",
            f"c('link', {path}, b'here')",
            f"c('truncate', {path}, 0)",
            f"c('chmod', {path}, 0)",
            f"c('fchmod', libc.open({path}, 0), 0)",
            f"c('chown', {path}, -1, -1)",
            f"c('utime', {path}, None)",
            f"c('setxattr', {path}, b'user.x', b'1', 1, 0)",
            f"c('ioctl', libc.open({path}, 0), 0x40086602, bytes(8))",  # FS_IOC_SETFLAGS
        )
    assert list(tmp_path.iterdir()) == [note]
    assert note.read_text() == "kept"
    assert note.stat().st_ctime_ns == before.st_ctime_ns


def test_only_the_project_s_code_can_be_read(tmp_path):
    root = tmp_path / "project"
    secrets = [".env", ".git/config", ".hidden/keys.py", "pkg/keys.json", "../outside.py"]
    write_files(root, dict.fromkeys([*secrets, "pkg/code.py"], "x"))
    (root / "link.py").symlink_to(root / ".env")
    paths = [bytes(root / name) for name in [*secrets, "link.py"]]
    paths.append(f"/proc/{os.getpid()}/environ".encode())
    with Sandbox(readable=[root]) as sandbox:
        assert values(sandbox.run(PRYING, [f"c('open', {bytes(root / 'pkg/code.py')}, 0)"])) == [
            "0"
        ]
        assert_reported(sandbox, *(f"open({path})" for path in paths))
        assert_reported(sandbox, f"os.listdir({bytes(tmp_path)})")
        assert_refused_by_kernel(sandbox, *(f"c('open', {path}, 0)" for path in paths))


def test_a_folder_on_pythonpath_gives_its_code_only(tmp_path, monkeypatch):
    write_files(tmp_path, {"house_units.py": "FOOT = 12", ".env": "x"})
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with Sandbox() as sandbox:
        assert values(sandbox.run(program("from house_units import FOOT"), ["FOOT"])) == ["12"]
        assert_refused_by_kernel(sandbox, f"c('open', {bytes(tmp_path / '.env')}, 0)")


def test_a_script_in_a_home_folder_does_not_open_up_the_rest(tmp_path):
    files = [".profile", "beside.py", "pkg/__init__.py", "work/settings.py"]
    write_files(tmp_path, dict.fromkeys(files, ""))
    with Sandbox(readable=[tmp_path]) as sandbox:
        outcomes = sandbox.run(PRYING, [f"c('open', {bytes(tmp_path / n)}, 0)" for n in files])
    assert values(outcomes) == [str(errno.EACCES), "0", "0", str(errno.EACCES)]


def test_no_signals_or_tracing(sandbox):
    command = [sys.executable, "-c", "import sys; sys.stdin.read()"]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as bystander:
        pid = bystander.pid
        assert_reported(sandbox, f"os.kill({pid}, 9)")
        assert_refused_by_kernel(
            sandbox,
            f"c('kill', {pid}, 9)",
            f"c('sigqueue', {pid}, 9, None)",
            f"c('ptrace', 16, {pid}, None, None)",  # PTRACE_ATTACH
            f"c('fcntl', 1, 8, {pid})",  # F_SETOWN
            f"c('prlimit', {pid}, 0, bytes(16), None)",
            f"c('setpriority', 0, {pid}, 19)",
        )
        assert bystander.poll() is None


def test_no_new_processes(sandbox):
    assert_reported(sandbox, "subprocess.run([sys.executable, '-V'])", "os.system('')", "os.fork()")
    assert_refused_by_kernel(
        sandbox,
        "c('fork')",
        "c('execv', sys.executable.encode(), (ctypes.c_char_p * 3)(b'python', b'-V'))",
        "c('setsid')",
        "c('prctl', 1, 0, 0, 0, 0)",  # PR_SET_PDEATHSIG, to outlive the supervisor
    )


def test_ordinary_code_is_not_hindered(sandbox):
    calls = [
        "list(ThreadPoolExecutor(8).map(abs, [-1]))[0]",
        "asyncio.run(asyncio.sleep(0.001, 1))",
        "asyncio.to_thread(abs, -1)",
        "__import__('sqlite3').connect(':memory:').execute('select 1').fetchone()[0]",
        "len(os.urandom(1))",
        "__import__('uuid').uuid4().version - 3",
        "__import__('logging').warning('x') or 1",
        "__import__('numpy').eye(2).dot([1, 1])[0].astype(int)",
    ]
    outcomes = sandbox.run(PRYING, calls)
    assert values(outcomes) == ["1"] * len(calls)
    assert not any(each.outside_use for each in outcomes)


def test_the_environment_is_scrubbed(monkeypatch):
    monkeypatch.setenv("API_TOKEN", "secret")
    with Sandbox() as sandbox:
        assert values(sandbox.run(PRYING, ["os.getenv('API_TOKEN')"])) == ["None"]


def test_scratch_is_writable_cleaned_between_batches_and_removed(tmp_path):
    (tmp_path / "kept").touch()
    calls = [
        "pathlib.Path('note_a').write_text('x')",
        "pathlib.Path('empty').touch()",
        "tempfile.TemporaryDirectory().cleanup()",
        f"os.symlink({str(tmp_path)!r}, 'link')",
        "os.mkdir('locked', 0)",
        "all(os.mkdir('d') or os.chdir('d') or 1 for _ in range(200))",
    ]
    with Sandbox() as sandbox:
        outcomes = sandbox.run(PRYING, calls, limit=20)
        assert values(outcomes) == ["1", "None", "None", "None", "None", "True"]
        assert all(each.wrote or each.outside_use for each in outcomes)
        listing, parts = values(sandbox.run(PRYING, ["os.listdir()", "pathlib.Path.cwd().parts"]))
        assert listing == "[]"
        assert (folder := Path(*literal_eval(parts)).parent).is_dir()
    assert not folder.exists()
    assert (tmp_path / "kept").exists()


def test_the_self_check_finds_every_protection_enforced(sandbox):
    protections = sandbox.protections()
    assert len(protections) == 8
    assert [each for each in protections if not each.enforced] == []
