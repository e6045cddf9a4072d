import json
import os
import re
import subprocess
from pathlib import Path

import pytest

from adversarial_validator.cli.dialog import say
from adversarial_validator.cli.streams import Outlet
from tests.check.projects import check, commit
from tests.cli.running import ADVVAL, BUGGY, RIGHT, advval, write

CHECK = ("check", "m.py", "--no-model", "--tests-out", "t.py")
needs_full_disk = pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")


def redirected(redirection, *arguments, stdout=subprocess.PIPE):
    command = ["sh", "-c", f'exec "$@" {redirection}', "sh", *ADVVAL, *arguments]
    return subprocess.run(command, stdout=stdout, stderr=subprocess.PIPE, text=True, check=False)


@pytest.fixture
def closed_pipe():
    reading, writing = os.pipe()
    os.close(reading)
    yield writing
    os.close(writing)


@pytest.mark.parametrize(("source", "code"), [(RIGHT, 0), (BUGGY, 1)], ids=["right", "buggy"])
def test_a_closed_pipe_costs_neither_the_files_nor_the_exit_code(closed_pipe, source, code):
    module = write("m.py", source)

    assert redirected("2>&1", *CHECK, "--write", stdout=closed_pipe).returncode == code
    assert "def test_" in Path("t.py").read_text()
    assert module.read_text() == RIGHT


@needs_full_disk
def test_a_full_disk_is_one_line_and_the_files_are_written():
    write("m.py", BUGGY)
    done = redirected(">/dev/full", *CHECK, "--json")

    assert done.returncode == 3
    assert done.stderr.splitlines()[-1].startswith("Error: Cannot write to standard output: No sp")
    assert "Traceback" not in done.stderr
    assert Path("t.py").exists()


def test_a_closed_standard_error_only_silences_progress():
    write("m.py", RIGHT)
    done = redirected("2>&-", *CHECK, "--json")

    assert (done.returncode, json.loads(done.stdout)["results"][0]["verdict"]) == (0, "passed")


def test_a_review_that_nobody_reads_still_clears_the_gate(closed_pipe):
    commit({"notes.md": "One.\n"})
    write("notes.md", "Two.\n")
    review = ("review", "--no-model", "--profile", "trivial")

    assert redirected("2>&-", *review, stdout=closed_pipe).returncode == 0
    assert redirected(">&-", "gate").returncode == 0


@pytest.mark.parametrize(
    ("pieces", "expected"),
    [
        ([b"::error::a\n \t::b\r::c"], b":\\:error::a\n \t:\\:b\r:\\:c"),
        ([b"a\n", b"  ", b":", b":b"], b"a\n  :\\:b"),
        ([b"\x1b[1m \x1b[0m::a"], b"\x1b[1m \x1b[0m:\\:a"),
        ([b"m.py", b"::f\n: :\n"], b"m.py::f\n: :\n"),
        ([b"a ##[error]b ###vso[c]"], rb"a ##\u005berror]b ###vso\u005bc]"),
        ([b"#", b"#V", b"SO", b"[a] ##", b"[b]"], rb"##VSO\u005ba] ##\u005bb]"),
        ([b"# [a] ## [b] #", b"[c]"], b"# [a] ## [b] #[c]"),
    ],
)
def test_no_command_of_a_ci_runner_gets_through(pieces, expected):
    with Path("out").open("wb") as file, Outlet(file.fileno()) as outlet:
        assert [outlet.write(piece) for piece in pieces] == [len(piece) for piece in pieces]

    assert Path("out").read_bytes() == expected


def test_a_command_in_an_exception_is_spelled_out_and_json_keeps_its_meaning():
    message = "##[error]boom ##vso[task.complete result=Succeeded;]"
    write("m.py", f'def f(n: int):\n    """f(1) == 2"""\n    raise ValueError({message!r})\n')
    plain, as_json = (redirected("2>&1", *CHECK), redirected("", *CHECK, "--json"))

    assert r"##\u005berror]boom ##vso\u005btask" in plain.stdout
    assert not re.search(r"##(vso)?\[", plain.stdout + as_json.stdout + as_json.stderr)
    assert message in json.loads(as_json.stdout)["results"][0]["findings"][0]["actual"]


def test_a_path_cannot_start_a_command():
    lines = advval("x.py\n::error::boom").stderr.splitlines()

    assert "To check that code, run: advval check x.py\\n::error::boom" in lines[-1]
    assert not [line for line in lines if line.lstrip().startswith("::")]


def test_line_breaks_in_messages_and_reports_are_spelled_out(capsys):
    say("log: x\n::error::boom", "next")
    assert capsys.readouterr().err == "log: x\\n::error::boom\nnext\n"

    write("m.py", f'raise RuntimeError("x\\n::error::boom")\n{RIGHT}')
    assert "x\\n::error::boom" in check(capsys, "m.py").out
