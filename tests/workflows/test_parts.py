"""The pieces of the workflows that need no whole run."""

import ast
import time
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import pytest
from pydantic import BaseModel

from adversarial_validator.agents.proposals import proposal_from
from adversarial_validator.agents.schemas import json_prompts, parse_json_reply
from adversarial_validator.commands.bench.scoring import passes_hidden_test
from adversarial_validator.commands.bench.suites import load_suite
from adversarial_validator.commands.bench.tasks import writing_tasks
from adversarial_validator.commands.improve.gauges import SpeedGauge
from adversarial_validator.commands.improve.tampering import overreach
from adversarial_validator.commands.improve.workloads import Workloads
from adversarial_validator.commands.write import WriteRequest
from adversarial_validator.engine.run.budget import Budget
from adversarial_validator.engine.run.harness import Harness
from adversarial_validator.errors import InputError
from adversarial_validator.models.cache import CachedModel
from adversarial_validator.models.failover import FailoverModel
from adversarial_validator.records import Message, ModelIdentity, Prompt, Reply, Role
from adversarial_validator.records.improving import Fate, Measurement, Step
from adversarial_validator.reports.plot import render_plot
from adversarial_validator.reports.run_log import read_log
from adversarial_validator.sandbox import Program, Sandbox
from tests.helpers import outline_of

PROMPT = Prompt((Message("user", "Hello"),), 10, 0.5, 1, "Hi", ("\n",))


class Echo:
    def __init__(self, name="echo"):
        self.identity = ModelIdentity(name, "digest", "1")

    def ask(self, prompt, *, deadline, on_progress=None):
        return Reply(self.identity.name, 1, 0.1)


class Count(BaseModel):
    count: int


def test_a_schema_is_part_of_the_cache_key(tmp_path):
    model = CachedModel(Echo(), tmp_path, {"num_ctx": 8192})

    model.ask(PROMPT, deadline=0)

    assert not model.ask(json_prompts(PROMPT, Count)[0], deadline=0).cached


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ('Sure {x}:\n```json\n{"count": 3}\n```', 3),
        ('<think>{"count": 1}</think>{"count": 2}', 2),
        ('{"count": "many"}', None),
        ('{"count": 3', None),
    ],
)
def test_a_reply_is_checked_against_its_shape(text, count):
    assert parse_json_reply(Reply(text, 1, 1), Count) == (count and Count(count=count))


def test_a_silent_model_gives_way():
    class Silent(Echo):
        def ask(self, prompt, *, deadline, on_progress=None):
            while True:
                on_progress(0, 0.0)

    failovers = []
    relay = FailoverModel(Role.WRITER, [Silent("silent"), Echo()], failovers.append)

    assert relay.ask(PROMPT, deadline=time.monotonic()).text == "echo"
    assert [failover.failed for failover in failovers] == ["silent"]


@pytest.mark.parametrize(
    ("description", "signature", "name"),
    [
        ("Write `slug(title: str) -> str`.", "def slug(title: str) -> str:", "slug"),
        (
            "A function mid(xs: list[int]) -> int | None.",
            "def mid(xs: list[int]) -> int | None:",
            "mid",
        ),
        ("add(a, b) returns the sum", "def add(a, b):", "add"),
        ("async def get(key):\nFetch it.", "async def get(key):", "get"),
        ("Count word(s) in O(n), so that len(x) is right", None, None),
        ("Square it: square(3) == 9", None, "square"),
        ("A function called tally that counts", None, "tally"),
    ],
)
def test_the_signature_is_read_from_the_description(description, signature, name):
    request = WriteRequest(description)

    assert (request.signature, request.name) == (signature, name)


@pytest.mark.parametrize(
    "words", ['Ends in """\nimport os\n"""', r"Split at \n or \d", "Ends in \\"]
)
def test_a_description_stays_a_docstring(words):
    stub = WriteRequest(words).stub("def f(when: date) -> Optional[re.Match]:")

    assert stub.docstring.strip() == words
    assert [type(node) for node in stub.function.body] == [ast.Expr, ast.Expr]
    assert {"date", "Optional", "re"} <= stub.definitions.keys()


@pytest.mark.parametrize("description", ["", " \n", "a\0b", "x" * 9000])
def test_a_description_that_cannot_be_used_is_refused(description):
    with pytest.raises(InputError, match="The description"):
        WriteRequest(description)


def test_a_reply_gets_the_imports_and_helpers_that_it_needs():
    reply = "def f(xs):\n    return g(Counter(xs))\n\ndef g(counts):\n    return math.prod(counts)"
    namespace = {}

    exec(proposal_from(Reply(reply, 1, 1), outline_of("def f(xs):\n    ...")).source, namespace)

    assert namespace["f"]([2, 3, 3]) == 6


@pytest.mark.parametrize(
    ("body", "reach"),
    [
        ("import time; time.thread_time = float", "imports time"),
        ("import metric", "imports metric"),
        ("import math; math.memo = {}", "sets the attribute memo"),
        ("global LAST; LAST = 1", "rebinds the global LAST"),
        ("TABLE[x] = 1", "changes the module's TABLE"),
        ("TABLE.setdefault(x, 1)", "changes the module's TABLE"),
        ("f.__globals__.clear()", "uses __globals__"),
        ("from random import _os", "uses _os"),
        ("eval('1')", "uses eval"),
        ("return type('Any', (), {'__eq__': max})()", "uses __eq__"),
        ("from collections import Counter; seen = {}; seen[x] = TABLE[x]", None),
        ("import numpy; open = []; open.append(x)", None),
    ],
)
def test_a_proposal_may_not_reach_further_than_the_original(body, reach):
    module = "import numpy\nTABLE = {{}}\ndef f(x):\n    {}\n".format

    assert overreach(outline_of(module("return TABLE[x]")), outline_of(module(body))) == reach


def test_no_timed_call_finds_what_an_earlier_one_left():
    source = "SEEN = []\ndef f(x):\n    assert not SEEN\n    SEEN.append(x)\n"
    with Sandbox() as sandbox:
        harness = Harness(sandbox, Program(source, "f"), Budget(60))

        assert harness.seconds(source, [["f(1)"], ["f(1)"], ["f(x=2)"]], 5) >= 0


@pytest.mark.parametrize(
    ("times", "is_gain"),
    [
        ([0.5] * 11, True),
        ([0.99] * 11, False),
        ([0.5] * 9 + [1.1] * 2, False),
        ([0.5] * 10 + [3], True),
    ],
)
def test_a_speed_up_counts_only_beyond_the_noise(times, is_gain):
    class Stopwatch:
        def __init__(self):
            self.order, self._times = [], iter([9.0, *times])

        def seconds(self, source, batches, limit):
            self.order.append(source)
            return next(self._times) if source == "new" else 1.0

    harness = Stopwatch()

    measurement = SpeedGauge(harness, Workloads()).measure("new", "old", 1.0)

    assert (1.0 - measurement.value > measurement.noise) is is_gain
    assert harness.order[1:5] == ["new", "old", "old", "new"]


@pytest.mark.parametrize("values", [(0, 0), (-5, -2), (-3, 7e12), (1e-7, 0.5), (3, 3)])
def test_the_plot_keeps_every_point_in_view_and_text_as_text(values):
    logged = read_log(Path(__file__).with_name("improve_log.json")).result
    step = Step(1, Fate.ACCEPTED, "<script>\x1b", measurement=Measurement(values[1]))

    plot = ElementTree.fromstring(render_plot(replace(logged, baseline=values[0], steps=(step,))))

    assert {0 < float(dot.get("cy")) < 420 for dot in plot.findall("{*}circle")} == {True}
    assert "<script>\\x1b" in "".join(plot.itertext())


def test_each_hidden_test_passes_its_solution_and_fails_an_empty_function():
    tasks = writing_tasks()

    assert [task.tier for task in tasks] == [1] * 5 + [2] * 5 + [3] * 5
    with Sandbox() as sandbox:
        for task in tasks:
            request = WriteRequest(task.description)
            assert passes_hidden_test(sandbox, task.case.correct, task.case)
            assert not passes_hidden_test(
                sandbox, request.stub(request.signature).source, task.case
            )
    with pytest.raises(InputError, match="Give basic, classic, deep, everyday or"):
        load_suite("tasks")
