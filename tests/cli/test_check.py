import json
import signal
import subprocess
import threading
from importlib.metadata import version
from pathlib import Path

import pytest

from tests.cli.running import (
    ADVVAL,
    BUGGY,
    RIGHT,
    UNDOCUMENTED,
    advval,
    only_log,
    pytest_exit_code,
    verdicts,
    write,
)
from tests.scripted_ollama import Stall


def check(*arguments, **options):
    return advval("check", "--no-model", *arguments, **options)


def git_apply(patch):
    subprocess.run(["git", "-c", "core.autocrlf=false", "apply", patch], check=True)


def test_json_is_one_document_in_the_contracts_form():
    write("shapes.py", BUGGY)
    done = check("shapes.py::perimeter", "--json", new_interpreter=True)

    document = json.loads(done.stdout)
    (result,) = document["results"]
    assert (done.returncode, document["format"], document["error"]) == (1, 1, None)
    assert (result["target"], result["verdict"]) == ("shapes.py::perimeter", "fixed")
    assert {"grade", "call", "expected", "actual", "basis"} <= result["findings"][0].keys()
    assert result["fixed_source"] == RIGHT
    assert result.items() <= only_log().items()
    assert {path.name for path in Path().iterdir()} == {"shapes.py", "experiment_logs"}
    assert Path("shapes.py").read_text() == BUGGY


def test_the_tests_fail_until_the_patch_is_applied():
    write("src/shapes.py", BUGGY)
    check("src", "--tests-out", "tests/test_shapes.py", "--patch-out", "fix.patch")

    assert pytest_exit_code("tests") == 1
    git_apply("fix.patch")
    assert pytest_exit_code("tests") == 0
    again = check("src", "--tests-out", "tests/test_shapes.py", "--patch-out", "fix.patch")
    assert again.returncode == 0
    assert Path("fix.patch").read_bytes() == b""


def test_one_patch_holds_every_repair_in_each_files_own_bytes():
    def contents(code):
        twice = code + code.replace("perimeter", "fence")
        latin = f"# coding: latin-1\n{code}".replace("sides", "côtés").replace("\n", "\r\n")
        return {"two.py": twice.encode(), "côté.py": latin.encode("latin-1")}

    for name, content in contents(BUGGY).items():
        Path(name).write_bytes(content)
    check(".", "--patch-out", "fix.patch", "--tests-out", "tests")
    git_apply("fix.patch")

    assert {name: Path(name).read_bytes() for name in contents(RIGHT)} == contents(RIGHT)
    assert pytest_exit_code("tests") == 0


def test_one_bad_file_never_stops_the_rest():
    write("code/a_syntax.py", "def broken(:\n")
    write("code/b_import.py", f"import absent_module\n{UNDOCUMENTED}")
    write("code/constants.py", "LIMIT = 3\n")
    write("code/shapes.py", RIGHT)
    done = check("code", "--json")

    assert done.returncode == 0
    assert verdicts(done) == {
        "code/a_syntax.py": "skipped",
        "code/b_import.py::triple": "skipped",
        "code/shapes.py::perimeter": "passed",
    }


def test_a_named_target_that_cannot_be_checked_is_bad_input_though_the_rest_pass():
    write("shapes.py", RIGHT)
    done = check("typo.py", "shapes.py")

    assert done.returncode == 2
    assert "1 passed, 1 skipped" in done.stdout


def test_strict_fails_an_inconclusive_run():
    lenient = check("-", "--json", stdin=UNDOCUMENTED)

    assert (lenient.returncode, list(verdicts(lenient).values())) == (0, ["inconclusive"])
    assert check("-", "--strict", stdin=UNDOCUMENTED).returncode == 1


@pytest.mark.parametrize(
    "evidence",
    [
        ["--example", "triple(2) == 8", "--example", "triple(3) == 12"],
        ["--spec", "Four times n, so triple(2) == 8."],
        ["--reference", "trusted.py::quadruple"],
    ],
)
def test_what_the_user_supplies_is_evidence(evidence):
    write("maths.py", UNDOCUMENTED)
    write("trusted.py", "def quadruple(n):\n    return 4 * n\n")
    done = check("maths.py", *evidence)

    assert done.returncode == 1
    assert "confirmed bug" in done.stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent.py"], "Cannot read absent.py"),
        (["broken.py"], "line 2"),
        (["shapes.py::perimetre"], "Did you mean perimeter?"),
        (["empty"], "no function"),
        ([""], "is empty"),
        (["shapes.py", "--example", "ten"], "Cannot read the example"),
        (["shapes.py", "--reference", "absent.py::f"], "--reference: Cannot read"),
        (["shapes.py", "--threshold", "200"], "0 to 100"),
        (["shapes.py", "--tests-out", "shapes.py"], "left alone"),
        (["shapes.py", "--patch-out", "shapes.py"], "left alone"),
        (["shapes.py", "--patch-out", "shapes.py/fix.patch"], "Cannot write"),
        (["shapes.py", "maths.py", "--spec", "Adds."], "one function"),
        (["shapes.py", "maths.py", "--tests-out", "test_all.py"], "a folder"),
    ],
)
def test_bad_input_gets_one_message_before_any_model_is_contacted(ollama, arguments, message):
    write("shapes.py", BUGGY)
    write("maths.py", UNDOCUMENTED)
    write("broken.py", "x = 1\ndef broken(:\n")
    Path("empty").mkdir()
    done = advval("check", "--json", "--host", ollama.host, *arguments)

    assert done.returncode == 2
    assert message in json.loads(done.stdout)["error"]
    assert len(done.stderr.splitlines()) == 1
    assert not ollama.paths
    assert Path("shapes.py").read_text() == BUGGY


def test_a_named_model_that_is_missing_is_exit_3_and_nothing_is_downloaded(ollama):
    done = advval("check", "-", "--host", ollama.host, "--model", "absent", stdin=RIGHT)

    assert (done.returncode, done.stdout) == (3, "")
    assert "absent" in done.stderr
    assert "/api/pull" not in ollama.paths


def test_with_no_model_to_be_had_the_rest_still_runs(monkeypatch):
    monkeypatch.setenv("PATH", "")
    done = advval("check", "-", stdin=BUGGY)

    assert done.returncode == 1
    assert "Going on with no model" in done.stderr


def test_an_unwritable_log_folder_costs_no_result():
    write("file", "")
    done = check("-", "--log-dir", "file/logs", stdin=BUGGY)

    assert done.returncode == 1
    assert "FIXED" in done.stdout
    assert "could not be saved" in done.stderr


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_leaves_its_log_and_its_document(ollama, signal_number):
    write("shapes.py", RIGHT)
    asked = threading.Event()
    ollama.respond = lambda request: asked.set() or Stall(trickle="x")
    flags = ["--json", "--host", ollama.host, "--model", ollama.model]
    with subprocess.Popen(
        [*ADVVAL, "check", "shapes.py", *flags],
        stdout=subprocess.PIPE,
        # A shell starts background jobs with Ctrl-C ignored, and children inherit that.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert asked.wait(60)
        process.send_signal(signal_number)
        document = json.loads(process.communicate()[0])

    assert (process.returncode, document["error"]) == (130, "Interrupted.")
    assert document["results"][0]["stop_reason"] == only_log()["stop_reason"] == "interrupted"


def test_show_prints_the_same_report_and_on_request_the_prompts(ollama):
    ollama.respond = lambda request: "I would rather \x1b[2J not."
    first = advval("check", "-", "--host", ollama.host, "--model", ollama.model, stdin=BUGGY)
    (log,) = Path("experiment_logs").glob("*.json")
    shown = advval("show", "--prompts", str(log))

    assert shown.returncode == 0
    assert first.stdout.partition("\nSaved")[0] in shown.stdout
    assert r"I would rather \x1b[2J not." in shown.stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["shapes.py"], "advval check shapes.py"),
        (["--no-model", "check", "shapes.py"], "Put --no-model after the command"),
        (["check"], "TARGET"),
        (["show", "absent.json"], "Cannot read absent.json"),
    ],
)
def test_bad_usage_is_exit_2(arguments, message):
    done = advval(*arguments)

    assert done.returncode == 2
    assert message in done.stderr


def test_version():
    assert advval("--version").stdout == f"advval {version('adversarial-validator')}\n"
