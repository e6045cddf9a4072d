"""Files are a call's inputs, and part of its outcome."""

from textwrap import indent

import pytest

from adversarial_validator.sandbox import Program, Sandbox, Status
from tests.helpers import Roles, bugs, check
from tests.real_projects.projects import Project, calls_of

READERS = {
    "csv": """
        import csv
        def read(name):
            with open(name, newline="") as file:
                for row in csv.DictReader(file):
                    if int(row["amount"]) > 40:
                        return row["product"]
            return ""
    """,
    "json": """
        import json
        from pathlib import Path
        def read(path: Path) -> int:
            settings = json.loads(path.read_text())
            if "port" in settings:
                return settings["port"] + 1
            return 80
    """,
    "a folder": """
        import os
        def read(folder: str) -> list[str]:
            found = []
            for name in sorted(os.listdir(folder)):
                if name.endswith(".md"):
                    found.append(name)
            return found
    """,
}


@pytest.mark.parametrize("kind", READERS)
def test_a_path_parameter_gets_a_file_that_the_function_can_read(tmp_path, kind):
    project = Project(tmp_path, {"reader.py": READERS[kind]})
    assert project.check("reader.py", "--tests-out", "gen")["branch_coverage"] >= 75
    assert "on_disk(" in (tmp_path / "gen/test_reader.py").read_text()
    assert project.tests_pass("gen")


COPY = """
    import os, shutil
    def back_up(path: str) -> None:
        shutil.copy2(path, "copy.tmp")
        with open("copy.tmp", "a") as file:
            file.write("# saved")
        os.rename("copy.tmp", path + ".bak")
"""


def test_what_a_call_leaves_is_compared_and_tested(tmp_path):
    project = Project(tmp_path, {"saving.py": COPY})
    project.check("saving.py", "--tests-out", "gen")
    assert project.tests_pass("gen")
    project.commit()
    project.edit("saving.py", '"a"', '"w"')
    assert not project.tests_pass("gen")
    assert project.check("saving.py", "--against", "HEAD")["verdict"] == "bug"


def test_a_failing_test_with_a_temporary_file_shows_a_bug(tmp_path):
    source = "def count_lines(path):\n    return len(path.read_text().split('\\n'))\n"
    test = """
        from counting import count_lines
        def test_count(tmp_path):
            path = tmp_path / "two.txt"
            path.write_text("a\\nb\\n")
            assert count_lines(path) == 2
    """
    result = Project(tmp_path, {"counting.py": source, "test_it.py": test}).check("counting.py")
    assert calls_of(result) == ["count_lines(Path(on_disk('two.txt', 'a\\nb\\n')))"]


def test_an_example_that_needs_a_file_of_the_users_is_no_bug():
    source = '''
        import os
        def has_key(name: str) -> bool:
            """has_key("id.pub") == True"""
            return os.path.exists(name)
    '''
    result = check(source)
    assert (bugs(result), result.verdict) == ([], "inconclusive")


def test_each_call_has_an_empty_folder_and_the_home_folder_is_not_its_own():
    source = "import os\ndef f(name):\n    open(os.path.expanduser(name), 'x').close()\n"
    with Sandbox() as sandbox:
        *own, home = sandbox.run(Program(source, "f"), ["f('a')", "f('a')", "f('~/a')"])
    assert [(o.status, o.wrote, bool(o.outside_use)) for o in own] == [
        (Status.RETURNED, True, False)
    ] * 2
    assert home.outside_use


@pytest.mark.parametrize(
    "steps",
    [
        "p = tmp_path / 'n.txt'\np.write_text('2\\n3\\n')\nassert total(str(p)) == 5",
        "with open('n.txt', 'w') as f:\n    f.write('2\\n')\n    f.write('3\\n')\n"
        "assert total('n.txt') == 5\nos.remove('n.txt')",
    ],
    ids=["tmp_path", "open"],
)
def test_a_models_test_brings_its_file(ollama, steps):
    head = 'def total(name):\n    """Return the sum of the numbers in a file, one to a line."""\n'
    body = "with open(name) as file:\n    return {}(int(line) for line in file)\n"
    Roles(ollama, pytest=[steps], reference=[body.format("sum")], suspect="max(")
    result = check(head + indent(body.format("max"), "    "), ollama=ollama)
    assert result.verdict == "fixed"
    assert "on_disk('n.txt', " in result.findings[0].call


@pytest.mark.parametrize(
    ("separator", "is_bug"), [("separator", False), ("separator.strip()", True)]
)
def test_contents_that_suit_only_the_tests_arguments_convict_nothing(tmp_path, separator, is_bug):
    source = f"""
        def numbers(path: str, separator: str | None) -> list[int]:
            with open(path) as file:
                text = file.read()
            return [int(part) for part in text.split({separator})]
    """
    test = """
        from reader import numbers
        def test_commas(tmp_path):
            (tmp_path / "a.txt").write_text("1,2")
            assert numbers(str(tmp_path / "a.txt"), ",") == [1, 2]
    """
    project = Project(tmp_path, {"reader.py": source, "test_reader.py": test})
    assert (project.check("reader.py")["verdict"] == "bug") is is_bug
