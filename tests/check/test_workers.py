import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from xml.etree import ElementTree

import pytest

from adversarial_validator.commands.workers import open_workers
from adversarial_validator.errors import AdvvalError
from tests.check.projects import lay_out
from tests.cli.running import ADVVAL, BUGGY, RIGHT, advval, verdicts

ENDLESS = (
    'def wait(n):\n    """\n    >>> wait(1)\n    1\n    """\n    __import__("time").sleep(99)\n'
)


def test_a_dead_worker_costs_one_task():
    harmless, fatal = signal.SIGCHLD, signal.SIGKILL
    with open_workers(2, None, without_dask=True) as workers:
        tasks = [fatal, harmless, fatal, harmless]
        products = list(workers.each(signal.raise_signal, tasks, lambda task: "lost"))
        with pytest.raises(AdvvalError, match="lost a run"):
            list(workers.each(signal.raise_signal, [fatal, fatal]))

    assert sorted(products) == [(fatal, "lost")] * 2 + [(harmless, None)] * 2


def test_a_worker_imports_nothing_from_the_current_folder():
    lay_out({"multiprocessing.py": "open('ran', 'w')"})
    program = (
        "from adversarial_validator.commands.workers import open_workers\n"
        "with open_workers(2, None, without_dask=True) as workers:\n"
        "    print(sorted(workers.each(abs, [-1, -2])))"
    )
    script = [sys.executable, "-c", f"import sys; del sys.path[0]\n{program}"]

    assert subprocess.check_output(script, text=True) == "[(-2, 2), (-1, 1)]\n"
    assert not Path("ran").exists()


def test_ctrl_c_ends_the_sandboxes_and_reports_what_finished(project):
    lay_out({"a.py": BUGGY, "b.py": ENDLESS, "c.py": ENDLESS, "scratch/.keep": ""})
    flags = ["--no-model", "--jobs=2", "--time-budget=90", "--json", "--junit=r.xml", "--sarif=r"]
    with subprocess.Popen(
        [*ADVVAL, "check", ".", *flags],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env={**os.environ, "TMPDIR": str(project / "scratch")},
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        stored = Path(os.environ["ADVVAL_CACHE_DIR"])
        while process.poll() is None and not list(stored.glob("results/*/*.json")):
            time.sleep(0.02)
        os.killpg(process.pid, signal.SIGINT)
        out, err = process.communicate()

    assert (process.returncode, b"Traceback" in err) == (130, False)
    assert [result["target"] for result in json.loads(out)["results"]] == ["a.py::perimeter"]
    assert len(ElementTree.parse("r.xml").findall(".//failure")) == 1
    assert json.loads(Path("r").read_bytes())["runs"][0]["results"]
    assert not list(Path("scratch").glob("advval-*"))


def test_a_cluster_runs_both_phases_and_the_client_writes_the_logs(ollama, monkeypatch):
    distributed = pytest.importorskip("distributed")
    ollama.respond = lambda request: "I cannot help with that."
    monkeypatch.setenv("OLLAMA_HOST", ollama.host)
    monkeypatch.setenv("ADVVAL_MODEL", ollama.model)
    lay_out({"a.py": BUGGY, "b.py": RIGHT})
    options = {"n_workers": 1, "threads_per_worker": 1, "processes": False, "protocol": "tcp"}
    quiet = {"dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with distributed.LocalCluster(host="127.0.0.1", **options, **quiet) as cluster:
        done = advval("check", ".", "--json", "--scheduler", cluster.scheduler_address)

    assert verdicts(done) == {"a.py::perimeter": "fixed", "b.py::perimeter": "passed"}
    assert ollama.requests
    assert len(list(Path("experiment_logs").glob("*.json"))) == 2
