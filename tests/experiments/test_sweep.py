import json
import os
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

import pytest

from adversarial_validator.commands.bench import execution
from adversarial_validator.commands.bench.plan import Design
from adversarial_validator.commands.bench.suites import load_suite
from adversarial_validator.commands.models import VALIDATOR_MODELS
from adversarial_validator.errors import ModelError
from adversarial_validator.models.hosts import free_port
from adversarial_validator.settings import Settings
from tests.cli.running import ADVVAL, BUGGY, advval, write
from tests.experiments.cases import CASES, SWEEP, logs, results, write_suite
from tests.helpers import Roles
from tests.scripted_ollama import Refusal

NO_MODEL = [*SWEEP, "--no-model", "--seeds", "1", "--time-budget", "60"]


@pytest.fixture(autouse=True)
def suite(project):
    write_suite()


@contextmanager
def started(*command, **options):
    process = subprocess.Popen(command, stderr=subprocess.DEVNULL, **options)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def wait_for_logs(count, process, folder="experiment_logs"):
    while len(list(Path(folder).glob("*.json"))) < count:
        assert process.poll() is None
        time.sleep(0.02)


def first_run(settings, digests=()):
    return next(Design(load_suite("own.jsonl"), ["full"], [True], 1, 1).runs(settings, digests))


@pytest.fixture(scope="module")
def serial(tmp_path_factory):
    """The finished process of one plain sweep, and the folder of its logs."""
    folder = tmp_path_factory.mktemp("serial")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setenv("ADVVAL_CACHE_DIR", str(folder / "cache"))
        patch.delenv("FORCE_COLOR", raising=False)
        patch.delenv("TTY_COMPATIBLE", raising=False)
        write_suite()
        return advval(*NO_MODEL), folder / "experiment_logs"


def test_hidden_tests_decide_and_a_case_with_no_bug_stands_apart(serial):
    done, folder = serial
    assert done.returncode == 0
    assert len(logs(folder)) == 8
    assert {log["verdict"] for name, log in logs(folder).items() if "buggy" in name} == {"fixed"}
    overall = next(line for line in done.stdout.splitlines() if "full, guided" in line).split()
    assert [cell for cell in overall if "/" in cell] == ["2/2", "1/2", "1/2", "0/1", "0/1"]
    assert "own/no-bug" in done.stdout.partition("Cases with no buggy side")[2]


def test_a_killed_sweep_resumes_and_redoes_nothing():
    with started(*ADVVAL, *NO_MODEL) as process:
        wait_for_logs(2, process)
        process.send_signal(signal.SIGKILL)
    finished = logs()
    assert len(finished) < 8
    assert advval(*NO_MODEL).returncode == 0
    assert len(logs()) == 8
    assert finished.items() <= logs().items()


def test_a_cluster_that_loses_a_worker_gives_the_results_of_a_serial_run(serial):
    address = f"tcp://127.0.0.1:{free_port()}"
    dask = [sys.executable, "-m", "dask"]
    quiet = ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    with ExitStack() as stack:
        stack.enter_context(started(*dask, "scheduler", "--host", address, *quiet))
        worker = [*dask, "worker", address, "--host", "127.0.0.1", "--nthreads", "1", "--no-nanny"]
        doomed, _ = (stack.enter_context(started(*worker, *quiet, cwd=os.sep)) for _ in range(2))
        client = stack.enter_context(started(*ADVVAL, *NO_MODEL, "--scheduler", address))
        wait_for_logs(2, client)
        doomed.kill()
        assert client.wait() == 0
    assert results() == results(serial[1])


def test_local_workers_use_the_model(ollama):
    Roles(ollama, attack=["perimeter(1, 1)"], reference=["return 2 * width + 2 * height"])
    flags = ["--model", ollama.model, "--host", ollama.host, "--limit", "1", "--seeds", "1"]
    done = advval(*SWEEP, *flags, "--jobs", "2", "--json")
    found = json.loads(done.stdout)["results"]
    assert [result["verdict"] for result in found] == ["fixed", "passed"] * 2
    assert all(result["model_calls"]["adversary"] for result in found)


def test_no_agent_sees_a_hidden_test_and_every_log_replays_without_a_model(ollama):
    right = ["return 2 * width + 2 * height"]
    claim = ["assert perimeter(1, 1) == 4"]
    Roles(ollama, attack=claim, tests=claim, reference=right, fix=right)
    flags = ["--model", ollama.model, "--host", ollama.host, "--limit", "1", "--seeds", "1"]
    presets = ["--preset", "full", "--preset", "classic", "--baselines", "--coverage"]
    assert advval(*SWEEP, *flags, *presets, "--twin-seeds", "0").returncode == 0
    assert "168" not in json.dumps([request["messages"] for request in ollama.requests])
    methods = {log["experiment"]["method"] for log in logs().values()}
    assert methods == {"full", "classic", "fix-once", "rewrite-once"}
    ollama.paths.clear()
    for name, log in logs().items():
        assert log["experiment"]["passes_hidden_test"]
        assert "same verdict: fixed" in advval("bench", "replay", f"experiment_logs/{name}").stdout
    assert ollama.paths == []


def test_a_check_replays_with_what_the_user_gave_and_a_changed_verdict_is_reported():
    write("f.py", "def f(n: int):\n    return n + 1\n")
    write("g.py", "def g(n: int):\n    return n + 2\n")
    advval("check", "f.py", "--no-model", "--reference", "g.py::g")
    [(name, log)] = logs().items()
    assert advval("bench", "replay", f"experiment_logs/{name}").returncode == 0
    write("changed.json", json.dumps({**log, "verdict": "passed"}))
    assert advval("bench", "replay", "changed.json").returncode == 1


def test_an_ollama_failure_is_retried_and_never_scored(ollama, monkeypatch):
    monkeypatch.setattr(execution, "RETRY_SECONDS", (0,))
    settings = Settings(model=ollama.model, time_budget=60)
    run = first_run(settings, VALIDATOR_MODELS.digests(settings, ollama.host))
    ollama.respond = lambda request: Refusal(404, "model not found")
    with pytest.raises(ModelError):
        execution.execute(run, ollama.host)
    Roles(ollama, attack=["perimeter(1, 1)"])
    ollama.script(Refusal(404, "model not found"))
    assert json.loads(execution.execute(run, ollama.host))["verdict"] == "fixed"


def test_identity_follows_what_can_change_a_result():
    run = first_run(Settings(), ("a",))
    assert first_run(Settings(host="elsewhere", cache=False), ("a",)).identity == run.identity
    others = [
        first_run(Settings(seed=1), ("a",)),
        first_run(Settings(threshold=50), ("a",)),
        first_run(Settings(), ("b",)),
        replace(run, code_hash="changed"),
        replace(run, case=replace(run.case, buggy=BUGGY + "\n")),
    ]
    assert len({run.identity, *(other.identity for other in others)}) == 6


def test_a_report_keeps_text_as_text_and_leads_to_each_run():
    write_suite([{**CASES[0], "id": "=1+1 <script>$x$|"}])
    advval(*NO_MODEL)
    write("experiment_logs/damaged.json", "{")
    done = advval("bench", "report", "experiment_logs")
    assert (done.returncode, "left out 1" in done.stderr) == (0, True)
    files = {path.name: path.read_text() for path in Path("experiment_logs/report").iterdir()}
    assert ",'=1+1 <script>" in files["runs.csv"]
    assert r"\<script\>\$x\$\|" in files["report.md"]
    assert "<script" not in files["report.html"]
    assert files["report.html"].count("<svg") == 3
    made = list(Path("experiment_logs").glob("*seed*"))
    assert len(made) == 4
    for log in made:
        assert f'href="#{log.stem}"' in files["report.html"]
        assert f'href="../{log.name}"' in files["report.html"]
