from dataclasses import replace

import pytest

from adversarial_validator.models import server
from tests.models.helpers import PROMPT, ask, model_on
from tests.scripted_ollama import Lines, ending, token

HEAD = 'def f(x):\n    """Doubles."""'
SHAPED = replace(PROMPT, json_schema='{"type": "object"}')


def model_with(ollama, pre_tokenizer):
    ollama.install(ollama.model, model_info={"tokenizer.ggml.pre": pre_tokenizer})
    return model_on(ollama)


@pytest.mark.parametrize(
    ("pre_tokenizer", "opening", "sent", "whole"),
    [
        ("qwen2", HEAD, f"{HEAD}\n", f"{HEAD}\n    return 2 * x"),
        ("llama-bpe", "def f(x):", "def f(x):\n", "def f(x):\n    return x"),
        ("qwen2", "assert f(1) ==", "assert f(1) ==", "assert f(1) == 2"),
        ("smollm", HEAD, HEAD, f"{HEAD}\n    return 2 * x"),
    ],
)
def test_opening_ends_where_a_token_does(ollama, pre_tokenizer, opening, sent, whole):
    ollama.script(whole)
    reply = ask(model_with(ollama, pre_tokenizer), replace(PROMPT, opening=opening))
    assert ollama.requests[0]["messages"][-1]["content"] == sent
    assert (reply.text, reply.failed) == (whole, False)


def test_stop_text_may_start_with_the_added_newline(ollama):
    ollama.script("``` That is all.")
    reply = ask(model_with(ollama, "qwen2"), replace(PROMPT, opening=HEAD, stop=("\n```",)))
    assert (reply.text, reply.tokens, reply.failed) == (HEAD, 1, True)


def test_model_that_always_thinks_is_given_room(ollama):
    facts = {"general.architecture": "gptoss"}
    ollama.install(ollama.model, model_info=facts, capabilities=["completion", "thinking"])
    thought = {"message": {"role": "assistant", "thinking": "Hmm"}}
    ollama.script(Lines([thought, token("{}"), ending()]), Lines([thought, ending("length")]))
    model = model_on(ollama, cache=False)
    answered, unanswered = ask(model, SHAPED), ask(model, SHAPED)
    assert (answered.text, answered.only_thought) == ("{}", False)
    assert unanswered.failed is unanswered.only_thought is True
    assert ollama.requests[0]["think"] == "low"
    assert ollama.requests[0]["options"]["num_predict"] == 1050


@pytest.mark.parametrize(
    ("version", "capability", "path"),
    [
        ("0.24.0", "thinking", "/api/generate"),
        ("0.31.2", "thinking", "/api/chat"),
        ("0.24.0", "tools", "/api/chat"),
    ],
)
def test_schema_goes_where_the_server_applies_it(ollama, version, capability, path):
    ollama.version = version
    ollama.install(ollama.model, capabilities=["completion", capability])
    ollama.script("{}")
    assert ask(model_on(ollama), SHAPED).text == "{}"
    [request] = ollama.requests
    assert (ollama.paths[-1], request["format"]) == (path, {"type": "object"})
    assert request["truncate"] is request["shift"] is False
    assert request.get("raw", False) is (request.get("prompt") == "Write f.")


@pytest.mark.parametrize(
    ("allowed", "quota", "threads"),
    [(8, "max 100000", None), (4, "max 100000", None), (2, "", 2), (8, "250000 100000", 3)],
)
def test_threads_are_limited_only_where_cores_are(tmp_path, monkeypatch, allowed, quota, threads):
    files = {
        f"devices/system/cpu/cpu{n}/topology/thread_siblings_list": f"{n % 4},{n % 4 + 4}"
        for n in range(8)
    }
    for name, text in (files | {"fs/cgroup/cpu.max": quota}).items():
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(server, "_SYSTEM", tmp_path)
    monkeypatch.setattr("os.sched_getaffinity", lambda pid: range(allowed), raising=False)
    assert server.thread_limit() == threads
