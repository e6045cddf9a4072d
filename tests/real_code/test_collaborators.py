"""Fakes and their failures. What a method is called says nothing of what is right."""

import random
from textwrap import dedent

import pytest

from adversarial_validator.engine.inputs.search_pass import SearchPass
from adversarial_validator.engine.inputs.sources.failing_fakes import failing_fake_scenarios
from adversarial_validator.engine.oracles.crashes import judge_crashes
from adversarial_validator.engine.oracles.judging import judge
from adversarial_validator.engine.oracles.recovery import judge_recovery
from adversarial_validator.engine.run.budget import Budget
from adversarial_validator.engine.run.corpus import Corpus
from adversarial_validator.engine.run.runner import Runner
from adversarial_validator.engine.run.subject import read_subject
from adversarial_validator.sandbox import Program, Sandbox
from tests.helpers import AMPLE_SECONDS, bugs, check, emitted_tests_pass

PORTS = dedent('''\
    import time
    from typing import Protocol
    class Timeout(Exception): ...
    class Full(Exception): ...
    class Busy(Exception): ...
    class Bank(Protocol):
        def charge(self, cents: int, idempotency_key: str) -> str:
            """Raises Timeout."""
    class Mail(Protocol):
        def send(self, to: str) -> None: ...
    class Store(Protocol):
        def acquire(self) -> None: ...
        def release(self) -> None: ...
        def read(self) -> str: ...
        def save(self, n: int) -> None:
            """Raises Full."""
''')
CASES = dedent("""
    def quiet_same_key(bank: Bank):
        while True:
            try:
                return bank.charge(5, "k")
            except Timeout:
                time.sleep(30)
    def quiet_releases_elsewhere(store: Store):
        store.acquire()
        store.save(1)
    def likely_unbound(bank: Bank):
        try:
            receipt = bank.charge(5, "k")
        except Timeout:
            print("no answer")
        return receipt
    def quiet_error_of_another_call(store: Store, mail: Mail):
        try:
            text = store.read()
            mail.send(text)
        except Busy:
            return text
    def quiet_reads_to_the_end(store: Store):
        while store.read():
            pass
""")


@pytest.fixture(scope="module")
def sandbox():
    with Sandbox() as opened:
        yield opened


@pytest.mark.parametrize("name", [each.partition("(")[0] for each in CASES.split("\ndef ")[1:]])
def test_only_a_crash_after_an_error_that_the_code_catches_is_a_bug(name, sandbox):
    subject, corpus = read_subject(Program(PORTS + CASES, name)), Corpus()
    runner = Runner(sandbox, subject.program, Budget(AMPLE_SECONDS))
    search = SearchPass(subject, corpus, runner, random.Random(0), True)
    corpus.add(subject, search.drawn)
    for batch in failing_fake_scenarios(search):
        corpus.add(subject, batch)
    found = judge([judge_recovery, judge_crashes], subject, corpus, runner)
    wanted = [] if name.startswith("quiet") else [name.partition("_")[0]]
    assert [failure.finding.grade for failure in found.failures] == wanted
    for failure in found.bugs:
        [outcome] = runner.run_checks(subject, [failure.check])
        assert outcome.exception == "UnboundLocalError"


def test_what_is_done_to_a_fake_is_compared_with_the_reference(tmp_path):
    right = PORTS + "def keep(store: Store, n: int) -> None:\n    store.save(n + 1)\n"
    result = check(right.replace("n + 1", "n - 1"), "keep", reference=right)
    [bug] = bugs(result)
    assert bug.expected.startswith("calls Store.save(")
    assert result.fixed_source == right
    assert emitted_tests_pass(result, right, tmp_path)
