from pathlib import Path

import pytest

from tests.check.projects import check, lay_out
from tests.cli.running import RIGHT, write


def save_answer(function, example="perimeter(1, 1) == 5"):
    entry = f"[[answer]]\nfunction = '{function}'\nexample = '{example}'\n"
    write("advval-answers.toml", f"format = 1\n{entry}")


def test_strict_fails_what_was_skipped_unless_it_is_silenced(capsys):
    lay_out({"m.py": RIGHT, "other.py": "def broken(:\n"})
    assert [check(capsys, ".", *flags).code for flags in ([], ["--strict"])] == [0, 2]

    write("other.py", "def quiet():  # advval: ignore\n    pass\n")
    assert check(capsys, ".", "--strict").code == 0


@pytest.mark.parametrize(
    ("function", "example", "why"),
    [
        ("m.py::twice", "twice(1) == 2", "no such function"),
        ("moved.py::perimeter", "perimeter(1, 1) == 5", "no such file"),
        ("inner/n.py::perimeter", "perimeter(1, 1) == 5", "in another project"),
    ],
)
def test_an_answer_that_fits_no_function_is_named_in_every_run(capsys, function, example, why):
    lay_out({"m.py": RIGHT, "inner/n.py": RIGHT, "inner/pyproject.toml": ""})
    save_answer(function, example)
    first, again = check(capsys, "m.py"), check(capsys, "m.py", "--json", "--strict")

    assert (first.code, again.code, again.results["m.py::perimeter"]["reused"]) == (0, 2, True)
    for done in (first, again):
        assert f"Warning: advval-answers.toml:2: `{example}` for {function} is not" in done.err
        assert why in done.err


def test_an_answer_is_named_when_nothing_is_left_to_check(capsys):
    save_answer("m.py::perimeter")

    assert "m.py::perimeter is not used" in check(capsys, ".", "--allow-empty").err


@pytest.mark.parametrize("name", ["./src/m.py", "src\\m.py", "link.py"])
def test_an_answer_counts_however_its_path_is_spelt(capsys, name):
    write("src/m.py", RIGHT)
    Path("link.py").symlink_to("src/m.py")
    save_answer(f"{name}::perimeter")
    done = check(capsys, "src")

    assert (done.code, "Warning" in done.err) == (1, False)


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-32", "cp1252"])
@pytest.mark.parametrize("name", ["pyproject.toml", "advval-answers.toml"])
def test_a_file_that_is_not_utf_8_is_refused(capsys, name, encoding):
    write("m.py", RIGHT)
    Path(name).write_text("# café\n[tool.advval]\nstrict = true\n", encoding)
    done = check(capsys, "m.py")

    assert done.code == 2
    assert f"{name} is not UTF-8. Save it as UTF-8." in done.err


def test_a_byte_order_mark_is_no_obstacle(capsys):
    write("m.py", RIGHT)
    write("pyproject.toml", "\ufeff[tool.advval]\nstrict = true\n")
    save_answer("gone.py::perimeter")
    write("advval-answers.toml", "\ufeff" + Path("advval-answers.toml").read_text())
    done = check(capsys, "m.py")

    assert (done.code, "gone.py::perimeter is not used" in done.err) == (2, True)


def test_the_settings_of_another_project_are_not_passed_over_in_silence(capsys):
    lay_out({"inner/m.py": RIGHT, "inner/pyproject.toml": "[tool.advval]\nstrict = true\n"})

    assert "inner/pyproject.toml, only exclude is used" in check(capsys, "inner").err


def test_an_unusable_example_is_bad_usage_among_several_functions(capsys):
    lay_out({"m.py": RIGHT, "other.py": "def same(n):\n    return n\n"})
    run = check(capsys, ".", "--strict", "--example", "same(3, 4) == 3")
    assert run.code == 2
    assert "same(3, 4) == 3" in run.err
