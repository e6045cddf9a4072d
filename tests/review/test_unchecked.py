"""Nothing is passed or push-ready while a part of the change did not run."""

import json
import re
import subprocess
from pathlib import Path

import pytest

from tests.cli.running import advval
from tests.review.scene import blockers

OPTED_IN = {"pyproject.toml": '[tool.advval]\nreview-profile = "evidence"\n'}
OK = "def inc(n: int) -> int:\n    return n + 1\n"
HARMLESS = {"ok.py": OK.replace("n + 1", "1 + n")}
BASES = "class A:\n    def f(self): return 1\nclass B(A):\n    def f(self): return 2\n"
SCALED = {
    "pkg/__init__.py": "",
    "pkg/rates.json": '{"rate": 2}',
    "pkg/m.py": """
        import json
        from pathlib import Path
        RATE = json.loads((Path(__file__).parent / "rates.json").read_text())["rate"]
        def scaled(n: int) -> int:
            return n * RATE
    """,
    "test_m.py": "from pkg.m import scaled\ndef test_it():\n    assert scaled(3) == 6\n",
}
USER = "from {} import one\ndef plus(n: int) -> int:\n    return n + one()\n"
ONE = "def one() -> int:\n    return {}\n"


def against(*arguments):
    done = advval("check", "--json", "--strict", *arguments, "--against", "HEAD")
    return done.returncode, {r["target"]: r for r in json.loads(done.stdout)["results"]}


def verdicts(*arguments):
    return {target: result["verdict"] for target, result in against(*arguments)[1].items()}


def rules(result):
    return {finding["rule"] for finding in blockers(result)}


RECORD = "import dataclasses as d\n@d.dataclass\nclass P:\n    m: int = 1\n    n: int = 3\n"
OUTSIDE_FUNCTIONS = {
    "an exception": ("class Oops(ValueError): ...\n", "ValueError", "Exception", "Oops", "False"),
    "a base": (BASES + "class C(A): ...\n", "C(A)", "C(B)", "C", "2"),
    "an override": (BASES, "def f(self): return 2", "pass", "B.f", "1"),
    "an enum": ("import enum\nclass L(enum.Enum):\n    HIGH = 2\n", "2", "5", "L", "5"),
    "a lambda": ("sq = lambda n: n * n\n", "*", "+", "sq", "2"),
    "under a try": ("try:\n    def f(): return 3\nfinally:\n    pass\n", "3", "4", "f", "4"),
    "a default": (RECORD, "3", "0", "P", "0"),
    "the order of fields": (
        RECORD,
        "m: int = 1\n    n: int = 3",
        "n: int = 3\n    m: int = 1",
        "P",
        "['n', 'm']",
    ),
    "a constant": ("MOST = 1\n", "1", "2", "MOST", "2"),
    "a metaclass": ("import abc\nclass K(metaclass=type): ...\n", "type", "abc.ABCMeta", "K", None),
    "a lost function": (
        "def a(): return 1\ndef b(): return 2\n",
        "def b(): return 2",
        "",
        "b",
        None,
    ),
}


def test_changes_outside_functions_are_compared_or_else_named(project):
    files = {f"m{n}.py": case for n, case in enumerate(OUTSIDE_FUNCTIONS.values())}
    project.commit({"ok.py": OK} | {name: case[0] for name, case in files.items()} | OPTED_IN)
    project.write(HARMLESS | {name: c[0].replace(c[1], c[2]) for name, c in files.items()})
    code, results = against()
    review = project.review("--no-model", "--profile", "refactor")
    assert (code, results["ok.py::inc"]["verdict"], review["exit"]) == (1, "passed", 1)
    blocking = {(each["file"], each["function"]): each["actual"] for each in blockers(review)}
    for file, (*_, name, now) in files.items():
        if now is None:
            assert results[file]["verdict"] == "inconclusive"
            assert f"`{name}`" in results[file]["reason"]
            assert any(file in line and f"`{name}`" in line for line in review["unfinished"])
        else:
            assert [each["actual"] for each in results[f"{file}::{name}"]["findings"]] == [now]
            assert blocking[file, name] == now


def test_a_harmless_change_outside_functions_passes_only_if_all_of_it_ran(project):
    source = """
        sq = lambda n: n * n
        MOST = 1024
        if True:
            def f(n: int): return n * 2
        if True:
            def g(n: int): return n * 3
        else:
            def g(n: int): return n * 4
    """
    project.commit({"m.py": source})
    for old, new in (("n * n", "n ** 2"), ("1024", "2**10"), ("n * 2", "n + n"), ("* 4", "* 5")):
        source = source.replace(old, new)
    project.write({"m.py": source})
    passed = dict.fromkeys(["m.py::sq", "m.py::MOST", "m.py::f"], "passed")
    assert verdicts() == passed | {"m.py": "inconclusive"}


def test_a_change_that_touches_no_function_is_inconclusive_where_it_was_asked_about(project):
    project.commit({"a/limits.py": "print(1)\n", "ok.py": OK})
    project.write({"a/limits.py": "print(2)\n"})
    assert verdicts() == verdicts("a") == {"a/limits.py": "inconclusive"}
    assert advval("check", "--against", "HEAD").returncode == 0
    project.write(HARMLESS)
    assert verdicts("ok.py") == verdicts("--exclude", "a") == {"ok.py::inc": "passed"}


def test_an_ordinary_refactoring_passes(project):
    old = "import os\ndef _unused(): ...\ndef fee(kg: int) -> int:\n    return 2 * kg + 5\n"
    new = '''
        """Fees."""
        import operator
        from rates import BASE
        RATE = 2  # For each kilogram.
        def weighed(kg: int) -> int:
            return operator.mul(RATE, kg)
        def fee(kg: int) -> int:
            return weighed(kg) + BASE
    '''
    project.commit({"m.py": old, "README.md": "Fees\n", "setup.py": "TEXT = 'README.md'\n"})
    test = "from m import fee\ndef test_fee():\n    assert fee(1) == 7\n"
    project.write({"m.py": new, "rates.py": "BASE = 5\n", "README.md": "Hi\n", "test_m.py": test})
    for _ in range(2):  # The first run's own files are no part of the change.
        assert verdicts("--junit", "junit.xml") == {"m.py::fee": "passed"}
    Path("junit.xml").unlink()
    result = project.review("--no-model", "--profile", "refactor")
    assert (result["exit"], result["unfinished"]) == (0, [])


@pytest.mark.parametrize("content", ['{"rate": 2,,}', '{"rate": 3}', None])
def test_changed_data_selects_its_users_and_their_tests(project, content):
    project.commit(SCALED | OPTED_IN)
    project.write({"pkg/rates.json": content}) if content else Path("pkg/rates.json").unlink()
    assert "broken-test" in rules(project.review("--no-model"))
    assert verdicts() == {"pkg/rates.json": "inconclusive", "pkg/m.py::scaled": "bug"}


def test_data_that_its_users_ran_with_is_push_ready(project):
    project.commit(SCALED | OPTED_IN)
    project.write({"pkg/rates.json": '{"rate": 2, "unit": "kg"}'})
    assert project.review("--no-model")["exit"] == 0


def test_data_that_no_code_names_is_unchecked_under_any_profile(project):
    project.commit({"pkg/__init__.py": "", "pkg/words/en.txt": "a\n"})
    project.write({"pkg/words/en.txt": "b\n"})
    [line] = project.review("--no-model")["unfinished"]
    assert "pkg/words/en.txt" in line


def test_a_link_is_followed_in_both_versions(project):
    Path("impl.py").symlink_to("v1.py")
    files = {"v1.py": ONE.format(1), "v2.py": ONE.format(2), "user.py": USER.format("impl")}
    project.commit(files | OPTED_IN)
    project.write({"user.py": files["user.py"].replace("n + ", "n - ")})
    assert verdicts() == {"user.py::plus": "bug"}
    project.write(files)
    Path("impl.py").unlink()
    Path("impl.py").symlink_to("v2.py")
    assert verdicts() == {"impl.py": "inconclusive", "user.py::plus": "bug"}
    Path("impl.py").unlink()
    Path("impl.py").symlink_to("nothing.py")
    assert "import-fails" in rules(project.review("--no-model"))


def commit_in(folder, source):
    Path(folder, "__init__.py").write_text(source)
    identity = ["-c", "user.name=D", "-c", "user.email=d@example.invalid"]
    for command in (["init"], ["add", "."], [*identity, "commit", "-m", "Work"]):
        subprocess.run(["git", *command], cwd=folder, check=True, capture_output=True)


def test_a_submodule_is_there_in_both_versions(project, monkeypatch):
    project.write({"pkg/__init__.py": "", "pkg/vend/__init__.py": ""})
    commit_in("pkg/vend", ONE.format(1))
    user = {"pkg/user.py": USER.format("pkg.vend")}
    project.commit(user | OPTED_IN)
    project.write({"pkg/user.py": user["pkg/user.py"].replace("n + ", "n - ")})
    with monkeypatch.context() as hook:
        hook.setenv("GIT_DIR", str(Path(".git").resolve()))
        hook.setenv("GIT_INDEX_FILE", ".git/index")
        assert verdicts() == {"pkg/user.py::plus": "bug"}
    project.write(user | {"pkg/vend/__init__.py": ONE.format("2 - 1")})
    assert verdicts()["pkg/vend"] == "inconclusive"
    commit_in("pkg/vend", "def two(): ...\n")
    assert verdicts() == {"pkg/vend": "inconclusive", "pkg/user.py::plus": "bug"}
    assert "import-fails" in rules(project.review("--no-model"))


@pytest.mark.parametrize(
    "settings",
    [{"filter.up.clean": "gzip -n", "filter.up.smudge": "gunzip"}, {"core.autocrlf": "true"}],
)
def test_both_versions_read_data_as_it_is_checked_out(project, settings):
    for setting in settings.items():
        project.git("config", *setting)
    source = "from pathlib import Path\nN = len(Path(__file__).with_name('t.csv').read_bytes())\n"
    source += "def size(n: int) -> int:\n    return N + n\n"
    data = {"pkg/t.csv": b"a,b\r\n1,2\r\n", ".gitattributes": "*.csv filter=up\n"}
    project.commit({"pkg/__init__.py": "", "pkg/m.py": source} | data)
    project.write({"pkg/m.py": source.replace("N + n", "n + N")})
    assert verdicts() == {"pkg/m.py::size": "passed"}
    project.write({"pkg/t.csv": b"a,b\r\n3,4\r\n"})
    assert not any(result["findings"] for result in against()[1].values())


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("import not_installed_anywhere\n" + OK, "not_installed_anywhere"),
        ("if False:\n    def d(n: int):\n        return n + 1\n", "`d`"),
        ("import socket\ndef f(n: int):\n    socket.socket()\n    return n + 1\n", "line 4 of `f`"),
    ],
)
def test_code_that_did_not_run_leaves_the_review_unfinished_until_it_is_waived(
    project, source, words
):
    project.commit({"m.py": source} | OPTED_IN)
    project.write({"m.py": source.replace("n + 1", "n - 1")})
    [line] = project.review("--no-model")["unfinished"]
    assert words in line
    assert advval("gate").returncode == 1
    id = re.search(r"gate waive (\w+)", line)[1]
    assert advval("gate", "waive", id, "--reason", "Tried by hand.").returncode == 0
    assert "Tried by hand." in advval("gate").stdout
    assert project.review("--no-model")["exit"] == 0
    next(Path(".git/advval/waivers").iterdir()).unlink()
    assert advval("gate").returncode == 1


def test_a_new_function_must_run_in_full(project):
    project.commit(OPTED_IN)
    source = (
        "def f(n: int) -> int:\n    try:\n        return n\n    except OSError:\n        return 0\n"
    )
    project.write({"m.py": source, "ok.py": OK})
    [line] = project.review("--no-model")["unfinished"]
    assert "line 5 of `f`" in line


@pytest.mark.parametrize(
    "files",
    [
        {"new.py": "X = 1 / 0\n"},
        {"new.py": "X = {}['key']\n" + OK},
        {"new.py": "from templates import render\n", "templates/render.py": "def f(:\n"},
    ],
)
def test_a_new_module_that_raises_on_import_blocks(project, files):
    project.commit(OPTED_IN)
    project.write(files)
    assert [each["rule"] for each in blockers(project.review("--no-model"))] == ["import-fails"]


def test_a_named_function_is_not_passed_while_what_it_uses_was_not_compared(project):
    project.commit({"impl.py": ONE.format(1), "user.py": USER.format("impl")})
    project.write({"impl.py": ONE.format("2 - 1")})
    assert verdicts("user.py::plus") == {"user.py::plus": "inconclusive"}
    assert set(verdicts("user.py::plus", "impl.py::one").values()) == {"passed"}
