"""Untidy pastes and unruly models, from the command or the API down to the verdict.

tests/models and tests/agents cover the rest: proxies, a missing model, endless and cut-off replies.
"""

import json
import subprocess
import textwrap
import threading

import pytest

from adversarial_validator.records import StopReason, Verdict
from tests.cli.conftest import project  # noqa: F401
from tests.cli.running import ADVVAL, RIGHT, advval, write
from tests.helpers import Roles, check
from tests.scripted_ollama import Lines, Refusal, ending, token

HALF = "def half(n):\n    return n // 2\n"
SESSION = ">>> def half(n):\n...     return n // 2\n...\n>>> half(9)\n4\n"
FEE = '''\
def fee(age: int):
    """The fee for a positive age: 5 from 18, else 2."""
    return 5 if age >= 18 else 2
'''
GRADE = '''\
def grade(score: int):
    """Pass from 50, merit from 70. A negative score is refused.

    >>> grade(-1)
    Traceback (most recent call last):
    ValueError: -1
    >>> grade(-30)
    Traceback (most recent call last):
    ValueError: -30
    >>> grade(0)
    'fail'
    """
    if score >= 70:
        return "merit"
    if score >= 50:
        return "pass"
    return "fail"
'''


@pytest.mark.parametrize(
    ("pasted", "code", "note"),
    [
        (textwrap.indent(SESSION, "    "), HALF, "prompts"),
        (f"Why?\n  ```python\n{textwrap.indent(RIGHT, '  ')}  ```\n", RIGHT, "fences"),
        (RIGHT, RIGHT, None),
    ],
    ids=["indented prompts", "fences", "prompts in a docstring"],
)
def test_a_paste_is_cleaned_with_a_note_or_left_exactly_as_it_is(pasted, code, note):
    done = advval("--no-model", "--json", "--time-budget", "60", stdin=f"{pasted}END\n")
    [result] = json.loads(done.stdout)["results"]
    assert (done.returncode, result["source"]) == (0, code)
    assert result["inputs_tried"]
    assert note in result["notes"][0] if note else not result["notes"]


@pytest.mark.parametrize(
    ("rest", "is_offered"),
    [
        ("...  # other cases as before", False),
        (textwrap.dedent(GRADE.rpartition('"""\n')[2]), True),
    ],
    ids=["gutted", "whole"],
)
def test_a_repair_that_meets_every_example_must_keep_the_other_cases(ollama, rest, is_offered):
    roles = Roles(ollama, fix=[f"if score < 0:\n    raise ValueError(score)\n{rest}"])
    result = check(GRADE, ollama=ollama)
    assert roles.asked["fix"]
    assert result.has_bug
    assert bool(result.patch) == is_offered


def test_the_answer_is_used_and_not_the_thinking_before_it(ollama):
    ollama.continues_openings = False
    ollama.script(Refusal(400, "scripted does not support thinking"))
    draft = FEE.replace("5 if", "6 if")
    answer = "def fee(age):\n    return 2 if age < 18 else 5\n"
    ollama.respond = lambda request: (
        f"<think>\n{draft}fee(111)\n</think>Sure:\n```python\n{answer}fee(222)\n```\nDone!"
    )
    result = check(FEE, ollama=ollama)
    assert (result.verdict, result.findings, result.unusable_replies) == (Verdict.PASSED, (), 0)


def test_a_model_that_only_thinks_is_given_up_on_and_said_to_have_added_nothing(ollama):
    thought = {"message": {"role": "assistant", "content": "", "thinking": FEE}, "done": False}
    ollama.respond = lambda request: Lines([thought, ending()])
    result = check(FEE, ollama=ollama)
    assert (result.verdict, result.stop_reason) == (Verdict.INCONCLUSIVE, StopReason.PASSED)
    assert len(ollama.requests) <= 10
    assert "added nothing" in result.notes[0]


def test_a_huge_table_is_left_out_of_the_prompt_and_the_target_is_kept(ollama):
    source = f'''\
TABLE = {list(range(20_000))}

def entry(n: int):
    """The table's entry for the last digit of n."""
    return TABLE[n % 10]
'''
    Roles(ollama, reference=["return TABLE[n % 10]"], attack=["entry(7)"])
    assert check(source, ollama=ollama).verdict is Verdict.PASSED
    assert ollama.requests
    for request in ollama.requests:
        prompt = "\n".join(message["content"] for message in request["messages"])
        assert "long value left out" in prompt
        assert "def entry(n: int):" in prompt
        assert len(prompt) < request["options"]["num_ctx"]
        assert request["options"]["num_predict"] > 0


def test_a_huge_function_is_sent_whole_or_not_at_all_and_the_user_is_told(ollama):
    def refuse_what_does_not_fit(request):
        prompt = "".join(message["content"] for message in request["messages"])
        assert request["truncate"] is False
        if len(prompt) // 3 > request["options"]["num_ctx"]:
            assert "return total" in prompt
            return Refusal(400, "the input length exceeds the context length")
        return ") ("

    ollama.respond = refuse_what_does_not_fit
    steps = ("    total += n\n" + "    # One more of very many lines.\n" * 99) * 15
    result = check(f"def long(n: int):\n    total = 0\n{steps}    return total\n", ollama=ollama)
    assert result.verdict is Verdict.INCONCLUSIVE
    assert "too large for the model" in result.notes[0]


def test_a_slow_model_at_a_wildcard_address_is_shown_and_waited_for(ollama, monkeypatch):
    is_loaded = threading.Event()

    def after_loading(request):
        assert is_loaded.wait(60)
        return Lines([token("\n    return 2 if age < 18 else 5\n"), ending()])

    ollama.respond = after_loading
    monkeypatch.setenv("OLLAMA_HOST", ollama.host.replace("http://127.0.0.1", "0.0.0.0"))
    command = [*ADVVAL, "check", write("fee.py", FEE), "--model", ollama.model]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        shown = next(line for line in process.stderr if b"writing reference" in line)
        is_loaded.set()
        report, _ = process.communicate()
    assert b"Generator" in shown
    assert b"PASSED" in report
