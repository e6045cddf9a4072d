"""Completion and colour, as a shell sees them."""

import contextlib
import os
import pty
import re
import subprocess
import sys

import pytest

from tests.cli.running import ADVVAL, BUGGY, advval, write

HEAVY = {"coverage", "httpx", "hypothesis", "mcp", "pydantic", "rich"}
COLOUR = re.compile(r"\x1b\[(?:\d+;)*(?:[349][0-8]|10[0-7])(?:;\d+)*m")


def completions(monkeypatch, shell, line):
    words = line.split(" ")
    monkeypatch.setenv("_ADVVAL_COMPLETE", f"{shell}_complete")
    monkeypatch.setenv("COMP_WORDS", line)
    monkeypatch.setenv("COMP_CWORD", words[-1] if shell == "fish" else str(len(words) - 1))
    return re.split(r"[,\t\n]", advval().stdout)


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_commands_flags_and_targets_complete(monkeypatch, shell):
    assert "check" in completions(monkeypatch, shell, "advval ch")
    assert "--sarif" in completions(monkeypatch, shell, "advval check --sa")
    assert "file" in completions(monkeypatch, shell, "advval check gr")


def test_bash_runs_the_script_that_it_is_given():
    script = """
        advval() { "${ADVVAL[@]}" "$@"; }
        eval "$(_ADVVAL_COMPLETE=bash_source advval)"
        complete -p advval
    """
    done = subprocess.run(
        ["bash", "-c", f'ADVVAL=("$@"); {script}', "bash", *ADVVAL], capture_output=True, text=True
    )
    assert "-F _advval_completion advval" in done.stdout


def test_completing_every_command_loads_no_heavy_library(monkeypatch):
    monkeypatch.setenv("_ADVVAL_COMPLETE", "bash_complete")
    monkeypatch.setenv("COMP_WORDS", "advval ")
    monkeypatch.setenv("COMP_CWORD", "1")
    command = [sys.executable, "-X", "importtime", *ADVVAL[1:]]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "plain,mcp" in done.stdout
    assert "click" in imported
    assert not imported & HEAVY


def on_a_terminal(*arguments):
    """What both streams put on the screen."""
    ours, theirs = pty.openpty()
    command = [*ADVVAL, *arguments]
    screen = b""
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=theirs, stderr=theirs):
        os.close(theirs)
        with contextlib.suppress(OSError):  # How Linux says that the other end has closed.
            while chunk := os.read(ours, 65536):
                screen += chunk
    os.close(ours)
    return screen.decode()


@pytest.mark.parametrize(("no_color", "is_coloured"), [("", True), ("1", False)])
def test_no_color_holds_for_progress_and_results(monkeypatch, no_color, is_coloured):
    monkeypatch.setenv("TERM", "xterm-256color")
    monkeypatch.setenv("NO_COLOR", no_color)
    write("shapes.py", BUGGY)
    screen = on_a_terminal("check", "shapes.py", "--no-model", "--time-budget", "60")
    progress, results = screen.split("FIXED")
    assert "Adversary" in progress
    assert bool(COLOUR.search(progress)) == bool(COLOUR.search(results)) == is_coloured
