"""`--tests-out` on a small application: the tests as a reviewer reads them, and what they catch."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.check.projects import check, lay_out
from tests.cli.running import pytest_exit_code

LOANS = """
    from dataclasses import dataclass, field
    from enum import Enum
    from typing import Protocol

    class State(Enum):
        OUT = 1
        BACK = 2
        LOST = 3

    @dataclass
    class Loan:
        title: str
        reader: str
        days: int
        branch: str
        state: State = State.OUT
        notes: list[str] = field(default_factory=list)

    class Mailer(Protocol):
        def send(self, reader: str, text: str) -> None: ...

    def is_late(loan: Loan) -> bool:
        return loan.state is State.OUT and loan.days > 21

    def remind(loan: Loan, mailer: Mailer) -> None:
        if is_late(loan):
            mailer.send(loan.reader, loan.title)
"""
SHELF = """
    class Shelf:
        def __init__(self):
            self._copies = {}

        def add(self, title: str) -> None:
            self._copies[title] = self._copies.get(title, 0) + 1

        def titles(self) -> list[str]:
            return sorted(self._copies)

    def pages(count: int):
        if count < 0:
            raise ValueError("negative")
        yield from range(min(count, 3))

    def _third(fee: int) -> float:
        return fee / 3

    def share(fee: int) -> float:
        return _third(fee)
"""
THEIR_TESTS = """
    from library.loans import Loan, is_late

    def test_late():
        assert is_late(Loan("Middlemarch", "dorothea@example.org", 30, "Harbour Street"))
"""
APPLICATION = {
    "pyproject.toml": '[tool.pytest.ini_options]\npythonpath = ["src"]\n',
    "src/library/__init__.py": "",
    "src/library/loans.py": LOANS,
    "src/library/shelf.py": SHELF,
    "tests/test_loans.py": THEIR_TESTS,
}


def emit(capsys, target="src", folder="tests/new"):
    check(capsys, target, "--tests-out", folder, "--no-cache")
    return {path.name: path.read_text() for path in Path(folder).glob("*.py")}


def passes_after(file, old, new):
    path = Path("src/library", file)
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new))
    try:
        return pytest_exit_code("tests/new") == 0
    finally:
        path.write_text(text)


def test_an_applications_tests_read_well_and_notice_only_changes_of_behaviour(capsys):
    lay_out(APPLICATION)
    files = emit(capsys)
    loans, shelf = files["test_library_loans.py"], files["test_library_shelf.py"]

    assert "\nfrom library.loans import " in loans
    assert "Middlemarch" in loans
    assert "def make_loan(**changes):" in loans
    assert "@pytest.mark.parametrize(" in loans
    assert "class Fake" in files["helpers_for_library.py"]
    assert "pytest.approx(" in shelf
    assert "assert shelf.titles() == [" in shelf
    for unwanted in ("sys.path", "class Fake", "hypothesis", "is None", "_third", "_copies"):
        assert unwanted not in loans + shelf
    for command in (["check"], ["format", "--check"]):
        subprocess.run([sys.executable, "-m", "ruff", *command, "tests/new"], check=True)

    assert passes_after("shelf.py", "_copies", "_held")
    assert not passes_after("loans.py", "is State.OUT and", "is not State.BACK and")
    assert not passes_after("loans.py", "loan.reader, loan.title", "loan.title, loan.reader")
    assert not passes_after(
        "shelf.py",
        "self._copies[title] = self._copies.get(title, 0) + 1",
        "self._copies = {title: 1}",
    )
    assert not passes_after("shelf.py", "count < 0", "False")

    assert emit(capsys, "src/library/shelf.py") == files


def test_the_helpers_are_not_checked_and_an_edited_copy_is_kept(capsys):
    lay_out(APPLICATION)
    emit(capsys, "src/library/loans.py::remind", "checks")
    assert "There is no function" in check(capsys, "checks").err

    helpers = Path("checks/helpers_for_library.py")
    helpers.write_text(edited := helpers.read_text().partition("\n")[2])
    emit(capsys, "src/library/loans.py::remind", "checks")

    assert helpers.read_text() == edited
    assert pytest_exit_code("checks") == 0


@pytest.mark.parametrize(
    "layout",
    [
        {"pyproject.toml": ""},
        {"tests/__init__.py": "", "tests/new/__init__.py": ""},
        {"pyproject.toml": '[tool.pytest.ini_options]\naddopts = "--import-mode=importlib"\n'},
    ],
)
def test_the_tests_find_the_code_and_their_helpers_in_any_layout(capsys, layout):
    lay_out(APPLICATION | layout)
    emit(capsys, "src/library/loans.py::remind")

    assert pytest_exit_code("tests/new") == 0


def test_a_relation_that_held_becomes_a_property(capsys):
    source = """
        def to_hex(number: int) -> str:
            return format(number, "x")

        def from_hex(text: str) -> int:
            return int(text, 16)
    """
    lay_out({"src/library/codes.py": source, "src/library/__init__.py": ""})

    [text] = emit(capsys, "src/library/codes.py::to_hex").values()

    assert "def test_property_to_hex_is_undone_by_from_hex(number):" in text
    assert pytest_exit_code("tests/new") == 0
    assert not passes_after("codes.py", "int(text, 16)", "int(text, 17)")


def test_values_that_rest_on_a_variables_default_are_pinned_where_it_is_unset(capsys, monkeypatch):
    source = """
        import os
        DAYS = int(os.environ.get("LOAN_DAYS", "21"))

        def days_left(used: int) -> int:
            return DAYS - used
    """
    lay_out({"src/library/terms.py": source, "src/library/__init__.py": ""})
    emit(capsys)

    assert not passes_after("terms.py", "DAYS - used", "DAYS + used")
    monkeypatch.setenv("LOAN_DAYS", "7")
    assert pytest_exit_code("tests/new") == 0


def test_a_real_clock_that_comes_in_by_default_is_never_pinned(capsys):
    source = """
        import time

        class Watch:
            def __init__(self, timer=time.perf_counter):
                self._timer, self.laps, self.last = timer, 0, 0.0

            def lap(self) -> None:
                self.laps += 1
                self.last = self._timer()
    """
    lay_out({"src/library/watch.py": source, "src/library/__init__.py": ""})
    emit(capsys, "src/library/watch.py::Watch.lap")

    assert pytest_exit_code("tests/new") == 0
