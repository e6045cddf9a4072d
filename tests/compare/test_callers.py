"""`--against` searches a caller less once the edit has passed, but asks the same proof of it."""

from pathlib import Path

import pytest

from tests.check import projects

TWICE = "def twice(n: int):\n    return n + n\n"
NARROW = "def caller(a: int, b: int):\n    if a - 3*b == 9001:\n        return {}\n    return {}\n"
HARMLESS = "n + n", "2 * n"


@pytest.fixture
def compare(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def compare(source, *edits):
        projects.commit({"m.py": source})
        for old, new in edits:
            source = source.replace(old, new)
        Path("m.py").write_text(source)
        results = projects.check(capsys, "--against", "HEAD", "--json").results
        return {label.removeprefix("m.py::"): result for label, result in results.items()}

    return compare


def test_a_caller_does_not_climb_to_a_branch_that_has_nothing_to_do_with_the_edit(compare):
    caller = compare(TWICE + NARROW.format(0, "twice(a)"), HARMLESS)["caller"]
    assert (caller["verdict"], caller["branch_coverage"]) == ("passed", 50)


def test_it_climbs_to_a_branch_that_calls_the_edited_function(compare):
    caller = compare(TWICE + NARROW.format("twice(a)", 0), HARMLESS)["caller"]
    assert (caller["verdict"], caller["branch_coverage"]) == ("passed", 100)


def test_it_is_searched_in_full_if_more_than_the_passed_functions_changed(compare):
    source = "EXTRA = 1\n" + TWICE + NARROW.format("EXTRA", "twice(a)")
    assert compare(source, HARMLESS, ("EXTRA = 1", "EXTRA = 2"))["caller"]["verdict"] == "bug"


def test_it_shows_a_difference_that_only_its_own_arguments_bring_out(compare):
    source = TWICE + "def caller(n: int):\n    return twice(str(n))\n"
    results = compare(source, ("n + n", "n << 1"))
    assert (results["twice"]["verdict"], results["caller"]["verdict"]) == ("passed", "bug")


def test_the_lines_of_a_new_method_must_run_through_its_caller(compare):
    source = "import zlib\nclass A:\n    def f(self, s: str):\n        return s\n"
    new = "self.g(s)\n    def g(self, s):\n        if zlib.crc32(s.encode()) == 77:\n"
    new += "            return ''\n        return s"
    assert "no call runs line 7" in compare(source, ("return s", f"return {new}"))["A.f"]["reason"]
