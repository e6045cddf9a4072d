"""Answering a question that comes with a repair, at a real terminal."""

import io
import os
import pty
import select
import termios
from contextlib import suppress
from pathlib import Path

import pytest

from tests.check.projects import check
from tests.cli import forking
from tests.cli.questioning import CART, GREETING, LEAP_YEAR
from tests.cli.running import advval, only_log, pytest_exit_code, write

PROMPT = b"leave it open):"


def answer(ollama, typed, *arguments, pasted=""):
    """Type the answer to the first question and leave the others open. Returns all up to it."""
    ours, theirs = pty.openpty()
    usual = termios.tcgetattr(ours)
    flags = "--coverage", "--host", ollama.host, "--model", ollama.model
    forking.start([*arguments, *flags], [theirs] * 3)
    os.close(theirs)
    os.write(ours, pasted.encode())
    screen = b""
    try:
        with suppress(OSError):  # Linux ends a terminal's output with an error.
            while select.select([ours], [], [], 60)[0] and (byte := os.read(ours, 1)):
                screen += byte
                if screen.endswith(PROMPT):
                    os.write(ours, typed.encode() if screen.count(PROMPT) == 1 else b"\n")
        assert termios.tcgetattr(ours) == usual
    finally:
        os.close(ours)
        forking.wait()
    return screen.partition(PROMPT)[0].decode()


@pytest.mark.parametrize(
    ("case", "typed", "lines"),
    [
        (LEAP_YEAR, "\t", ["is_leap_year(2000)"]),
        (LEAP_YEAR, "b\n", ["is_leap_year(2000)"]),
        (CART, "\t", ["cart.prices = [30, 12]", "cart.coupons['tea'] = 1", "cart.total()"]),
        (GREETING, "\t", ["greet('Ann')", "Hi ANN"]),
    ],
    ids=["key", "letter", "method", "output"],
)
def test_accepting_ends_with_the_patch_that_was_shown(ollama, case, typed, lines):
    case.play(ollama)
    question = answer(ollama, typed, pasted=f"{case.source}END\n")
    log = only_log()
    (tests,) = Path("advval_output").glob("*/test_*.py")

    assert (log["verdict"], log["fixed_source"]) == ("fixed", case.repaired)
    assert all(line in question for line in [*lines, *log["patch"].splitlines()[2:]])
    assert all(line in tests.read_text().replace('"', "'") for line in lines)
    assert pytest_exit_code(tests) == 0
    tests.with_name(tests.name.removeprefix("test_")).write_text(case.source)
    assert pytest_exit_code(tests) == 1


def test_an_answer_that_sides_with_the_code_gets_no_patch(ollama):
    LEAP_YEAR.play(ollama)
    answer(ollama, "a\n", pasted=f"{LEAP_YEAR.source}END\n")

    assert only_log()["patch"] is None


def test_ask_shows_the_patch_and_saves_what_the_key_accepts(ollama):
    CART.play(ollama)
    write("cart.py", CART.source)
    screen = answer(ollama, "\t", "check", "cart.py::Cart.total", "--ask")

    assert CART.right in screen.partition("What should")[2]
    assert "cart.total())[-1] == 41" in Path("advval-answers.toml").read_text()


def test_piped_input_is_shown_the_question_and_asked_nothing(ollama):
    LEAP_YEAR.play(ollama)
    flags = "--host", ollama.host, "--model", ollama.model
    done = advval(*flags, stdin=f"{LEAP_YEAR.source}END\ny\n")

    assert (done.returncode, only_log()["patch"]) == (0, None)
    assert f"+    return {LEAP_YEAR.right}" in done.stdout
    assert "No bug" not in done.stdout
    assert "Your answer" not in done.stderr


@pytest.mark.parametrize(
    ("returned", "stated"),
    [("count", "result >= 0"), ("iter([count])", "min(result) >= 0 and len(result) == 1")],
    ids=["value", "iterator"],
)
def test_a_property_that_fails_can_be_called_a_bug_for_good(capsys, monkeypatch, returned, stated):
    write("m.py", f"def size(count: int):\n    return {returned}\n")
    monkeypatch.setattr("adversarial_validator.cli.session.is_interactive", lambda: True)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"bug\n")))
    asked = check(capsys, "m.py", "--property", stated, "--ask")
    later = check(capsys, "m.py", "--json")

    assert "Type `bug`" in asked.err
    assert (asked.code, later.code) == (1, 1)
    finding = later.results["m.py::size"]["findings"][0]
    assert (finding["grade"], finding["actual"]) == ("confirmed", "False")
