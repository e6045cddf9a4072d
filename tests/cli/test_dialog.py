import io
import sys

import pytest

from adversarial_validator.cli.dialog import TerminalDialog, ask_yes_or_no


def type_in(monkeypatch, text):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))


def test_with_no_terminal_only_the_flag_agrees_to_a_download(monkeypatch):
    type_in(monkeypatch, "y\n")

    assert not TerminalDialog(assume_yes=False).confirm("Download 4.7 GB?")
    assert TerminalDialog(assume_yes=True).confirm("Download 4.7 GB?")
    assert sys.stdin.read() == "y\n"


@pytest.mark.parametrize(("typed", "answer"), [("what\nYES\n", True), ("\n", False), ("", False)])
def test_a_question_is_repeated_until_it_is_answered(monkeypatch, typed, answer):
    type_in(monkeypatch, typed)

    assert ask_yes_or_no("Go on?", default=False) is answer


def test_progress_in_a_pipe_is_a_few_lines(capsys):
    with TerminalDialog(assume_yes=True).progress("Pulling tiny") as update:
        update(0, 0)
        for megabytes in range(1, 101):
            update(megabytes * 10**6, 10**8)

    lines = capsys.readouterr().err.splitlines()
    assert (lines[0], lines[-1], len(lines)) == ("Pulling tiny", "  100 of 100 MB", 6)
