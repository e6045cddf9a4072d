import time
from dataclasses import replace

import pytest

from adversarial_validator.engine.run.asking import Asker
from adversarial_validator.engine.run.budget import Budget
from adversarial_validator.engine.run.context import RunContext
from adversarial_validator.engine.run.pacing import Pace
from adversarial_validator.errors import ModelError, OutOfTimeError
from adversarial_validator.models import chat
from adversarial_validator.models.failover import FailoverModel
from adversarial_validator.records import Message, Prompt, Result, Role, StopReason, Verdict
from tests.helpers import check
from tests.models.helpers import PROMPT, model_on
from tests.scripted_ollama import Lines, Stall, ending, token


def asker_of(model, seconds=300, **options):
    return Asker({Role.GENERATOR: model}, Budget(seconds, **options), 0, lambda event: None)


def text_from(asker):
    return asker.ask(Role.GENERATOR, [PROMPT], lambda reply: reply.text)


def test_loading_is_outside_the_budget_and_only_for_a_new_request(ollama, monkeypatch):
    loads, clock = [], time.monotonic

    def load_slowly(request):
        loads.append(request)
        monkeypatch.setattr(time, "monotonic", lambda: clock() + 400)
        return Lines([{"done": True}])

    ollama.load = load_slowly
    ollama.script("fine")
    asker = asker_of(model_on(ollama, threads=2))
    assert text_from(asker) == text_from(asker_of(model_on(ollama))) == "fine"
    [load], [request] = loads, ollama.requests
    assert load["options"].keys() >= {"num_ctx", "num_thread"}
    assert load["options"].items() <= request["options"].items()
    assert load["shift"] is request["shift"]


def test_loading_has_its_own_limit_after_which_the_next_model_serves(ollama, monkeypatch):
    monkeypatch.setattr(chat, "_LOAD_SECONDS", 0.2)
    ollama.install("second")
    ollama.load = lambda request: Stall()
    with pytest.raises(ModelError, match="did not load"):
        text_from(asker_of(model_on(ollama)))
    ollama.script("fine")
    models = [model_on(ollama), model_on(ollama, model="second")]
    monkeypatch.setattr(models[1], "load_for", lambda prompt, on_wait: None)
    assert (
        text_from(asker_of(FailoverModel(Role.GENERATOR, models, lambda failover: None))) == "fine"
    )
    assert ollama.requests[0]["model"] == "second:latest"


@pytest.mark.parametrize(
    ("may_grow", "tokens", "speed", "seconds"),
    [
        (True, 20, 2.5, 1200),
        (True, 20, 0.1, 1800),
        (True, 20, 40, 300),
        (True, 2, 2.5, 300),
        (False, 20, 2.5, 300),
    ],
)
def test_budget_grows_for_a_slow_model(may_grow, tokens, speed, seconds):
    budget = Budget(300, may_grow=may_grow)
    before, pace = budget.deadline, Pace(budget, PROMPT)
    pace.keep(tokens, speed)
    pace.keep(tokens + 1, speed)
    assert budget.seconds == seconds
    assert budget.deadline - before == pytest.approx(seconds - 300)


@pytest.mark.parametrize(("given", "seconds"), [(None, 1200), (300, 300)])
def test_only_the_default_budget_of_a_validation_grows(ollama, monkeypatch, given, seconds):
    def keep_slowly(pace, tokens, speed, keep=Pace.keep):
        keep(pace, 20, 2.5)
        raise ModelError(f"{pace._budget.seconds:g} s")

    monkeypatch.setattr(Pace, "keep", keep_slowly)
    ollama.script("pass")
    with pytest.raises(ModelError, match=f"^{seconds} s"):
        check("def f(x):\n    return x", ollama=ollama, time_budget=given)


def test_budget_that_may_grow_still_stops_a_silent_model(ollama):
    ollama.script(Stall())
    with pytest.raises(OutOfTimeError, match="ran out"):
        text_from(asker_of(model_on(ollama), 0.2, may_grow=True))


def test_clock_stops_while_the_model_reads_but_no_longer_than_reading_can_take(monkeypatch):
    start = time.monotonic()
    review = Budget(1000, may_grow=True)
    budget = Budget(300, may_grow=True, within=review)
    pace = Pace(budget, replace(PROMPT, opening="x" * 3000))
    monkeypatch.setattr(time, "monotonic", lambda: start + 400)
    pace.keep(0, 0.0)
    assert (budget.seconds, review.seconds) == pytest.approx((700, 1400), abs=1)
    monkeypatch.setattr(time, "monotonic", lambda: start + 900)
    with pytest.raises(OutOfTimeError):
        pace.keep(0, 0.0)


def test_text_that_continues_the_last_exchange_is_not_counted_as_read(ollama):
    counts = ending(prompt_eval_count=100)
    ollama.script(*[Lines([token("ok"), counts])] * 3)
    model = model_on(ollama)

    def tokens_read(text):
        prompt = Prompt((Message("user", text),), 9, 0, 0)
        return model.ask(prompt, deadline=time.monotonic() + 9).tokens_read

    texts = ["a" * 399, "a" * 300 + "b" * 99, "c" * 399]
    assert list(map(tokens_read, texts)) == [100, 25, 100]


def test_reply_of_nothing_but_thinking_is_reported(ollama):
    thought = {"message": {"role": "assistant", "thinking": "Hmm"}}
    ollama.script(Lines([thought, ending("length")]))
    context = RunContext(Budget(300), {Role.GENERATOR: model_on(ollama)}, 0)
    assert not context.has_failed_reply
    assert text_from(context.asker) is None
    assert context.has_failed_reply
    [note] = context.with_costs(Result("f", Verdict.PASSED, "", StopReason.PASSED)).notes
    assert "--generator-model" in note
