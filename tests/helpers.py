"""Running the real loop and sandbox from a test."""

import os
import re
import subprocess
import sys
from collections import defaultdict
from textwrap import dedent, indent

from adversarial_validator import Settings, validate
from adversarial_validator.reports.pytest_file import render_tests
from adversarial_validator.source.files import parse_module
from adversarial_validator.source.outline import Outline, functions_in
from tests.scripted_ollama import a_or_b

AMPLE_SECONDS = 60


def outline_of(source):
    """The last function in `source`."""
    source = dedent(source).lstrip("\n")
    return Outline(source, list(functions_in(parse_module(source)))[-1])


def check(source, name=None, *, ollama=None, spec="", examples=(), reference=None, **settings):
    model = {"model": ollama.model, "host": ollama.host} if ollama else {"use_model": False}
    return validate(
        dedent(source).lstrip("\n"),
        name,
        spec=spec,
        examples=examples,
        reference=reference and dedent(reference),
        settings=Settings(**{"time_budget": AMPLE_SECONDS, **model, **settings}),
    )


def bugs(result):
    return [finding for finding in result.findings if finding.is_bug]


def function_of(source, name):
    namespace = {}
    exec(source, namespace)
    return namespace[name]


def emitted_tests_pass(result, source, folder, hash_seed="0"):
    """Run the result's pytest file against `source`, in a fresh process."""
    (folder / f"{result.suite.module}.py").write_text(source, encoding="utf-8")
    tests = folder / "test_emitted.py"
    tests.write_text(render_tests(result, tests), encoding="utf-8")
    done = subprocess.run(
        [sys.executable, "-B", "-m", "pytest", "-qx", "-p", "no:cacheprovider", tests.name],
        cwd=folder,
        env={**os.environ, "PYTHONHASHSEED": hash_seed},
        capture_output=True,
        text=True,
    )
    assert done.returncode in (0, 1), done.stdout
    return done.returncode == 0


class Roles:
    """Answers the scripted server's requests by what they ask for. The last reply repeats.

    Of two versions, the model prefers the one without the text `suspect`, or else gives no odds.
    """

    def __init__(self, ollama, suspect=None, **replies):
        self.replies = {kind: [dedent(text) for text in texts] for kind, texts in replies.items()}
        self.asked = defaultdict(list)
        self._suspect = suspect
        ollama.respond = self

    def __call__(self, request):
        messages = [message["content"] for message in request["messages"]]
        kind = self._kind(messages)
        self.asked[kind].append("\n".join(messages))
        if kind == "preference":
            second = messages[2].partition("\nB:\n")[2]
            return a_or_b(self._suspect in second) if self._suspect else "A"
        texts = self.replies.get(kind, ["I cannot help with that."])
        text = texts.pop(0) if len(texts) > 1 else texts[0]
        if kind in ("reference", "fix") and kind in self.replies:
            *_, header = re.findall(r"^( *)(?:async )?def ", messages[-1], re.M)
            body = "".join(f"\n{header}    {line}" for line in text.strip("\n").split("\n"))
            return f"{body}\n```"
        if kind == "pytest":
            return f"():\n{indent(text, '    ')}\n```"
        return f"```python\n{text}"

    @staticmethod
    def _kind(messages):
        if len(messages) == 2 or messages[2].startswith("That cannot be used"):
            return "reference"
        markers = {
            "pytest tests": "pytest",
            "A or B": "preference",
            "five assert": "tests",
            "could expose": "attack",
        }
        return next((kind for marker, kind in markers.items() if marker in messages[2]), "fix")
