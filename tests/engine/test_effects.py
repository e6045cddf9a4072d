"""Code that acts on the world, and a sandbox that cannot do all it should."""

import resource
import subprocess
import sys

import pytest

from adversarial_validator import Settings, Verdict, validate
from adversarial_validator.reports.pytest_file import render_tests
from tests.helpers import AMPLE_SECONDS, check, emitted_tests_pass


def test_arguments_that_become_paths_change_nothing_in_the_project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "note_a").write_text("keep me")
    (tmp_path / "notes.py").write_text(
        "from pathlib import Path\n"
        "def reset_note(name: str) -> None:\n"
        "    Path('note_' + ''.join(c for c in name if c.isalnum())[:8]).write_text('')\n"
    )
    result = validate("notes.py", settings=Settings(use_model=False, time_budget=AMPLE_SECONDS))
    assert (result.verdict, result.suite.properties) == (Verdict.INCONCLUSIVE, ())
    assert emitted_tests_pass(result, result.source, tmp_path)
    assert {path.name for path in tmp_path.iterdir()} == {"note_a", "notes.py", "test_emitted.py"}
    assert (tmp_path / "note_a").read_text() == "keep me"


def test_a_call_that_starts_a_process_is_refused_and_not_emitted():
    result = check("""
        import subprocess, sys
        def wait_for_helper(n: int) -> int:
            if n > 5:
                subprocess.run([sys.executable, "-c", "import time; time.sleep(30)"])
            return n
    """)
    assert (result.verdict, result.findings) == (Verdict.INCONCLUSIVE, ())
    assert result.suite.properties == ()
    arguments = [int(test.call.partition("(")[2][:-1]) for test in result.suite.checks]
    assert arguments
    assert max(arguments) <= 5


def test_no_property_is_emitted_over_a_branch_that_never_ran():
    result = check("""
        import shutil
        def tidy(n: int) -> int:
            if hex(n) == "0xa4d3":
                shutil.rmtree("old")
            return n
    """)
    assert result.suite.checks
    assert result.suite.properties == ()


def test_endless_allocation_is_reported_and_never_run_unguarded():
    result = check("""
        def marks(stop: int, step: int) -> list[bytes]:
            out, at = [], 0
            while at < stop:
                out.append(b"x" * (100_000 + at % 2))
                at += step
            return out
    """)
    [finding] = result.findings
    assert finding.call == "marks(1, 0)"
    assert "limit" in finding.actual
    unguarded = [test.call for test in result.suite.checks if not test.guarded]
    assert unguarded
    assert finding.call not in unguarded
    assert "@given" not in render_tests(result, None)


def test_a_tight_memory_limit_is_not_blamed_on_the_code():
    def limit_memory():
        resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))

    program = (
        "from adversarial_validator import Settings, validate\n"
        "result = validate('def same(n: int):\\n    return n', examples=['same(2) == 2'],"
        f" settings=Settings(use_model=False, time_budget={AMPLE_SECONDS}))\n"
        "print(result.verdict, len(result.findings))"
    )
    done = subprocess.run(
        [sys.executable, "-c", program], preexec_fn=limit_memory, capture_output=True, text=True
    )
    assert done.stdout.split() == ["passed", "0"], done.stderr


def test_printing_exiting_and_reading_input_leave_the_results_intact(tmp_path):
    source = """
        import sys
        def confirm(n: int) -> int:
            print('{"done": tru', end="")
            if n < 0:
                sys.exit(0)
            return n if n else int(input("count? "))
    """
    result = check(source, examples=["confirm(3) == 3"])
    assert (result.verdict, result.findings) == (Verdict.INCONCLUSIVE, ())
    assert (result.trusted_values, result.branch_coverage) == (1, 100)
    assert emitted_tests_pass(result, result.source, tmp_path)


def test_a_call_that_depends_on_what_exists_is_left_out_and_does_not_pass():
    result = check(
        """
        import os
        def forget(n: int) -> int:
            if n > 5 and os.access("/absent/token", os.F_OK):
                os.remove("/absent/token")
            return n
        """,
        examples=["forget(1) == 1", "forget(9) == 9"],
    )
    assert result.verdict is Verdict.INCONCLUSIVE
    assert max(int(test.call.partition("(")[2][:-1]) for test in result.suite.checks) <= 5
    assert any("leave out the calls" in note for note in result.notes)


@pytest.mark.parametrize(("action", "is_kept"), [("shutil.rmtree", False), ("print", True)])
def test_a_call_is_left_out_if_a_variable_read_on_import_could_make_it_act(action, is_kept):
    result = check(f"""
        import os, shutil
        CACHE = os.environ.get("APP_CACHE")
        def clear() -> None:
            if CACHE:
                {action}(CACHE)
    """)
    assert bool(result.suite.checks) is is_kept


@pytest.mark.parametrize(
    "on_import",
    [
        "if (Path.home() / 'token').exists(): (Path.home() / 'token').unlink()",
        "if 'TOKEN' in os.environ: os.remove(os.environ['TOKEN'])",
        "atexit.register(Path(os.getenv('TOKEN', 'x')).unlink)",
    ],
)
def test_importing_the_code_for_its_tests_removes_nothing(tmp_path, monkeypatch, on_import):
    source = f"import atexit, os\nfrom pathlib import Path\n{on_import}\n"
    source += "def double(n: int) -> int:\n    return 2 * n\n"
    result = check(source, examples=["double(2) == 4", "double(7) == 14"])
    assert result.verdict is Verdict.PASSED
    (token := tmp_path / "token").touch()
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("TOKEN", str(token))
    (tmp_path / f"{result.suite.module}.py").write_text(source)
    (tmp_path / "test_it.py").write_text(render_tests(result, tmp_path / "test_it.py"))

    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q"], cwd=tmp_path, capture_output=True, text=True
    )

    assert token.exists()
    assert ("passed" if result.suite.import_has_effects else "refused os.remove") in done.stdout
