import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from adversarial_validator.commands.gate.outputs import remember_output, reviewable
from adversarial_validator.reports.run_log import RunLog
from adversarial_validator.settings import Settings

REPORT = b"# Review\n"
REVIEW = """
import sys
from pathlib import Path
from adversarial_validator.commands.gate.outputs import remember_printed
from tests.gate.repositories import Project

print("Starting", flush=True)
project = Project(Path.cwd())
project.review()
print("Reading", file=sys.stderr)
print("Ready", sys.argv[1])
remember_printed(project.repository, b"")
"""


def paths(project):
    return [file.path for file in reviewable(project.repository).files]


def review_in_shell(ending):
    script = f"import sys; sys.path.insert(0, {str(Path(__file__).parents[2])!r})\n{REVIEW}"
    command = f"{shlex.join([sys.executable, '-c', script])} {ending}"
    subprocess.run(command, shell=True, check=True, capture_output=True)


def test_our_output_makes_no_difference_committed_or_not(cloned):
    remember_output(cloned.repository, b"earlier\n")
    cloned.review({"app.py": "x = 2\n", "old.sarif": "earlier\n"})
    Path("logs").mkdir()
    RunLog(Path("logs"), Settings(), "app.py::f")._checkpoint()
    assert list(Path("logs").glob("*.json"))
    remember_output(cloned.repository, REPORT)
    cloned.write({"review.md": REPORT})
    assert paths(cloned) == ["app.py"]
    assert cloned.outcome() == "cleared"
    cloned.commit()
    Path("old.sarif").unlink()
    assert paths(cloned) == []
    cloned.review({"app.py": "x = 3\n"})
    assert cloned.outcome() == "cleared"
    cloned.write({"review.md": REPORT + b"and mine\n"})
    assert cloned.outcome() == "refused"


def test_code_and_look_alikes_are_not_ours(project):
    remember_output(project.repository, REPORT)
    code = ["a.py", "a.pth", "a.js", "Makefile", "makefile", ".env", "requirements.txt", "run"]
    log = "20260101-000000-f-0123abcd"
    project.write(dict.fromkeys(code, REPORT) | {f"{log}.json": '{"mine": 1}', "__init__.py": ""})
    Path("run").chmod(0o755)
    assert set(paths(project)) == {*code, f"{log}.json", "__init__.py"}


def test_an_overwritten_file_of_the_users_is_a_change(project):
    project.review({"app.py": "x = 2\n"})
    remember_output(project.repository, REPORT)
    project.write({"README.md": REPORT})
    assert project.outcome() == "refused"
    file = reviewable(project.repository).files[0]
    assert (file.path, file.before, file.after) == ("README.md", b"Hello\n", REPORT)


def test_a_file_that_turns_out_to_be_ours_voids_nothing(project):
    project.review({"app.py": "x = 2\n", "review.md": REPORT})
    remember_output(project.repository, REPORT)
    assert project.outcome() == "cleared"


def test_a_file_that_was_still_empty_may_fill_or_go(project):
    project.review({"app.py": "x = 2\n", "out.json": ""})
    assert project.outcome() == "cleared"
    project.write({"out.json": REPORT})
    assert project.outcome() == "refused"
    remember_output(project.repository, REPORT)
    assert project.outcome() == "cleared"
    Path("out.json").unlink()
    assert project.outcome() == "cleared"
    project.write({"later.txt": ""})
    assert project.outcome() == "refused"


TEE = pytest.param(
    "2>&1 | tee out.txt", marks=pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
)


@pytest.mark.parametrize("redirection", ["> out.txt 2> err.log", ">> out.txt", TEE])
def test_redirected_output_is_ours_run_after_run(project, redirection):
    for run in "12":
        project.write({"app.py": f"x = 1{run}\n"})
        review_in_shell(f"{run} {redirection}")
        assert Path("out.txt").read_text().endswith(f"Ready {run}\n")
        assert paths(project) == ["app.py"]
        assert project.outcome() == "cleared"
        project.commit()


@pytest.mark.parametrize("redirection", ["> README.md", ">> notes.txt", "> new.py"])
def test_redirecting_claims_no_file_of_the_users(project, redirection):
    project.write({"notes.txt": "mine\n"})
    review_in_shell(f"1 {redirection}")
    assert redirection.split()[1] in paths(project)
    assert project.outcome() == "refused"
