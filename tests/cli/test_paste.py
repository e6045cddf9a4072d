import os
import pty
import select
import shlex
import subprocess
from pathlib import Path

import pytest

from adversarial_validator.source.targets import MAX_PASTE_BYTES
from tests.cli.running import ADVVAL, BUGGY, RIGHT, advval, only_log, pytest_exit_code


def paste(text, *arguments):
    return advval("--no-model", *arguments, stdin=text)


def test_a_paste_ends_in_a_folder_whose_tests_pass_on_the_repair_only():
    done = paste(f"{BUGGY}END\ny\n")
    folder = Path("advval_output/perimeter")
    command = shlex.split(done.stdout.partition("run them")[2].splitlines()[0])

    assert done.returncode == 1
    assert (folder / "perimeter.py").read_text() == RIGHT
    assert "+    return 2 * (width + height)" in (folder / "perimeter.patch").read_text()
    assert subprocess.run([command[0], "-B", *command[1:]], check=False).returncode == 0
    (folder / "perimeter_as_pasted.py").replace(folder / "perimeter.py")
    assert pytest_exit_code(folder) == 1


def test_a_second_paste_gets_its_own_folder():
    assert (paste(BUGGY).returncode, paste(RIGHT).returncode) == (1, 0)
    saved = {path.name for path in Path("advval_output/perimeter_2").iterdir()}
    assert saved == {"perimeter.py", "test_perimeter.py"}


@pytest.mark.parametrize(
    ("ending", "flags", "guided"),
    [
        ("END\r\n\r\nN\r\n", [], False),
        ("    END\n", [], True),
        ("", [], True),
        ("END\ny\n", ["--no-coverage"], False),
    ],
)
def test_piped_input_chooses_guidance(ending, flags, guided):
    assert paste(RIGHT + ending, *flags).returncode == 0
    assert only_log()["guided"] is guided


def test_an_indented_end_inside_a_string_is_part_of_the_paste():
    code = RIGHT.replace("rectangle.\n", "rectangle.\n    END\n")
    paste(f"{code}END\n")

    assert only_log()["source"] == code


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("END\n", "no function"),
        ("def f(:\nEND\n", "line 1"),
        (f"{RIGHT}END\nperhaps\n", "Give y or n"),
        ("é" * MAX_PASTE_BYTES, f"over {MAX_PASTE_BYTES:,} bytes"),
        (b"def f(): return '\xff'\n", "Save it as UTF-8"),
    ],
    ids=["empty", "syntax", "answer", "size", "encoding"],
)
def test_a_bad_paste_gets_one_message_and_leaves_nothing(text, message):
    done = paste(text)

    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (2, "", 1)
    assert message in done.stderr
    assert not list(Path().iterdir())


def converse(*turns):
    """Run the paste mode at a terminal, typing each answer when its prompt appears."""
    ours, theirs = pty.openpty()
    streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
    process = subprocess.Popen([*ADVVAL, "--no-model"], **streams)
    try:
        for prompt, answer in turns:
            screen = b""
            while prompt.encode() not in screen:
                assert select.select([ours], [], [], 60)[0], f"no {prompt!r} in {screen.decode()}"
                screen += os.read(ours, 1)
            os.write(ours, answer.encode())
        while process.poll() is None:
            if select.select([ours], [], [], 0.1)[0] and b"leave it open" in os.read(ours, 65536):
                os.write(ours, b"\n")
        return process.returncode
    finally:
        process.kill()
        process.wait()
        os.close(ours)
        os.close(theirs)


def test_at_a_terminal_an_answer_turns_a_question_into_a_confirmed_bug():
    code = converse(
        ("type END", "def share(people: int) -> int:\n    return 60 // people\nEND\n"),
        ("[Y/n]", "n\n"),
        ("leave it open", "zero\n"),
        ("leave it open", "0\n"),
    )
    log = only_log()
    finding = log["findings"][0]

    assert (code, log["guided"]) == (1, False)
    assert (finding["grade"], finding["call"], finding["expected"]) == (
        "confirmed",
        "share(0)",
        "0",
    )
