import json

from tests.cli.running import advval
from tests.scripted_ollama import Refusal, ScriptedOllama


def test_setup_pulls_with_yes(ollama: ScriptedOllama) -> None:
    ollama.pullable.add("coder:3b")
    run = advval("setup", "--yes", "--host", ollama.host, "--model", "coder:3b")
    assert (run.returncode, run.stdout) == (0, "Ready: coder:3b on Ollama 0.24.0.\n")
    assert "2.0 GB" in run.stderr


def test_setup_with_no_terminal_downloads_nothing(ollama: ScriptedOllama) -> None:
    run = advval("setup", "--host", ollama.host, "--model", "coder:3b")
    assert run.returncode == 3
    assert "--yes" in run.stderr
    assert "/api/pull" not in ollama.paths


def test_doctor_measures_afresh_each_time(ollama: ScriptedOllama) -> None:
    ollama.script(" 4, 5, 6", " 4, 5, 6")
    flags = ("--host", ollama.host, "--model", ollama.model)
    text, document = advval("doctor", *flags), advval("doctor", "--json", *flags)
    assert text.returncode == document.returncode == 0
    assert "tokens a second" in text.stdout
    server, model, speed, sandbox = json.loads(document.stdout)["checks"]
    assert server["facts"]["version"] == ollama.version
    assert model["facts"]["roles"] == ["generator", "adversary", "refiner"]
    assert speed["facts"]["tokens_per_second"] > 0
    assert speed["facts"]["tokens_read_per_second"] > 0
    assert "0.30 or later" in speed["summary"]
    assert sandbox["facts"]["protections"]
    assert len(ollama.requests) == 2


def test_doctor_with_no_ollama_still_examines_the_sandbox() -> None:
    run = advval("doctor")
    assert run.returncode == 3
    server, sandbox, *_ = run.stdout.splitlines()
    assert server.split()[:2] == ["FAIL", "server"]
    assert "advval setup" in server
    assert sandbox.split()[:2] == ["ok", "sandbox"]


def test_doctor_finds_a_model_that_does_not_load(ollama: ScriptedOllama) -> None:
    ollama.respond = lambda request: Refusal(400, "model requires more system memory")
    run = advval("doctor", "--json", "--host", ollama.host, "--model", ollama.model)
    [failure] = [check for check in json.loads(run.stdout)["checks"] if not check["ok"]]
    assert run.returncode == 3
    assert "more system memory" in failure["summary"]
