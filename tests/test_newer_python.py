"""Projects whose Python is newer than advval's, and files that no Python here can parse."""

import ast
import os
import re
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest
from click.testing import CliRunner

from adversarial_validator import Settings, validate
from adversarial_validator.cli.check import check as check_command
from adversarial_validator.commands.improve import Scored
from adversarial_validator.errors import InputError
from adversarial_validator.source import parsing
from adversarial_validator.source.files import parse_module
from adversarial_validator.source.interpreter import interpreter_for
from adversarial_validator.source.outline import Outline
from adversarial_validator.source.parsing.parser_process import ParserProcess
from adversarial_validator.source.project import Project
from tests.cli.running import RIGHT, advval, verdicts
from tests.review import scene
from tests.review.scene import blockers
from tests.workflows.cast import Cast, improve, saved

KINDS = '''\
type N = int


class Box[T]:
    def grow[U](self, size: N) -> N:
        """
        >>> Box().grow(2)
        5
        >>> Box().grow(7)
        10
        """
        return size + 3
'''
FIRST = '''\
from kinds import N


def first[T](xs: dict[str, T], n: N) -> str:
    """
    >>> first({"a": 1}, 2)
    'é1 3'
    >>> first({"a": 5}, 7)
    'é5 8'
    """
    return f"é{xs.get("a")} " + str(n + 1)
'''
TOO_DEEP = "def f(x):\n    return x" + " + 1" * 200 + "\n"


@cache
def installed_pythons():
    """By version, from PATH and from beside our own, where version managers keep them."""
    places = [*map(Path, os.get_exec_path()), *Path(sys.base_prefix).parent.glob("*/bin")]
    found = (path for place in places for path in place.glob("python3.1[2-9]"))
    return {ParserProcess(path).version: path for path in found}


def newer_python(at_least=(3, 12)):
    for version, path in sorted(installed_pythons().items()):
        if version >= at_least and version > sys.version_info[:2]:
            return path
    return pytest.skip("No newer Python is installed.")


@pytest.fixture(autouse=True)
def no_earlier_parsers(monkeypatch):
    monkeypatch.setattr(parsing, "_PARSERS", {})
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)


@pytest.fixture
def project(tmp_path, monkeypatch):
    return scene.Project(tmp_path / "project", monkeypatch)


@pytest.fixture
def newer_project(project):
    subprocess.run([newer_python(), "-m", "venv", "--without-pip", ".venv"], check=True)
    project.commit({".gitignore": ".venv\n", "kinds.py": KINDS, "first.py": FIRST})
    return project


def test_workers_find_and_repair_bugs_and_emit_tests(newer_project):
    newer_project.write(
        {"kinds.py": KINDS.replace("+", "-"), "first.py": FIRST.replace("n +", "n -")}
    )
    flags = ["--no-model", "--json", "--write", "-j2", "--time-budget=60", "--tests-out=tests"]

    done = advval("check", ".", *flags)

    assert verdicts(done) == {"first.py::first": "fixed", "kinds.py::Box.grow": "fixed"}
    assert [Path(name).read_bytes().decode() for name in ("kinds.py", "first.py")] == [KINDS, FIRST]
    assert "Box().grow(7) == 10" in Path("tests/test_kinds.py").read_text()


def test_a_review_attacks_the_change(newer_project):
    newer_project.write({"first.py": FIRST.replace("n + 1", "n - 1")})
    result = newer_project.review("--no-model", "--profile", "trivial")
    assert {each["function"] for each in blockers(result)} == {"first"}
    assert not result["unfinished"]


def test_a_review_follows_callers_through_the_new_syntax(newer_project):
    caller = "from kinds import Box\n\n\ndef use[T](box: Box):\n    return box.shrink(1)\n"
    newer_project.write({"kinds.py": KINDS + "\n    def shrink(self): ...\n", "use.py": caller})
    result = newer_project.review("--no-model", "--profile", "trivial")
    assert ("call-does-not-bind", "use.py") in {(b["rule"], b["file"]) for b in blockers(result)}


def test_a_models_reply_may_use_the_new_syntax(newer_project, ollama):
    interpreter_for(Path("guess.py").absolute(), None)
    target = saved(Path("guess.py"), "def guess[T]():\n    return 1\n")
    metric = saved(Path("metric.py"), "def score(guess):\n    return guess()\n")
    Cast(ollama, worker=['return len(f"{"abc"}")'])
    result = improve(ollama, target, Scored(metric), iterations=1)
    assert result.improved_source == 'def guess[T]():\n    return len(f"{"abc"}")\n'


def test_the_api_takes_text_for_a_named_python_with_type_parameter_defaults():
    settings = Settings(use_model=False, python=str(newer_python((3, 13))), time_budget=60)
    source = "def one[T = int]() -> int:\n    return 1\n"
    assert validate(source, examples=["one() == 1"], settings=settings).verdict == "passed"


@pytest.mark.parametrize(
    ("code", "value"),
    [
        (r'''f"{"a"}{'\n'.join("bc")}"''', "ab\nc"),
        (r'''f"{{{"\\".join("ab")!r:>{4 + 4}}}}"''', r"{  'a\\b'}"),
        ('''f"{f"{f"{f"{f"{b"x", 1j, ..., 1e999}"}"}"}"}"''', "(b'x', 1j, Ellipsis, inf)"),
    ],
)
def test_a_new_f_string_keeps_its_place_and_unparses_to_the_same_value(code, value):
    parsing.parse_also_with(newer_python())
    outline = Outline(f"def f():\n    é = {code}\n", "f")
    node = outline.function.body[0].value
    assert (outline.text(node), eval(ast.unparse(node))) == (code, value)


def test_type_parameters_count_as_code_and_a_real_error_has_its_own_line():
    parsing.parse_also_with(newer_python())
    assert len({ast.dump(parse_module(f"class A[T: {b}]: ...")) for b in ("int", "str")}) == 2
    with pytest.raises(InputError, match=rf"line 2: .* Python {parsing.newest_python()}"):
        parse_module("type N = int\ndef f(:\n")


def test_parsing_runs_nothing_of_the_projects(newer_project):
    trap = "import os; os.mkdir('ran')\n"
    [packages] = Path(".venv").glob("lib/*/site-packages")
    newer_project.write({packages / "a.pth": trap, "ast.py": trap})
    newer_project.write(
        {"m.py": f'{trap}def f[T](d):  # advval: ignore\n    return f"{{d["#"]}}"\n'}
    )
    assert Project().read(Path("m.py")).functions["f"].is_silenced
    assert not Path("ran").exists()


@pytest.mark.skipif(sys.version_info >= (3, 12), reason="Ours parses it.")
def test_a_committed_environment_is_not_started_to_parse(newer_project):
    newer_project.git("add", "--force", ".venv")
    with pytest.raises(
        InputError, match=re.escape("Python 3.11: if it needs a newer one, give --p")
    ):
        Project().read(Path("kinds.py"))


@pytest.mark.parametrize("flags", [["."], ["--changed", "--allow-empty"]])
@pytest.mark.parametrize("content", [b"def f(:\n", b"x = '\xff'\n"], ids=["syntax", "encoding"])
def test_strict_does_not_pass_a_file_that_was_not_read(project, flags, content):
    project.commit({"good.py": RIGHT.replace("int:", "int:  # advval: ignore")})
    project.write({"bad.py": content})
    usual, strict = (
        CliRunner().invoke(check_command, [*flags, "--no-model", *more], catch_exceptions=False)
        for more in ([], ["--strict"])
    )
    assert (usual.exit_code, strict.exit_code) == (0, 2)
    assert "bad.py" in strict.output


@pytest.mark.parametrize(
    "content",
    [*["type N = int\n"] * (sys.version_info < (3, 12)), TOO_DEEP, b"x = '\xff'\n"],
    ids=lambda content: str(content[:6]),
)
def test_a_review_of_a_file_that_was_not_read_is_unfinished(project, content):
    project.write({"m.py": content})
    result = project.review("--no-model", "--profile", "trivial")
    [reason] = result["unfinished"]
    assert reason.startswith("m.py was not fully checked.")
    assert "advval-review-" not in reason
    assert result["exit"] == 1
