import sys
from pathlib import Path

import pytest
from click.shell_completion import ShellComplete

from adversarial_validator.cli.configuration import configuration_from
from adversarial_validator.cli.entry import advval
from tests.check.projects import ONE, check, lay_out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--junit", "m.py"], "left alone"),
        (["--junit", "empty.py"], "left alone"),
        (["--sarif", "package.json"], "left alone"),
        (["--junit", "report", "--sarif", "./report"], "same name"),
        (["--python", "absent"], "no Python at absent"),
        (["--scheduler", "tcp://127.0.0.1:1"], "Give one"),
        (["--exclude", "!"], "exclude pattern"),
        (["-", "--write"], "need a file"),
    ],
)
def test_a_bad_flag_is_refused_before_anything_is_written(capsys, arguments, message):
    files = {"m.py": ONE, "empty.py": "", "package.json": '{"name": "mine"}'}
    lay_out(files)
    done = check(capsys, "m.py", *arguments)

    assert (done.code, message in done.err) == (2, True)
    assert {path.name: path.read_text() for path in Path().iterdir()} == files


def test_reports_replace_earlier_reports(capsys):
    for name in ("one", "two"):
        lay_out({"m.py": f"def {name}(): ...  # advval: ignore"})
        assert check(capsys, "m.py", "--junit=r.xml", "--sarif=r.sarif").code == 0

    assert "two" in Path("r.xml").read_text()


def test_the_interpreter_comes_from_the_user_and_never_from_the_project(capsys, monkeypatch):
    monkeypatch.setenv("ADVVAL_PYTHON", sys.executable)
    assert configuration_from().settings.python == sys.executable
    lay_out({"pyproject.toml": "[tool.advval]\npython = './tool'", "m.py": ONE})

    assert "may not name a program" in check(capsys, "m.py").err


@pytest.mark.parametrize("words", [[], ["--junit"], ["--reference"], ["--python"]])
def test_paths_complete_as_files(words):
    completions = ShellComplete(advval, {}, "advval", "").get_completions(["check", *words], "sr")

    assert [item.type for item in completions] == ["file"]
