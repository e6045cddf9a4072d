import io
import stat
from dataclasses import replace
from pathlib import Path

import pytest

from adversarial_validator.cli.session import TerminalSession
from adversarial_validator.commands.check.rewriting import apply_repairs
from adversarial_validator.records import Grade
from adversarial_validator.source.project import Project
from adversarial_validator.source.targets import find_targets
from tests.check.projects import check, lay_out
from tests.cli.running import BUGGY, RIGHT
from tests.reports.samples import FIXED

CODE = "def f():\n    return 'f'\ndef g():\n    return 'g'\n"


def apply(grades, code=CODE, meanwhile="", also_likely=False):
    """Repair each function in `grades`, by putting its letter in capitals."""
    lay_out({"m.py": code})
    targets, library = find_targets("m.py"), Project()
    library.read(Path("m.py"))
    Path("m.py").write_text(code + meanwhile)
    with TerminalSession(as_json=True, assume_yes=False) as session:
        for name, grade in grades.items():
            fixed = code.replace(repr(name), repr(name.upper()))
            findings = (replace(FIXED.findings[0], grade=grade),)
            own = {"target": f"m.py::{name}", "source": code, "fixed_source": fixed}
            session.keep(replace(FIXED, findings=findings, **own))
        apply_repairs(session, targets, library, also_likely=also_likely)
    return "".join(letter for letter in "FG" if repr(letter) in Path("m.py").read_text())


def test_only_the_repaired_lines_of_each_file_change(capsys):
    def contents(code):
        twice = "\ufeff" + code + code.replace("perimeter", "fence")
        latin = f"# coding: latin-1\n{code}".replace("sides", "côtés").replace("\n", "\r\n")
        return {"two.py": twice.encode(), "real.txt": latin.rstrip().encode("latin-1")}

    for name, content in contents(BUGGY).items():
        Path(name).write_bytes(content)
    Path("two.py").chmod(0o750)
    Path("link.py").symlink_to("real.txt")

    assert check(capsys, ".", "--write").code == 1
    assert {name: Path(name).read_bytes() for name in contents(RIGHT)} == contents(RIGHT)
    assert stat.S_IMODE(Path("two.py").stat().st_mode) == 0o750
    assert Path("link.py").is_symlink()


def test_a_repair_that_cannot_be_written_is_a_failed_output(capsys, monkeypatch):
    def too_large(*_arguments, **_flags):
        raise OSError(27, "File too large")

    lay_out({"m.py": BUGGY})
    monkeypatch.setattr(
        "adversarial_validator.commands.check.rewriting.write_atomically", too_large
    )
    done = check(capsys, "m.py", "--write")

    assert (done.code, "Cannot write m.py: File too large" in done.err) == (3, True)
    assert Path("m.py").read_text() == BUGGY


def test_with_no_terminal_a_likely_bug_is_repaired_only_on_request(capsys):
    grades = {"f": Grade.CONFIRMED, "g": Grade.LIKELY}

    assert apply(grades) == "F"
    assert "--write-likely" in capsys.readouterr().err
    assert apply(grades, also_likely=True) == "FG"


def test_a_terminal_is_shown_each_repair_and_asked(capsys, monkeypatch):
    monkeypatch.setattr("adversarial_validator.cli.session.is_interactive", lambda: True)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"\ny\n")))

    assert apply({"f": Grade.CONFIRMED, "g": Grade.LIKELY}) == "G"
    assert capsys.readouterr().err.count("@@ -") == 2


def test_a_file_that_changed_meanwhile_is_left_alone(capsys):
    assert apply({"f": Grade.CONFIRMED}, meanwhile="# Mine.\n") == ""
    assert Path("m.py").read_text().endswith("# Mine.\n")
    assert "has changed since" in capsys.readouterr().err


@pytest.mark.parametrize(("g_returns", "written"), [("'g'", "G"), ("'g' or f()", "F")])
def test_a_caller_waits_for_the_repair_of_what_it_calls(capsys, g_returns, written):
    code = CODE.replace("'g'", g_returns).replace("'f'", "'f' or g()")

    assert apply(dict.fromkeys("fg", Grade.CONFIRMED), code) == written
    assert "has a bug too" in capsys.readouterr().err
