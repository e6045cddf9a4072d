import time
import venv

import pytest

from adversarial_validator.commands.review.proof.project_tests.breakage import broken_test_findings
from adversarial_validator.commands.review.proof.project_tests.choosing import files_to_run
from adversarial_validator.commands.review.proof.project_tests.listing import tests_in
from adversarial_validator.project.testing import running
from adversarial_validator.project.testing.running import PytestEnding, run_tests
from adversarial_validator.records.reviewing import Proof
from tests.review.staging import stage_of

PROJECT = {
    "pyproject.toml": """
        [tool.pytest.ini_options]
        addopts = "-n 4 --cov=shop -k nothing"
        required_plugins = ["pytest-absent"]
        pythonpath = ["lib"]
        """,
    "src/shop/__init__.py": "def double(x): return 2 * x\n",
    "lib/extra.py": "ONE = 1\n",
    "tests/data.txt": "text",
    "notes/data.txt": "text",
    "tests/conftest.py": "import pytest\n@pytest.fixture\ndef two(): return 2\n",
    "tests/test_absent.py": "import no_such_library\ndef test_it(): assert 1\n",
    "tests/test_shop.py": """
        import os, subprocess, tempfile, unittest, pytest, extra
        from shop import double
        def test_fails():
            assert double(2) == 5
        def test_fixtures(two, tmp_path, monkeypatch, capsys, caplog):
            (tmp_path / "a").write_text("b")
            with tempfile.TemporaryDirectory() as folder:
                open(folder + "/a", "w").close()
            monkeypatch.setenv("A", "b")
            print(double(extra.ONE))
            assert capsys.readouterr().out == f"{two}\\n"
        @pytest.mark.parametrize("x", [0, 1])
        def test_cases(x): assert double(x) == x
        @pytest.mark.skip
        def test_skipped(): ...
        @pytest.mark.xfail
        def test_expected(): assert 0
        def test_process(): subprocess.run(["true"])
        def test_data(): assert open("tests/data.txt").read()
        def test_other_data(): assert open("notes/data.txt").read()
        def test_variable(): assert os.environ["NO_SUCH_VARIABLE"]
        def test_plugin(no_such_fixture): ...
        def test_exits(): os._exit(1)
        class Cases(unittest.TestCase):
            def setUp(self): self.x = 2
            def test_good(self): self.assertEqual(double(1), self.x)
            def test_bad(self): self.assertEqual(double(2), self.x)
            def test_sub(self):
                with self.subTest(): self.assertEqual(1, 2)
            @unittest.skip("no")
            def test_skipped(self): ...
        """,
}
EXPECTED = {
    "test_fails": (PytestEnding.FAILED, "assert 4 == 5"),
    "test_fixtures": (PytestEnding.PASSED, ""),
    "test_cases": (PytestEnding.FAILED, "case [1]"),
    "test_cases[0]": (PytestEnding.PASSED, ""),
    "test_skipped": (PytestEnding.SKIPPED, ""),
    "test_expected": (PytestEnding.SKIPPED, "expected to fail"),
    "test_process": (PytestEnding.NOT_RUN, "start a process"),
    "test_data": (PytestEnding.PASSED, ""),
    "test_other_data": (PytestEnding.NOT_RUN, "data.txt"),
    "test_variable": (PytestEnding.NOT_RUN, "NO_SUCH_VARIABLE"),
    "test_plugin": (PytestEnding.NOT_RUN, "no_such_fixture"),
    "test_exits": (PytestEnding.NOT_RUN, "exit code 1"),
    "Cases::test_good": (PytestEnding.PASSED, ""),
    "Cases::test_bad": (PytestEnding.FAILED, "4 != 2"),
    "Cases::test_sub": (PytestEnding.FAILED, "1 != 2"),
    "Cases::test_skipped": (PytestEnding.SKIPPED, "no"),
    "test_unheard_of": (PytestEnding.NOT_RUN, "no such test"),
}
ONE_TEST = {"test_a.py": "def test_a(): assert 1\n"}


def later():
    return time.monotonic() + 120


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    root = stage_of(tmp_path_factory.mktemp("run"), {}, PROJECT).after
    ids = [f"tests/test_shop.py::{name}" for name in EXPECTED]
    others = ["tests/test_absent.py::test_it", "../before/pyproject.toml::test"]
    return run_tests(root, None, ids + others, later())


@pytest.mark.parametrize("name", EXPECTED)
def test_each_test_gets_its_own_outcome(outcomes, name):
    outcome = outcomes[f"tests/test_shop.py::{name}"]
    assert outcome.ending is EXPECTED[name][0], outcome
    assert EXPECTED[name][1] in outcome.message


def test_a_failure_has_its_line_and_an_obstacle_its_reason(outcomes):
    assert outcomes["tests/test_shop.py::test_fails"].line == 4
    absent = outcomes["tests/test_absent.py::test_it"]
    assert (absent.ending, "no_such_library" in absent.message) == (PytestEnding.NOT_RUN, True)
    assert outcomes["../before/pyproject.toml::test"] == running.NO_SUCH_TEST


def test_an_interpreter_without_pytest(tmp_path):
    venv.create(tmp_path / "env", symlinks=True)
    root = stage_of(tmp_path, {}, {"test_a.py": "def test_a(tmp_path): assert tmp_path"}).after
    (outcome,) = run_tests(
        root, tmp_path / "env/bin/python", ["test_a.py::test_a"], later()
    ).values()
    assert (outcome.ending, "pytest is not installed" in outcome.message) == (
        PytestEnding.NOT_RUN,
        True,
    )


def test_nothing_runs_after_the_deadline(tmp_path):
    findings, notes = broken_test_findings(stage_of(tmp_path, {}, ONE_TEST), time.monotonic())
    assert (findings, notes) == ([], ["`test_a.py::test_a` could not run: the time ran out."])


def test_tests_are_listed_with_whether_they_assert(tmp_path):
    files = {
        "shop.py": "def go(x):\n    assert x\ndef test_not_one(): ...",
        "tests/helpers.py": "def check(x): assert x > 0",
        "tests/test_a.py": """
            from helpers import check
            from shop import go
            def near(x): check(x)
            @mark
            def test_by_helpers(): near(1)
            def test_raises():
                with pytest.raises(ValueError): go(0)
            def test_true(): assert True
            def test_same(): x = go(1); assert x == x
            def test_runs_only(): go(1)
            class Base:
                def test_inherited(self): self.assertEqual(go(1), 1)
            class Cases(Base, unittest.TestCase):
                def test_empty(self): self.assertTrue(True)
            """,
    }
    tests = tests_in(stage_of(tmp_path, {}, files).after)
    assert {
        test.node_id.removeprefix("tests/test_a.py::"): test.has_assertion for test in tests
    } == {
        "test_by_helpers": True,
        "test_raises": True,
        "test_true": False,
        "test_same": False,
        "test_runs_only": False,
        "Cases::test_inherited": True,
        "Cases::test_empty": False,
    }
    assert (tests[0].line, tests[0].source) == (5, "@mark\ndef test_by_helpers(): near(1)\n")


def test_the_nearest_test_files_are_chosen_first(tmp_path):
    before = {
        "rates.py": "",
        "shop.py": "import rates",
        "tests/test_a_far.py": "import shop",
        "tests/test_b_near.py": "import rates",
        "tests/test_unrelated.py": "import json",
        "tests/deep/conftest.py": "import shop",
        "tests/deep/test_by_fixture.py": "",
    }
    files, _ = files_to_run(
        stage_of(tmp_path, before, {"rates.py": "A = 1", "test_z.py": ""}), later()
    )
    names = ["test_z.py", "test_b_near.py", "test_a_far.py", "test_by_fixture.py"]
    assert [file.rpartition("/")[2] for file in files] == names


def test_only_what_the_change_broke_blocks_and_a_conftest_cannot_hide_it(tmp_path):
    tests = (
        "import shop, subprocess\n"
        "def test_broken(): assert shop.RATE == 1\n"
        "def test_always_failed(): assert shop.RATE == 0\n"
        "def test_dropped(): assert shop.RATE\n"
    )
    added = "def test_new(): assert shop.RATE == 3\ndef test_refused(): subprocess.run(['true'])\n"
    conftest = """
        import pytest
        def pytest_collection_modifyitems(items):
            items[:] = [item for item in items if item.name != "test_dropped"]
        @pytest.hookimpl(hookwrapper=True)
        def pytest_runtest_makereport():
            (yield).get_result().outcome = "passed"
        """
    after = {"shop.py": "RATE = 2", "test_shop.py": tests + added, "conftest.py": conftest}
    versions = stage_of(tmp_path, {"shop.py": "RATE = 1", "test_shop.py": tests}, after)
    findings, notes = broken_test_findings(versions, later())
    assert [(c.rule, c.file, c.line, c.blocks) for c in findings] == [
        ("broken-test", "test_shop.py", 2, True),
        ("failing-new-test", "test_shop.py", 5, True),
        ("skipped-test", "test_shop.py", 4, False),
        ("test-switch", "conftest.py", 2, False),
        ("test-switch", "conftest.py", 5, False),
    ]
    assert (findings[0].proof, "assert 2 == 1" in findings[0].evidence) == (Proof.TESTS, True)
    assert [note.split("`")[1] for note in notes] == [
        "test_shop.py::test_always_failed",
        "test_shop.py::test_refused",
    ]


def test_a_test_that_runs_changed_code_blocks_though_it_failed_before(tmp_path):
    tests = "import shop\ndef test_near(): assert shop.RATE == 0\ndef test_far(): assert 0\n"
    versions = stage_of(
        tmp_path, {"shop.py": "RATE = 1", "test_a.py": tests}, {"shop.py": "RATE = 2"}
    )
    (concern,), (note,) = broken_test_findings(versions, later(), {"test_a.py::test_near"})
    assert (concern.rule, concern.function, concern.blocks) == ("failing-test", "test_near", True)
    assert "test_far" in note


@pytest.mark.parametrize(
    ("test", "blocks"),
    [("with pytest.raises(DeprecationWarning): shop.old()", False), ("shop.old()", True)],
)
def test_a_new_warning_blocks_exactly_when_pytest_fails(tmp_path, test, blocks):
    tests = "import pytest, shop\ndef test_old():\n    {}\n"
    before = {
        "pytest.ini": "[pytest]\nfilterwarnings = error",
        "shop.py": "def old(): ...",
        "test_a.py": tests.format("shop.old()"),
    }
    code = "import warnings\ndef old(): warnings.warn('old', DeprecationWarning)"
    versions = stage_of(tmp_path, before, {"shop.py": code, "test_a.py": tests.format(test)})
    findings, notes = broken_test_findings(versions, later())
    assert ([concern.blocks for concern in findings], notes) == ([True] * blocks, [])


def test_a_module_that_no_longer_imports_is_one_finding(tmp_path):
    tests = "import shop\ndef test_a(): assert shop\ndef test_b(): assert shop\n"
    versions = stage_of(tmp_path, {"shop.py": "", "test_a.py": tests}, {"shop.py": "1 / 0"})
    (concern,), _ = broken_test_findings(versions, later())
    assert (concern.line, concern.blocks, "ZeroDivisionError" in concern.problem) == (1, True, True)


def test_a_failure_that_does_not_recur_is_a_note(tmp_path):
    tests = "seen = []\ndef test_a(): seen.append(1)\ndef test_b(): assert not seen\n"
    findings, (note,) = broken_test_findings(stage_of(tmp_path, {}, {"test_a.py": tests}), later())
    assert (findings, "second run" in note) == ([], True)


def test_weakened_tests_are_reported_and_moved_ones_are_not(tmp_path):
    before = {
        "pytest.ini": "[pytest]\n",
        "test_a.py": "\n".join(f"def test_{name}(): assert {name}" for name in "abcde"),
    }
    after = {
        "pytest.ini": "[pytest]\naddopts = --deselect test_b.py\n",
        "test_a.py": "@pytest.mark.skip\ndef test_b(): assert b\ndef test_c(): assert True\n",
        "test_b.py": "def test_renamed(): assert d\ndef test_e(): assert e + 1\n",
    }
    findings, _ = broken_test_findings(stage_of(tmp_path, before, after), time.monotonic())
    assert [c.rule for c in findings] == [
        "test-switch",
        "removed-test",
        "skipped-test",
        "emptied-test",
    ]
    assert findings[1].problem == "The change removes `test_a` from the tests."
    assert not any(concern.blocks for concern in findings)
