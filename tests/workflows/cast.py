"""A scripted model that plays every role of the workflows, and ways to run them."""

import json
from collections import defaultdict
from textwrap import dedent, indent

from adversarial_validator import Settings
from adversarial_validator.agents.writer import FIRST_SEED
from adversarial_validator.commands.improve import improving_roles, run_improvement
from adversarial_validator.commands.write import WRITING_ROLES, WriteRequest, run_writing
from adversarial_validator.engine.oracles.references import oracle
from adversarial_validator.models import SilentDialog, open_model_lists
from adversarial_validator.source.targets import find_targets
from tests.helpers import AMPLE_SECONDS

DESCRIPTION = "def double(n: int) -> int\nReturn twice n.\ndouble(2) == 4"
RIGHT = "return 2 * n"
WRONG = "return len(str(n))"
"""No small edit mends it."""
APPROVE = {"verdict": "APPROVE", "issues": []}
FEEDBACK = {
    "issue_type": "performance",
    "severity": "minor",
    "fix_suggestion": "Try a heap.",
    "confidence": 0.5,
    "pattern_detected": None,
}
_SHAPES = {"verdict": "critic", "issue_type": "reviewer", "score": "judge"}
_BODIES = ("writer", "revision", "reference", "worker")


def revise(category, problem, call="", expected=""):
    issue = {"category": category, "problem": problem, "call": call, "expected": expected}
    return {"verdict": "REVISE", "issues": [issue]}


class Cast:
    """Replies are listed by part, and the last one repeats. A callable gets the prompt."""

    def __init__(self, ollama, **replies):
        self._replies = {"critic": [APPROVE], "reviewer": [FEEDBACK]} | replies
        self.requests = defaultdict(list)
        ollama.respond = self

    def __call__(self, request):
        part = _part_in(request)
        self.requests[part].append(request)
        waiting = self._replies.get(part, [None])
        reply = waiting.pop(0) if len(waiting) > 1 else waiting[0]
        reply = reply(self.prompts(part)[-1]) if callable(reply) else reply
        if isinstance(reply, dict):
            return json.dumps(reply)
        if isinstance(reply, str) and part in _BODIES:
            return f"\n{indent(dedent(reply).strip(), '    ')}\n```"
        return "\n```\nI cannot help with that." if reply is None else reply

    @property
    def was_asked_twice(self):
        asked = [json.dumps(each) for requests in self.requests.values() for each in requests]
        return len(set(asked)) < len(asked)

    def prompts(self, part):
        return ["\n".join(m["content"] for m in each["messages"]) for each in self.requests[part]]


def asserting(*claims):
    """A reply to the Generator's request for tests, which is begun for the model."""
    return "():\n" + "".join(f"    assert {claim}\n" for claim in claims) + "```"


def set_cut_offs(monkeypatch, *, likely, question):
    """Fix what the rule makes of any dispute, whatever its fitted weights are."""
    monkeypatch.setattr(oracle, "LIKELY", likely)
    monkeypatch.setattr(oracle, "QUESTION", question)


def _part_in(request):
    if "format" in request:
        return _SHAPES[next(iter(request["format"]["properties"]))]
    messages = [message["content"] for message in request["messages"]]
    if messages[0].startswith("```"):
        return "worker"
    if "for this description" in messages[0]:
        return "signature"
    if len(messages) == 2 or (len(messages) > 2 and "That cannot be used" in messages[2]):
        return "writer" if request["options"]["seed"] % 1000 >= FIRST_SEED else "reference"
    markers = {
        "not right yet": "revision",
        "what must": "opinion",
        "could expose": "attack",
        "pytest tests": "tests",
        "Answer A or B": "preference",
    }
    return next((part for marker, part in markers.items() if marker in messages[2]), "other")


def settings_for(ollama, **choices):
    usual = {"model": ollama.model, "host": ollama.host, "time_budget": AMPLE_SECONDS}
    return Settings(**usual | choices)


def write(ollama, description=DESCRIPTION, *, listeners=(), settings=None, **request):
    chosen = settings_for(ollama, **settings or {})
    with open_model_lists(chosen, WRITING_ROLES, SilentDialog()) as model_lists:
        return run_writing(WriteRequest(description, **request), chosen, model_lists, listeners)


def improve(ollama, target, goal, *, listeners=(), **choices):
    settings = settings_for(ollama)
    with open_model_lists(settings, improving_roles(goal), SilentDialog()) as model_lists:
        return run_improvement(target, goal, settings, model_lists, listeners, **choices)


def saved(path, source, name=""):
    """The function, once `source` is in a file."""
    path.write_text(dedent(source).lstrip("\n"), encoding="utf-8")
    return find_targets(f"{path}::{name}")[0]
