import os
import subprocess
import sys
from dataclasses import replace

import pytest

from adversarial_validator.errors import ModelError, OutOfTimeError, PromptTooLargeError
from adversarial_validator.records import Message
from tests.models.helpers import PROMPT, ask, model_on
from tests.scripted_ollama import Lines, Refusal, ScriptedOllama, Stall, ending, token

PREFILLED = replace(PROMPT, opening="```python\ndef f():", stop=("\n```",))
WHOLE_REPLY = "```python\ndef f():\n    return 1\n```"


def test_an_old_server_is_sent_nothing_that_it_might_cut(ollama: ScriptedOllama) -> None:
    ollama.version = "0.9.6"
    ollama.script("fits")
    model = model_on(ollama)
    with pytest.raises(PromptTooLargeError, match="too large"):
        ask(model, replace(PROMPT, messages=(Message("user", "1, " * 6_000),)))
    assert ollama.requests == []
    assert ask(model).text == "fits"


def test_request_forbids_silent_truncation(ollama: ScriptedOllama) -> None:
    ollama.script("one two three")
    reply = ask(model_on(ollama))
    assert (reply.text, reply.tokens, reply.cut_off) == ("one two three", 3, False)
    [request] = ollama.requests
    assert request["truncate"] is request["shift"] is request["think"] is False
    assert request["messages"] == [{"role": "user", "content": "Write f."}]
    assert request["options"] == {
        "num_ctx": 8192,
        "repeat_penalty": 1.0,
        "presence_penalty": 0,
        "frequency_penalty": 0,
        "num_predict": 50,
        "temperature": 0.2,
        "seed": 7,
    }


def test_opening_is_continued_and_keeps_the_models_stop_tokens(ollama: ScriptedOllama) -> None:
    ollama.script(WHOLE_REPLY, WHOLE_REPLY)
    model = model_on(ollama, cache=False)
    assert ask(model, PREFILLED).text == "```python\ndef f():\n    return 1"
    [request] = ollama.requests
    assert request["messages"][-1] == {"role": "assistant", "content": PREFILLED.opening}
    assert request["options"]["stop"] == ["\n```", "<|im_end|>"]
    ask(model, PREFILLED)
    assert ollama.paths.count("/api/chat") == 3, "the template is examined only once"


def test_opening_becomes_an_instruction_where_the_template_closes_it(
    ollama: ScriptedOllama,
) -> None:
    ollama.continues_openings = False
    ollama.script(WHOLE_REPLY)
    turns = (*PROMPT.messages, Message("assistant", "No."), Message("user", "Please."))
    assert ask(model_on(ollama), replace(PREFILLED, messages=turns)).text == WHOLE_REPLY
    [request] = ollama.requests
    first, _, last = request["messages"]
    assert first["content"] == "Write f."
    assert last["role"] == "user"
    assert last["content"].startswith("Please.")
    assert last["content"].endswith(PREFILLED.opening)
    assert "stop" not in request["options"]
    assert request["options"]["num_predict"] > PROMPT.max_tokens


@pytest.mark.parametrize("tail", [[], [ending("length")]], ids=["no done", "length"])
def test_unfinished_reply_is_cut_off(ollama: ScriptedOllama, tail: list[dict]) -> None:
    ollama.script(Lines([token("[1"), token(", 2"), *tail]))
    reply = ask(model_on(ollama))
    assert (reply.text, reply.tokens, reply.cut_off) == ("[1, 2", 2, True)


@pytest.mark.parametrize(
    "pieces",
    [
        [token("\n    return 1"), token("\n`"), token("``\nThis"), token(" is"), ending("length")],
        [token("\n    return 1\nprint(f())\n```"), ending("length")],
        [token("\n    return 1"), ending("length") | {"message": token("\n```")["message"]}],
    ],
    ids=["in pieces", "the earlier of two", "in the last chunk"],
)
def test_stop_text_ends_the_reply_of_a_server_that_ignores_it(ollama, pieces):
    ollama.script(Lines(pieces))
    model, prompt = model_on(ollama), replace(PREFILLED, stop=("\n```", "\nprint"))
    reply = ask(model, prompt)

    assert reply.text == ask(model, prompt).text == "```python\ndef f():\n    return 1"
    assert (reply.cut_off, reply.failed, len(ollama.requests)) == (False, False, 1)
    assert reply.tokens <= 3


def test_awkward_characters_survive(ollama: ScriptedOllama) -> None:
    ollama.script("a\x85b\u2028c")
    reply = ask(model_on(ollama), replace(PROMPT, messages=(Message("user", "\ud800"),)))
    assert reply.text == "a\x85b\u2028c"
    assert ollama.requests[0]["messages"][0]["content"] == "\\ud800"


@pytest.mark.parametrize(
    "fault",
    [
        Refusal(503, "server busy"),
        Refusal(500, "context deadline exceeded"),
        Lines([token("half"), {"error": "runner crashed"}]),
        Lines([token("half")], drop_connection=True),
        Lines([b"<html>"]),
        Lines([b"[]"]),
        Lines([{"message": {"content": 3}}]),
    ],
)
def test_fault_is_retried_from_the_start(ollama: ScriptedOllama, fault: Lines | Refusal) -> None:
    ollama.script(fault, "whole")
    assert ask(model_on(ollama)).text == "whole"


@pytest.mark.parametrize(
    ("refusal", "error", "words", "attempts"),
    [
        (Refusal(500, "out of memory"), ModelError, "out of memory.*advval doctor", 3),
        (Refusal(400, "invalid options"), ModelError, "invalid options", 1),
        (Refusal(404, "model not found"), ModelError, "advval setup --model scripted", 1),
        (
            Refusal(400, "the input length exceeds the context length"),
            PromptTooLargeError,
            "too large",
            1,
        ),
    ],
)
def test_lasting_fault_is_reported(
    ollama: ScriptedOllama, refusal: Refusal, error: type[Exception], words: str, attempts: int
) -> None:
    ollama.respond = lambda request: refusal
    with pytest.raises(error, match=words):
        ask(model_on(ollama))
    assert len(ollama.requests) == attempts


def test_think_is_dropped_for_a_server_that_refuses_it(ollama: ScriptedOllama) -> None:
    ollama.script(Refusal(400, "scripted does not support thinking"), "fine")
    assert ask(model_on(ollama)).text == "fine"
    assert ["think" in request for request in ollama.requests] == [True, False]


@pytest.mark.parametrize("trickle", ["", " "], ids=["loading", "trickling"])
def test_deadline_disconnects(ollama: ScriptedOllama, trickle: str) -> None:
    ollama.script(Stall(trickle))
    with pytest.raises(OutOfTimeError):
        ask(model_on(ollama), seconds=1)
    assert ollama.hung_up.wait(30)


@pytest.mark.parametrize("trickle", ["", " "], ids=["loading", "trickling"])
def test_exception_from_progress_disconnects(ollama: ScriptedOllama, trickle: str) -> None:
    def cancel(tokens: int, speed: float) -> None:
        if ollama.requests:
            raise KeyboardInterrupt

    ollama.script(Stall(trickle))
    with pytest.raises(KeyboardInterrupt):
        ask(model_on(ollama), on_progress=cancel)
    assert ollama.hung_up.wait(30)


def test_progress_counts_tokens(ollama: ScriptedOllama) -> None:
    ollama.script("a b c")
    speeds: dict[int, float] = {}
    ask(model_on(ollama), on_progress=speeds.__setitem__)
    assert speeds.keys() - {0} == {1, 2, 3}
    assert speeds[3] > 0


def test_proxy_is_never_used(ollama: ScriptedOllama, monkeypatch: pytest.MonkeyPatch) -> None:
    ollama.script("direct")
    with ScriptedOllama() as proxy:
        for name in ("HTTP_PROXY", "http_proxy", "ALL_PROXY"):
            monkeypatch.setenv(name, proxy.host)
        for name in ("NO_PROXY", "no_proxy"):
            monkeypatch.delenv(name, raising=False)
        assert ask(model_on(ollama)).text == "direct"
    assert proxy.paths == []


def test_api_key_is_never_sent(ollama: ScriptedOllama, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("OLLAMA_API_KEY", "sécret")
    ollama.script("fine")
    assert ask(model_on(ollama)).text == "fine"
    assert "host" in ollama.header_names
    assert "authorization" not in ollama.header_names


def test_variables_that_crash_the_packages_import_are_hidden_from_it() -> None:
    variables = {"OLLAMA_HOST": "::1", "ALL_PROXY": "socks5://proxy", "SSL_CERT_FILE": "absent"}
    code = "import os, adversarial_validator.models.client; print(os.environ['OLLAMA_HOST'])"
    output = subprocess.check_output([sys.executable, "-c", code], env=os.environ | variables)
    assert output.split() == [b"::1"]


def test_redirect_is_not_followed(ollama: ScriptedOllama) -> None:
    with ScriptedOllama() as elsewhere:
        ollama.script(Refusal(307, "moved", {"Location": f"{elsewhere.host}/api/chat"}))
        with pytest.raises(ModelError, match="moved"):
            ask(model_on(ollama))
    assert elsewhere.paths == []
