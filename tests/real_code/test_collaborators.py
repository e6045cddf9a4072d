"""Fakes, their failures, and the rules about them. Each bug has correct code beside it."""

import random
from textwrap import dedent

import pytest

from adversarial_validator.inputs.search_pass import SearchPass
from adversarial_validator.inputs.sources.failing_fakes import failing_fake_scenarios
from adversarial_validator.oracles.collaborators import judge_collaborators, judge_recovery
from adversarial_validator.oracles.crashes import judge_crashes
from adversarial_validator.oracles.judging import judge
from adversarial_validator.run.budget import Budget
from adversarial_validator.run.corpus import Corpus
from adversarial_validator.run.runner import Runner
from adversarial_validator.run.subject import read_subject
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
    class Disk(Protocol):
        def read(self, name: str) -> bytes: ...
        def delete(self, name: str) -> None: ...
    class Vault(Protocol):
        def put(self, name: str, data: bytes) -> None:
            """Raises Full."""
''')
CASES = dedent("""
    def likely_new_key(bank: Bank):
        for n in range(3):
            try:
                return bank.charge(5, f"k{n}")
            except Timeout:
                time.sleep(30)
    def quiet_same_key(bank: Bank):
        while True:
            try:
                return bank.charge(5, "k")
            except Timeout:
                time.sleep(30)
    def quiet_next_item(bank: Bank):
        for n in range(3):
            try:
                bank.charge(5, f"k{n}")
            except Timeout:
                continue
    def likely_removed_too_soon(disk: Disk, vault: Vault):
        data = disk.read("a")
        disk.delete("a")
        vault.put("a", data)
    def quiet_removed_after(disk: Disk, vault: Vault):
        for name in "aab":
            vault.put(name, disk.read(name))
            disk.delete(name)
    def likely_kept_lock(store: Store):
        store.acquire()
        store.save(1)
        store.release()
    def quiet_finally(store: Store):
        store.acquire()
        try:
            store.save(1)
        finally:
            store.release()
    def quiet_hands_on_the_lock(store: Store):
        store.acquire()
        try:
            store.save(1)
        except Full:
            store.release()
            raise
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
    def question_sent_twice(store: Store, mail: Mail):
        for _ in range(2):
            try:
                mail.send("a")
                return store.save(1)
            except Full:
                continue
    def quiet_charged_twice_with_one_key(store: Store, bank: Bank):
        for _ in range(2):
            try:
                bank.charge(5, "k")
                return store.save(1)
            except Full:
                continue
    def question_false_success(mail: Mail):
        try:
            mail.send("a")
        except Timeout:
            pass
        return True
    def quiet_notice_is_secondary(store: Store, mail: Mail):
        store.save(1)
        try:
            mail.send("a")
        except Timeout:
            pass
        return True
    def question_unannotated_left_open(db):
        db.begin()
        db.execute("x")
        db.commit()
    def quiet_reads_to_the_end(store: Store):
        while store.read():
            pass
""")


@pytest.fixture(scope="module")
def sandbox():
    with Sandbox() as opened:
        yield opened


@pytest.mark.parametrize("name", [each.partition("(")[0] for each in CASES.split("\ndef ")[1:]])
def test_a_rule_flags_the_bug_and_not_the_correct_code(name, sandbox):
    subject, corpus = read_subject(Program(PORTS + CASES, name)), Corpus()
    runner = Runner(sandbox, subject.program, Budget(AMPLE_SECONDS))
    search = SearchPass(subject, corpus, runner, random.Random(0), True)
    corpus.add(subject, search.drawn)
    for batch in failing_fake_scenarios(search):
        corpus.add(subject, batch)
    found = judge([judge_recovery, judge_crashes, judge_collaborators], subject, corpus, runner)
    wanted = [] if name.startswith("quiet") else [name.partition("_")[0]]
    assert [failure.finding.grade for failure in found.failures] == wanted
    for failure in found.bugs:
        [outcome] = runner.run_checks(subject, [failure.check])
        assert outcome.value == "False" or outcome.exception == "UnboundLocalError"


def test_what_is_done_to_a_fake_is_compared_with_the_reference(tmp_path):
    right = PORTS + "def keep(store: Store, n: int) -> None:\n    store.save(n + 1)\n"
    result = check(right.replace("n + 1", "n - 1"), "keep", reference=right)
    [bug] = bugs(result)
    assert bug.expected.startswith("calls Store.save(")
    assert result.fixed_source == right
    assert emitted_tests_pass(result, right, tmp_path)
