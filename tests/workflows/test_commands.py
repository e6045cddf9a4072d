"""`advval write`, `improve` and `bench write`, run as a user runs them."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from adversarial_validator.commands.bench.tasks import writing_task
from adversarial_validator.reports.run_log import read_log
from tests.cli.running import advval, only_log, pytest_exit_code, write
from tests.workflows.cast import DESCRIPTION, RIGHT, WRONG, Cast, revise

SAMPLES = Path(__file__).parent


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def model(ollama):
    return "--model", ollama.model, "--host", ollama.host


def test_write_saves_a_function_and_tests_that_pass(ollama, model):
    Cast(ollama, signature=[" double(n: int) -> int:"], writer=[RIGHT], reference=[RIGHT])
    own = write("out/double.py", "mine")

    done = advval("write", "-", *model, "--json", "--out", "out", stdin="Twice a whole number.")

    [result] = json.loads(done.stdout)["results"]
    assert (done.returncode, result["verdict"]) == (0, "approved")
    assert Path(result["files"]["code"]).read_text() == result["source"]
    assert pytest_exit_code(result["files"]["tests"]) == 0
    assert own.read_text() == "mine"
    log = only_log()
    assert (log["kind"], log["verdict"], len(log["rounds"])) == ("write", "approved", 1)


def test_write_exits_with_1_when_unapproved_and_prints_model_text_as_text(ollama, model):
    Cast(ollama, writer=[WRONG], critic=[revise("security", "[red]\x1b[2J")])

    done = advval("write", DESCRIPTION, *model, "--max-rounds", "1")

    assert done.returncode == 1
    assert "UNAPPROVED" in done.stdout
    assert "[red]\\x1b[2J" in done.stdout
    assert "\x1b" not in done.stdout + done.stderr


def test_improve_leaves_a_patch_and_a_plot_and_not_a_changed_file(ollama, model):
    Cast(ollama, worker=["return 7"])
    source = write("guess.py", "def guess():\n    return 1\n\n\ndef score():\n    return guess()\n")

    done = advval(
        "improve", "guess.py::guess", "--metric", "guess.py::score", "--iterations", "1", *model
    )

    assert done.returncode == 0
    assert "from 1 to 7" in done.stdout
    assert "return 1" in source.read_text()
    assert Path("advval_output/guess/guess.svg").read_text().startswith("<svg")
    subprocess.run(["git", "apply", "advval_output/guess/guess.patch"], check=True)
    assert "return 7" in source.read_text()


@pytest.mark.parametrize(
    ("arguments", "remedy"),
    [
        (("write", " "), "The description is empty"),
        (("write", "--task", "nothing"), "parse_semver"),
        (("write", "words", "--no-model"), "needs a model"),
        (("improve",), "--task NAME"),
        (("improve", "--task", "snake", "--metric", "m.py::f"), "its own function and metric"),
        (("bench", "replay", str(SAMPLES / "write_log.json")), "advval show"),
    ],
)
def test_bad_input_names_its_remedy(arguments, remedy):
    done = advval(*arguments)

    assert done.returncode == 2
    assert remedy in done.stderr


def test_bench_write_scores_both_arms_resumes_and_shares_its_folder(ollama, model):
    right, wrong = "return ' '.join(text.split()[::-1])", "return text"
    Cast(ollama, writer=[wrong, None], revision=[right], reference=[right])
    command = ("bench", "write", "--task", "reverse_words", "--seeds", "2", *model)

    summary = json.loads(advval(*command, "--json").stdout)["summary"]

    assert summary["single_pass_rate"]["mean"] == 0
    assert summary["loop_pass_rate"]["by_seed"] == {"0": 1, "1": 0}
    assert (summary["revision_success"]["mean"], summary["false_approvals"]["mean"]) == (1, 0)
    hidden = writing_task("reverse_words").case.test
    assert "hello world" in hidden
    assert "hello world" not in str(ollama.requests)
    assert "0 still to make" in advval(*command).stderr
    shutil.copy(SAMPLES / "improve_log.json", "experiment_logs")
    report = advval("bench", "report", "experiment_logs")
    assert (report.returncode, report.stderr) == (0, "")
    assert "0% to 100%" in report.stdout


@pytest.mark.parametrize(("kind", "verdict"), [("write", "approved"), ("improve", "improved")])
def test_a_released_log_of_each_kind_opens(kind, verdict):
    path = SAMPLES / f"{kind}_log.json"

    run = read_log(path)

    assert (run.kind, run.result.verdict) == (kind, verdict)
    assert f"\n{verdict.upper()} " in advval("show", str(path)).stdout
