"""Runs, through the server, with the real loop and sandbox."""

import asyncio
import base64
import os
import signal
import sys
import tomllib
from importlib.resources import files

import pytest

from adversarial_validator.settings import Settings
from adversarial_validator.studio import live
from adversarial_validator.studio import run_manager as manager
from adversarial_validator.studio.ollama import Ollama
from adversarial_validator.studio.orders import order_from
from tests.cli.running import BUGGY, RIGHT
from tests.helpers import check
from tests.scripted_ollama import Refusal, ScriptedOllama, Stall
from tests.studio.serving import (
    PATIENCE,
    SHARE,
    SLEEPS_ON_LOAD,
    descendants,
    have_ended,
    serving,
    wait_until,
    with_model,
)

SAMPLES = tomllib.loads((files("adversarial_validator.studio") / "samples.toml").read_text())


def stalled_run(studio, ollama):
    ollama.respond = lambda _: Stall()
    run = studio.start(RIGHT)
    wait_until(lambda: ollama.requests)
    return run


def test_a_run_is_logged_with_the_choices_made_and_can_be_followed_from_any_point(studio):
    run = studio.start(
        BUGGY, use_model=False, guided=False, seed=5, examples="perimeter(0, 1) == 2"
    )
    messages = list(studio.messages(run))
    [log] = studio.saved_logs()

    assert (log["verdict"], log["guided"], log["seed"]) == ("fixed", False, 5)
    logged = [event for round_ in log["rounds"] for event in round_["events"]]
    assert logged[0]["examples"] == ["perimeter(0, 1) == 2"]
    steps = [message["event"]["event"] for message in messages if message["type"] == "step"]
    assert steps == [event["event"] for event in logged]
    assert list(studio.messages(run, **{"Last-Event-ID": "3"})) == messages[3:]
    downloads = studio.first(run, "outcome")["files"]
    saved = {each["name"]: base64.b64decode(each["base64"]).decode() for each in downloads}
    assert saved["perimeter.py"] == RIGHT
    assert saved["perimeter.crlf.patch"].replace("\r\n", "\n") == saved["perimeter.patch"]
    assert "def test_" in saved["test_perimeter.py"]


@pytest.mark.parametrize("trickle", ["", "word "])
def test_cancel_hangs_up_on_the_model_and_the_next_run_starts(studio, ollama, trickle):
    ollama.script(Stall(trickle))
    run, following = studio.start(RIGHT), studio.start(BUGGY, use_model=False)
    wait_until(lambda: ollama.requests)
    sandbox = studio.sandbox_processes()

    studio.post(f"runs/{run}/cancel")

    assert studio.first(run, "ended")["state"] == "cancelled"
    assert ollama.hung_up.wait(PATIENCE)
    assert sandbox
    assert have_ended(sandbox)
    assert studio.first(following, "outcome")["result"]["verdict"] == "fixed"
    assert {log["stop_reason"] for log in studio.saved_logs()} == {"interrupted", "passed"}


def test_cancel_ends_a_sandbox_that_gives_no_event(studio):
    run = studio.start(SLEEPS_ON_LOAD, use_model=False)
    sandbox = wait_until(lambda: len(found := studio.sandbox_processes()) > 1 and found)

    studio.post(f"runs/{run}/cancel")

    assert studio.first(run, "outcome")["result"]["stop_reason"] == "interrupted"
    assert have_ended(sandbox)


def test_a_worker_that_does_not_heed_a_cancel_is_killed(tmp_path, ollama):
    impatient = (
        "from adversarial_validator.studio import run_manager\n"
        "run_manager.SECONDS_TO_STOP = 0.2\n"
        "import adversarial_validator.__main__"
    )
    program = [sys.executable, "-P", "-c", impatient]
    with serving(tmp_path, *with_model(ollama), program=program) as studio:
        run = stalled_run(studio, ollama)
        processes = descendants(studio.process.pid)
        os.kill(processes[0], signal.SIGSTOP)

        studio.post(f"runs/{run}/cancel")

        assert studio.first(run, "ended")["state"] == "cancelled"
        wait_until(lambda: have_ended(processes))


def test_a_worker_that_dies_fails_only_its_own_run(studio, ollama):
    run = stalled_run(studio, ollama)

    os.kill(descendants(studio.process.pid)[0], signal.SIGKILL)

    assert "run it again" in studio.first(run, "ended")["error"]
    assert studio.first(studio.start(RIGHT, use_model=False), "ended")["state"] == "finished"


def test_the_queue_is_bounded_and_a_cancel_frees_a_place(studio, ollama):
    stalled_run(studio, ollama)
    waiting = [studio.start(RIGHT) for _ in range(manager.MAX_WAITING)]

    assert studio.post("runs", kind="validation", code=RIGHT).status_code == 429
    for _ in range(manager.MAX_KEPT + 1):
        studio.post(f"runs/{waiting[-1]}/cancel")
        waiting.append(studio.start(RIGHT))

    forgotten, kept = waiting[manager.MAX_WAITING - 1 : manager.MAX_WAITING + 1]
    assert studio.get(f"runs/{forgotten}/events").status_code == 404
    assert [message["state"] for message in studio.messages(kept)] == ["queued", "cancelled"]


def test_a_typed_answer_is_checked_and_then_confirms_the_bug(studio):
    run = studio.start(SHARE, use_model=False)
    number = studio.first(run, "question")["number"]

    def answer(outcome, number=number):
        return studio.post(f"runs/{run}/answer", number=number, outcome=outcome).status_code

    assert [answer("zero"), answer("0", number + 1), answer("0"), answer("1")] == [
        400,
        404,
        200,
        404,
    ]
    finding = studio.first(run, "outcome")["result"]["findings"][0]
    assert (finding["grade"], finding["call"], finding["expected"]) == (
        "confirmed",
        "share(0)",
        "0",
    )


def test_a_property_that_fails_can_be_called_a_bug(studio):
    code = "def size(count: int) -> int:\n    return count\n"
    run = studio.start(code, use_model=False, properties="result >= 0")
    question = studio.first(run, "question")

    studio.post(f"runs/{run}/answer", number=question["number"], outcome=None, is_bug=True)

    assert question["example_if_bug"]
    assert studio.first(run, "outcome")["result"]["findings"][0]["grade"] == "confirmed"


@pytest.mark.parametrize(("action", "state"), [("answer", "finished"), ("cancel", "cancelled")])
def test_a_question_can_be_left_open_or_its_run_cancelled(studio, action, state):
    run = studio.start(SHARE, use_model=False)
    number = studio.first(run, "question")["number"]

    studio.post(f"runs/{run}/{action}", number=number, outcome=None)

    assert studio.first(run, "ended")["state"] == state
    assert [finding["grade"] for finding in studio.saved_logs()[0]["findings"]] == ["question"]


@pytest.mark.parametrize(
    ("number", "code"), [(signal.SIGINT, 130), (signal.SIGHUP, 130), (signal.SIGKILL, -9)]
)
def test_however_the_server_ends_the_run_stops_and_its_log_is_saved(studio, ollama, number, code):
    stalled_run(studio, ollama)
    follower = studio.messages(studio.start(BUGGY))
    next(follower)
    processes = descendants(studio.process.pid)

    studio.process.send_signal(number)

    assert studio.process.wait(PATIENCE) == code
    assert ollama.hung_up.wait(PATIENCE)
    wait_until(lambda: have_ended(processes))
    assert [log["stop_reason"] for log in studio.saved_logs()] == ["interrupted"]


def test_only_a_listed_model_can_be_chosen_and_none_is_downloaded(tmp_path, ollama):
    ollama.pullable.add("absent")
    ollama.respond = lambda _: Refusal(400, "out of order")
    with serving(tmp_path, "--host", ollama.host, "--model", "absent") as studio:
        offer = studio.post("models").json()
        folder = studio.post("runs", kind="validation", code=RIGHT, model=str(tmp_path))
        usual = studio.first(studio.start(RIGHT), "ended")
        listed = studio.first(studio.start(RIGHT, model="scripted:latest"), "ended")

    assert (offer["configured"], offer["others"]) == (None, ["scripted:latest"])
    assert "ollama pull absent" in offer["problem"]
    assert folder.status_code == 400
    assert (usual["error"], usual["model_failed"]) == (offer["problem"], True)
    assert "out of order" in listed["error"]
    assert "/api/pull" not in ollama.paths


def test_looking_at_the_models_starts_no_import(ollama, tmp_path):
    (tmp_path / "model.safetensors").touch()

    offer = Ollama(Settings(host=ollama.host, model=str(tmp_path))).offer()

    assert f"advval setup --model {tmp_path}" in offer.problem
    assert ollama.paths == ["/api/tags"]


def test_with_ollama_down_the_rest_works(tmp_path):
    with ScriptedOllama() as gone:
        flags = with_model(gone)
    with serving(tmp_path, *flags) as studio:
        assert "ollama serve" in studio.post("models").json()["problem"]
        assert studio.first(studio.start(BUGGY), "ended")["model_failed"]
        assert studio.first(studio.start(BUGGY, use_model=False), "ended")["log"]
        assert studio.get("logs").json()["total"] == 1


def test_a_run_with_too_many_steps_keeps_its_end(tmp_path):
    settings = Settings(use_model=False)
    body = b'{"kind": "validation", "code": "def f(): pass"}'
    run = live.LiveRun(order_from(body, settings, Ollama(settings), tmp_path))
    for _ in range(30):
        run.add({"type": "step", "words": "x" * (live.MAX_STEP_BYTES // 10)})
    run.add({"type": "ended", "state": "finished"})

    async def everything():
        return b"".join([chunk async for chunk in run.stream()])

    sent = asyncio.run(everything())
    assert len(sent) < live.MAX_STEP_BYTES
    assert (sent.count(b'"overflowed"'), sent.count(b'"ended"')) == (1, 1)


@pytest.mark.parametrize("sample", SAMPLES["validation"], ids=lambda sample: sample["title"])
def test_each_sample_does_what_it_says(sample):
    assert check(sample["code"]).verdict == sample["verdict"]
