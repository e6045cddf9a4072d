from dataclasses import replace
from pathlib import Path

import pytest

from adversarial_validator.models.locations import replies_folder
from adversarial_validator.records import Message
from tests.models.helpers import PROMPT, ask, model_on
from tests.scripted_ollama import Lines, ScriptedOllama, ending, token


def test_repeat_in_a_later_run_does_not_touch_the_model(ollama: ScriptedOllama) -> None:
    ollama.script(Lines([token(" pass"), ending("length")]))
    prompt = replace(PROMPT, opening="def f():")
    first = ask(model_on(ollama), prompt)
    ollama.paths.clear()
    assert not first.cached
    assert ask(model_on(ollama), prompt) == replace(first, cached=True)
    assert "/api/chat" not in ollama.paths


@pytest.mark.parametrize(
    "change",
    [
        {"seed": 8},
        {"temperature": 0.3},
        {"max_tokens": 51},
        {"opening": "s"},
        {"stop": ("!",)},
        {"messages": (Message("user", "Write g."),)},
    ],
)
def test_any_change_of_prompt_is_a_miss(ollama: ScriptedOllama, change: dict) -> None:
    ollama.script("first", "second")
    model = model_on(ollama)
    ask(model)
    assert ask(model, replace(PROMPT, **change)).text == "second"


@pytest.mark.parametrize(
    "lines",
    [[ending()], [token("\n "), ending("length")], [token(" return 0")]],
    ids=["empty", "blank", "no done"],
)
def test_failed_reply_is_not_stored(ollama: ScriptedOllama, lines: list[dict]) -> None:
    ollama.script(Lines(lines), " pass")
    prompt = replace(PROMPT, opening="def f():")
    assert ask(model_on(ollama), prompt).failed
    second = ask(model_on(ollama), prompt)
    assert (second.text, second.failed) == ("def f(): pass", False)


def test_threads_are_sent_but_are_no_part_of_the_key(ollama: ScriptedOllama) -> None:
    ollama.script("first")
    ask(model_on(ollama, threads=3))
    assert ollama.requests[0]["options"]["num_thread"] == 3
    assert ask(model_on(ollama)).cached


def test_new_weights_under_the_same_name_are_a_miss(ollama: ScriptedOllama) -> None:
    ollama.script("first", "second")
    ask(model_on(ollama))
    ollama.install(ollama.model, digest="retrained")
    assert ask(model_on(ollama)).text == "second"


@pytest.mark.parametrize(
    "damage",
    [
        b"",
        b"\xff{",
        b"[]",
        b'{"format": 2, "text": 3, "tokens": 1, "seconds": 1.0, "cut_off": false}',
        b'{"format": 1, "text": "x", "tokens": 1, "seconds": 1.0, "cut_off": false}',
    ],
)
def test_damaged_entry_is_replaced(ollama: ScriptedOllama, damage: bytes) -> None:
    ollama.script("first", "second")
    model = model_on(ollama)
    ask(model)
    [entry] = replies_folder().rglob("*.json")
    entry.write_bytes(damage)
    assert [ask(model).text, ask(model).text] == ["second", "second"]


def test_unwritable_cache_does_not_fail_the_run(
    ollama: ScriptedOllama, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    (tmp_path / "file").touch()
    monkeypatch.setenv("ADVVAL_CACHE_DIR", str(tmp_path / "file"))
    ollama.script("fine")
    assert ask(model_on(ollama)).text == "fine"


def test_cache_that_is_off_is_neither_read_nor_written(ollama: ScriptedOllama) -> None:
    ollama.script("first", "second")
    ask(model_on(ollama))
    assert ask(model_on(ollama, cache=False)).text == "second"
    assert ask(model_on(ollama)).text == "first"
