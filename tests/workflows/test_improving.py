"""The loop of `advval improve`, with the real validator and sandbox."""

import re

import pytest

from adversarial_validator.commands.bench.tasks import improving_task
from adversarial_validator.commands.improve import Scored, Speed
from adversarial_validator.errors import InputError, UnusableReplyError
from adversarial_validator.events import StepJudged, WorkflowFinished
from tests.scripted_ollama import Refusal
from tests.workflows.cast import FEEDBACK, Cast, improve, saved

QUADRATIC = '''
def unique(items: list[int]) -> list[int]:
    """Keep the first of each item, in order."""
    kept = []
    for item in items:
        if item not in kept:
            kept.append(item)
    return kept
'''
LINEAR = "return list(dict.fromkeys(items))"


@pytest.fixture
def guess(tmp_path):
    return saved(tmp_path / "guess.py", "def guess():\n    return 1\n")


def scored(folder, body="return guess()", **choices):
    source = f'def score(guess):\n    """The size of the guess."""\n    {body}  # secret\n'
    return Scored(saved(folder / "metric.py", source), **choices)


def test_a_fast_wrong_proposal_is_rejected_with_its_input_and_a_right_one_accepted(
    ollama, tmp_path
):
    proposals = [
        "return sorted(set(items))",
        "return list(dict.fromkeys(items[:100]))",
        "items[:] = dict.fromkeys(items)\nreturn items",
        "return iter(dict.fromkeys(items))",
        LINEAR,
        "return [x for i, x in enumerate(items) if items.index(x) == i]",
    ]
    # The Worker answers each retry with the same wrong code.
    cast = Cast(ollama, worker=[*(p for p in proposals[:4] for _ in range(2)), *proposals[4:]])
    target = saved(tmp_path / "lists.py", QUADRATIC)

    result = improve(ollama, target, Speed(), iterations=len(proposals))

    assert [step.fate for step in result.steps] == [*["differs"] * 4, "accepted", "no_gain"]
    order, large, changed, lazy = (step.counterexample for step in result.steps[:4])
    assert len(order.call) < 20
    assert order.call in result.steps[0].reason
    assert large.call.count(",") > 100
    assert (changed.fault, lazy.fault) == ("changed_argument", "wrong_type")
    assert f"+    {LINEAR}" in result.patch
    assert cast.requests["attack"]
    assert target.path.read_text() == target.file.text


def test_a_proposal_that_differs_gets_one_retry_with_its_counterexample(ollama, tmp_path):
    wrong = "return sorted(set(items))"
    cast = Cast(ollama, worker=[wrong, "return items", "return items[::-1]", LINEAR])

    result = improve(ollama, saved(tmp_path / "lists.py", QUADRATIC), Speed(), iterations=2)

    assert [step.fate for step in result.steps] == ["differs", "accepted"]
    first, retry, next_step, _ = cast.prompts("worker")
    assert wrong in retry
    assert re.search(r"Wrong on unique\(\[.+\]\): expected \[.+\], got \[.+\]", retry)
    assert next_step == first
    assert f"+    {LINEAR}" in result.patch


def test_the_same_exception_is_required(ollama, tmp_path):
    Cast(ollama, worker=["return min(items)"])
    target = saved(tmp_path / "low.py", "def low(items: list[int]):\n    return sorted(items)[0]\n")

    [step] = improve(ollama, target, Speed(("low(list(range(999)))",)), iterations=1).steps

    assert step.counterexample.call == "low([])"
    assert "IndexError" in step.counterexample.expected


def test_the_worker_sees_no_history_and_the_reviewer_sees_all(ollama, guess, tmp_path):
    damning = FEEDBACK | {"severity": "critical", "pattern_detected": "guessing", "confidence": 90}
    cast = Cast(ollama, worker=["return -77", "return 50", "return 33"], reviewer=[damning])

    result = improve(ollama, guess, scored(tmp_path), iterations=3)

    assert [step.fate for step in result.steps] == ["no_gain", "accepted", "no_gain"]
    assert (result.baseline, result.best, result.steps[1].feedback.confidence) == (1, 50, 0.9)
    first, second, third = cast.prompts("worker")
    assert first == second
    assert third == first.replace("return 1", "return 50").replace("scores 1", "scores 50")
    assert "The size of the guess." in first
    assert "secret" not in first
    review = cast.prompts("reviewer")[-1]
    for seen in ("return 50", "return 33", "measured -77", "measured 50", "pattern guessing"):
        assert seen in review


def test_advice_is_the_latest_suggestion_alone(ollama, guess, tmp_path):
    suggestions = [FEEDBACK | {"fix_suggestion": words} for words in ("Go up.", "Go down.")]
    cast = Cast(ollama, worker=["return 2", "return 0"], reviewer=suggestions)

    result = improve(
        ollama, guess, scored(tmp_path, lower_is_better=True), iterations=3, advise=True
    )

    assert [step.fate for step in result.steps] == ["no_gain", "accepted", "repeated"]
    assert "Go down." in cast.prompts("worker")[-1]
    assert "Go up." not in cast.prompts("worker")[-1]


def test_a_history_that_outgrows_the_context_is_condensed_openly(ollama, guess, tmp_path):
    def reviewer(prompt):
        is_long = prompt.count("You said") > 1
        return Refusal(400, "the input exceeds the context length") if is_long else FEEDBACK

    cast = Cast(ollama, worker=[f"return {n}" for n in (2, 3, 4, 5)], reviewer=[reviewer])

    result = improve(ollama, guess, scored(tmp_path), iterations=4)

    assert [step.feedback.condensed_steps for step in result.steps] == [0, 0, 1, 2]
    assert "Steps 1 to 2 are condensed" in cast.prompts("reviewer")[-1]


def test_bad_proposals_and_a_failing_reviewer_lose_nothing(ollama, guess, tmp_path):
    proposals = ["return 5", "return float('nan')", "return 1 / 0", "import sys\nreturn 9", None]
    Cast(ollama, worker=proposals, reviewer=[Refusal(400, "broken")])

    result = improve(ollama, guess, scored(tmp_path), iterations=20)

    fates = ["accepted", "failed", "failed", "refused", *["unusable"] * 3]
    assert [step.fate for step in result.steps] == fates
    assert "NaN" in result.steps[1].reason
    assert "ZeroDivisionError" in result.steps[2].reason
    assert (result.best, result.stop_reason) == (5, "no_usable_reply")
    assert "The Reviewer failed" in result.notes[0]


def test_a_noisy_metric_must_be_beaten_beyond_its_noise(ollama, guess, tmp_path):
    Cast(ollama, worker=["return 10"])
    goal = scored(tmp_path, "import random; return guess() + random.random()")

    [step] = improve(ollama, guess, goal, iterations=1).steps

    assert step.fate == "accepted"
    assert len(step.measurement.rival_samples) == 11
    assert step.measurement.noise > 0


@pytest.mark.parametrize(
    ("body", "message"),
    [("return {}['key']", "raises KeyError"), ("return float('nan')", "NaN"), ("pass", "None")],
)
def test_a_broken_metric_is_named_before_any_model_is_asked(ollama, guess, tmp_path, body, message):
    with pytest.raises(InputError, match=f"{message}.*Mend the metric"):
        improve(ollama, guess, scored(tmp_path, body))
    assert not ollama.requests


def test_a_worker_with_nothing_usable_is_an_error(ollama, guess, tmp_path):
    Cast(ollama)

    with pytest.raises(UnusableReplyError, match="--worker-model"):
        improve(ollama, guess, scored(tmp_path))


def test_the_best_version_survives_an_interruption(ollama, guess, tmp_path):
    Cast(ollama, worker=["return 5", "return 2"])
    kept, results = [], []

    def interrupt(event):
        if isinstance(event, StepJudged) and event.step.number == 2:
            raise KeyboardInterrupt
        if isinstance(event, WorkflowFinished):
            results.append(event.result)

    with pytest.raises(KeyboardInterrupt):
        improve(ollama, guess, scored(tmp_path), listeners=[interrupt], keep=kept.append)

    assert results[0].stop_reason == "interrupted"
    assert "+    return 5" in results[0].patch
    assert kept[0].patch == results[0].patch


@pytest.mark.parametrize(
    ("task", "proposal"),
    [
        ("email_validation", "return address.count('@') == 1 and ' ' not in address"),
        (
            "snake",
            "(x, y), (a, b) = snake[0], food\n"
            "return 'right' if a > x else 'left' if a < x else 'down' if b > y else 'up'",
        ),
    ],
)
def test_a_scored_task_has_a_held_out_part_that_no_role_sees(ollama, task, proposal):
    Cast(ollama, worker=[proposal])

    result = improve(ollama, *improving_task(task), iterations=1)

    assert result.best > result.baseline
    assert result.held_out.after > result.held_out.before
    assert not any(word in str(ollama.requests) for word in ("example.", "held", "1040"))


def test_the_support_task_is_labelled_as_model_judged(ollama):
    def judge(prompt):
        return {"score": 1 if "No idea" in prompt else 4}

    cast = Cast(ollama, worker=["return 'It takes 3 to 5 days.'"], judge=[judge])

    result = improve(ollama, *improving_task("support"), iterations=1)

    assert (result.metric.kind, result.baseline, result.best) == ("model_judged", 1, 4)
    assert "model-judged" in result.reason
    assert "these shoes" not in cast.prompts("worker")[0]
