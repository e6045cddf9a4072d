"""`--tests-out` over an earlier file: only the tests of the checked functions are replaced."""

import re
from pathlib import Path

import pytest

from tests.check.projects import check, lay_out
from tests.cli.running import pytest_exit_code

PAIR = '''
    def a(n: int) -> int:
        """a(1) == 2"""
        return n + 1

    def a_b(n: int) -> list[float]:
        """a_b(1) == [0.5]"""
        return [n / 2]
'''
CLASSES = '''
    import os

    class Cart:
        def size(self) -> str:
            """Cart().size() == 'few'"""
            return "few"

    class Shelf:
        def size(self) -> str:
            return os.environ["SHELF"]

        def __len__(self) -> int:
            return 3
'''


def names_in(file):
    return re.findall(r"^def (test_\w+)", Path(file).read_text(), re.M)


@pytest.mark.parametrize("out", ["gen", "gen/test_m.py"])
def test_checking_one_function_keeps_the_tests_of_the_others(capsys, out):
    lay_out({"m.py": PAIR})
    check(capsys, "m.py", "--tests-out", out)
    first = Path("gen/test_m.py").read_text()
    for name in ("a", "a_b"):
        check(capsys, f"m.py::{name}", "--tests-out", out)
        assert Path("gen/test_m.py").read_text() == first
    lay_out({"m.py": PAIR.replace("n + 1", "n + 2").replace("== 2", "== 3")})
    check(capsys, "m.py::a", "--tests-out", out)
    assert "a_b(1)" in Path("gen/test_m.py").read_text()
    assert pytest_exit_code("gen") == 0


def test_methods_of_one_name_keep_their_tests_and_variables(capsys):
    lay_out({"m.py": CLASSES, "pyproject.toml": '[tool.advval.env]\nSHELF = "upper left"\n'})
    for name in ("Shelf.size", "Shelf.__len__", "Cart.size", "Cart.size"):
        check(capsys, f"m.py::{name}", "--tests-out", "gen")
    text = Path("gen/test_m.py").read_text()
    assert [text.count(part) for part in ("${SHELF}", "len(Shelf())", '"few"')] == [1, 1, 1]
    assert pytest_exit_code("gen") == 0


@pytest.mark.parametrize("out", ["gen", "test_m.py"])
def test_a_kept_test_keeps_its_helper_under_the_name_that_it_uses(capsys, out):
    lay_out({"m.py": PAIR + "\n    def same(n: int):\n        return [{'third': n / 3}]\n"})
    check(capsys, "m.py", "--tests-out", out)
    check(capsys, "m.py::a", "--tests-out", out)
    assert "same_(same(" in next(Path().rglob("test_m.py")).read_text()
    assert pytest_exit_code(out) == 0


def test_the_tests_of_a_deleted_function_go_and_are_named(capsys):
    lay_out({"m.py": PAIR})
    check(capsys, "m.py", "--tests-out", "gen")
    with Path("gen/test_m.py").open("a") as file:
        file.write("\n\ndef test_mine():\n    assert a(5) == 6\n")
    lay_out({"m.py": PAIR.partition("    def a_b")[0]})
    assert "test_user_a_b" in check(capsys, "m.py", "--tests-out", "gen").err
    assert "test_mine" in names_in("gen/test_m.py")
    assert pytest_exit_code("gen") == 0


def test_the_tests_of_another_module_are_left_alone(capsys):
    lay_out({"one/m.py": PAIR, "two/m.py": PAIR, "other.py": PAIR})
    check(capsys, "one/m.py::a", "--tests-out", "gen")
    first = Path("gen/test_m.py").read_text()
    check(capsys, "two/m.py::a", "--tests-out", "gen")
    refused = check(capsys, "other.py::a", "--tests-out", "gen/test_m.py")
    assert (refused.code, "another module" in refused.err) == (2, True)
    assert Path("gen/test_m.py").read_text() == first
    assert names_in("gen/test_m_2.py") == names_in("gen/test_m.py")
    assert pytest_exit_code("gen") == 0
