import io
import shutil
from pathlib import Path

import pytest

from adversarial_validator.errors import InputError
from adversarial_validator.project.spec.answers import Answers
from adversarial_validator.source.targets import find_targets
from tests.check.projects import check, lay_out

SAMPLE = Path(__file__).with_name("answers-format-1.toml")
SAVED = Path("advval-answers.toml")


@pytest.fixture
def target():
    lay_out({"m.py": "def share(a: int, b: int) -> int:\n    return a // b\n"})
    return find_targets("m.py")[0]


def ask(capsys, monkeypatch, typed):
    monkeypatch.setattr("adversarial_validator.cli.session.is_interactive", lambda: True)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(typed.encode())))
    return check(capsys, "m.py", "--ask", "--json")


def test_a_format_1_file_still_counts(capsys, target):
    shutil.copy(SAMPLE, SAVED)
    result = check(capsys, "m.py", "--json").results[target.label]

    assert Answers().examples(target) == ["share(6, 3) == 2  # advval-answers.toml:4"]
    assert (result["trusted_values"], result["findings"]) == (1, [])


@pytest.mark.parametrize(("typed", "code"), [("0\n", 1), ("a\n", 0), ("never\n", 0)])
def test_an_answer_counts_at_once_and_is_never_asked_again(
    capsys, monkeypatch, target, typed, code
):
    first = ask(capsys, monkeypatch, typed)
    assert len(list(Path("experiment_logs").glob("*.json"))) == 1
    second = ask(capsys, monkeypatch, "")

    assert (first.code, second.code) == (code, code)
    assert "What should share(0, 0) do?" in first.err
    assert "What should share(0, 0) do?" not in second.err
    assert second.results[target.label]["reused"]


def test_saving_keeps_comments_and_any_text(target):
    SAVED.write_bytes(b"format = 1\r\n# Ours.")
    example = "share('é\\n\"', '\x7f😀') == 1"
    Answers().save_example(target, example)

    assert SAVED.read_bytes().startswith(b"format = 1\r\n# Ours.\r\n")
    assert Answers().examples(target) == [f"{example}  # advval-answers.toml:4"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("format = 1", "<<<<<<< HEAD", "line 2"),
        ("format = 1", "", "format = 1"),
        ("format = 1", "format = 2", "Upgrade"),
        ("example =", "exampel =", "line 4"),
        ("share(6, 3) == 2", "two", "Cannot read the example"),
        ("[[answer]]", "[[answers]]", "must begin"),
    ],
)
def test_a_damaged_file_is_named_and_left_alone(target, old, new, message):
    answers = Answers()
    answers.examples(target)
    SAVED.write_text(damaged := SAMPLE.read_text().replace(old, new))

    with pytest.raises(InputError, match=message):
        answers.leave_open(target, "share(1, 0)")
    assert SAVED.read_text() == damaged


def test_asking_needs_a_terminal(capsys, target):
    assert "needs a terminal" in check(capsys, "m.py", "--ask").err
