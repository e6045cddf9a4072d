"""`advval review` as a user runs it, with its reports and its gate."""

import json
import os
import signal
import subprocess
import threading
from pathlib import Path

import pytest

from adversarial_validator.reports.run_log import read_log
from tests.cli.running import ADVVAL, BUGGY, RIGHT, advval
from tests.review.scene import blockers, finding
from tests.scripted_ollama import Stall

HOSTILE = "\x1b[2J [red]<img src=x> `@team` [link](x)"


def test_a_real_push_is_refused_then_accepted_then_refused(project, reviewers, tmp_path):
    project.git("init", "--bare", str(tmp_path / "remote.git"))
    project.git("remote", "add", "origin", str(tmp_path / "remote.git"))
    project.git("push", "--set-upstream", "origin", "main")
    assert advval("gate", "install").returncode == 0

    def is_pushed():
        return project.git("push", check=False).returncode == 0

    project.commit({"shapes.py": RIGHT})
    assert not is_pushed()
    assert advval("review", "--base", "origin/main").returncode == 0
    assert is_pushed()

    project.edit_script()
    assert advval("review").returncode == 0
    project.commit({"deploy.sh": "echo a later edit\n"})
    assert not is_pushed()
    remote_tip = project.git("ls-remote", "origin", "main").stdout.split()[0]
    assert remote_tip == project.git("rev-parse", "HEAD~1").stdout.strip()


def test_our_reports_and_a_commit_leave_the_record_standing(project, reviewers):
    project.edit_script()
    Path("logs").mkdir()
    command = [*ADVVAL, "review", "--json", "--sarif=r.sarif", "--markdown=r.md", "--log-dir=logs"]
    with Path("review.json").open("wb") as output:
        subprocess.run(command, stdout=output, stderr=subprocess.PIPE, check=True)
    [result] = json.loads(Path("review.json").read_bytes())["results"]
    assert [Path(name).name for name in result["saved"].values()][:2] == ["r.md", "r.sarif"]
    assert [file["path"] for file in result["files"]] == ["deploy.sh"]
    assert advval("gate").returncode == 0
    project.commit()
    assert advval("gate").returncode == 0
    project.write({"r.md": "Edited.\n"})
    assert advval("gate").returncode == 1


def test_a_waiver_lasts_until_the_file_changes(project):
    project.write({"shapes.py": BUGGY})
    review = ("--profile", "trivial", "--no-model")
    [bug] = blockers(project.review(*review))
    assert advval("gate").returncode == 1
    assert advval("gate", "waive", bug["id"], "--reason", "The example is old.").returncode == 0
    assert advval("gate").returncode == 0
    again = project.review(*review, "--seed", "5")
    assert (again["exit"], again["findings"][0]["waiver"]) == (0, "The example is old.")
    project.write({"shapes.py": BUGGY.replace("both pairs", "all")})
    assert project.review(*review)["exit"] == 1


def test_each_report_shows_findings_by_confidence_and_keeps_text_as_text(project, reviewers):
    project.commit({"pyproject.toml": "[tool.advval]\nconfidence-cap = 10\n"})
    project.edit_script()
    reviewers.says["security"] = [
        finding(HOSTILE, severity="HIGH", confidence=7),
        finding("worth checking", confidence=5),
        finding("remote chance", confidence=4),
    ]
    done = advval("review", "--markdown", "out/r.md", "--sarif", "out/r.sarif")
    assert done.returncode == 1
    assert "\x1b" not in done.stdout + done.stderr
    assert "[red]<img src=x>" in done.stdout
    markdown = Path("out/r.md").read_text()
    assert "`` \\x1b[2J [red]<img src=x> `@team` [link](x) ``" in markdown
    for report in (done.stdout, markdown):
        assert report.count("verify") == 1
        marks = ("Blocking", "<img", "verify", "worth checking", "Appendix", "remote chance")
        assert sorted(marks, key=report.index) == list(marks)
    [run] = json.loads(Path("out/r.sarif").read_bytes())["runs"]
    assert [alert["level"] for alert in run["results"]] == ["error", "note"]
    [log] = Path("experiment_logs").glob("*.json")
    assert "NOT PUSH-READY" in advval("show", str(log)).stdout


def test_binary_files_renames_and_odd_names(project, reviewers):
    project.commit({"old name.py": RIGHT, "gone.sh": "true\n"})
    project.git("mv", "old name.py", "new name.py")
    Path("gone.sh").unlink()
    odd = ['-dash "é".sh', "line\nbreak.sh", os.fsdecode(b"latin\xe9.py")]
    project.write({"logo.bin": b"\0\1\2", **dict.fromkeys(odd, "x = 1\n")})
    done = advval("review", "--json", "--sarif", "r.sarif", "--markdown", "r.md")
    [result] = json.loads(done.stdout)["results"]
    files = {file["path"]: (file["status"], file["unread"]) for file in result["files"]}
    assert files == {
        '-dash "é".sh': ("added", ""),
        "gone.sh": ("deleted", ""),
        "latin\\udce9.py": ("added", ""),
        "line\nbreak.sh": ("added", ""),
        "logo.bin": ("added", "binary"),
        "new name.py": ("renamed", ""),
    }
    assert "renamed from 'old name.py'" in reviewers.questions["security"][0]
    assert done.returncode == advval("gate").returncode == 0


@pytest.mark.parametrize(
    ("arguments", "remedy"),
    [
        ((), "--base origin/main"),
        (("--staged",), "git add"),
        (("--base", "nowhere"), "fetch it first"),
        (("--markdown", "deploy.sh"), "another name"),
    ],
)
def test_bad_input_names_its_remedy(project, arguments, remedy):
    done = advval("review", "--no-model", *arguments)
    assert (done.returncode, remedy in done.stderr) == (2, True), done.stderr


def test_outside_a_repository(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path.parent))
    done = advval("review", "--no-model", "--json")
    assert done.returncode == 2
    assert "inside a repository" in json.loads(done.stdout)["error"]


def test_ctrl_c_stops_every_reviewer_and_clears_nothing(project, reviewers, ollama):
    project.edit_script()
    is_asked = threading.Event()
    reviewers.says["security"] = lambda _prompt: is_asked.set() or Stall()
    with subprocess.Popen(
        [*ADVVAL, "review"],
        stderr=subprocess.DEVNULL,
        # A shell's background job inherits an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert is_asked.wait(120)
        process.send_signal(signal.SIGINT)
        assert process.wait(120) == 130
    assert ollama.hung_up.wait(60)
    assert advval("gate").returncode == 1


def test_a_released_review_log_still_opens():
    result = read_log(Path(__file__).with_name("format_1_log.json")).result
    assert [finding.call for finding in result.blockers] == ["perimeter(2, 3)"]


def test_an_answer_that_a_rename_leaves_behind_is_named(project):
    answer = "[[answer]]\nfunction = 'shapes.py::perimeter'\nexample = 'perimeter(1, 1) == 4'\n"
    project.commit({"shapes.py": RIGHT, "advval-answers.toml": f"format = 1\n{answer}"})
    project.write({"shapes.py": "SIDES = 4\n"})
    notes = project.review("--no-model", "--profile", "trivial")["notes"]

    assert [note for note in notes if "shapes.py::perimeter is not used" in note]
