"""Every feature that compares two versions gives the same answer on the same pairs."""

from pathlib import Path
from textwrap import dedent

import pytest

from adversarial_validator.commands.improve import Speed
from adversarial_validator.engine.compare.survivors import separating_call
from adversarial_validator.engine.inputs.search import Search
from adversarial_validator.engine.run.budget import Budget
from adversarial_validator.engine.run.corpus import Corpus
from adversarial_validator.engine.run.runner import Runner
from adversarial_validator.engine.run.subject import read_subject
from adversarial_validator.sandbox import Program, Sandbox
from adversarial_validator.source.outline import Outline
from tests.check import projects
from tests.helpers import AMPLE_SECONDS, Roles, bugs, check, emitted_tests_pass
from tests.workflows.cast import Cast, improve, saved

TALLY = """
class Tally:
    def __init__(self, count: int = 0):
        self._count = count
    def count(self) -> int:
        return self._count
"""
BANK = """
from typing import Protocol
class Bank(Protocol):
    def charge(self, cents: int) -> None: ...
"""
# What stands above the function, its parameters, the right body, and the other body.
DIFFERENT = {
    "a result": ("", "n: int", "return n + 1", "return n + 2"),
    "an exception": (
        "",
        "n: int",
        "if n > 5:\n        raise ValueError(n)\n    return n",
        "if n > 5:\n        raise KeyError(n)\n    return n",
    ),
    "a result's private state": (TALLY, "n: int", "return Tally(n)", "return Tally(n + 1)"),
    "an argument's private state": (TALLY, "t: Tally, n: int", "t._count += n", "t._count -= n"),
    "an argument": ("", "xs: list[int]", "xs.sort()", "xs.reverse()"),
    "an argument beside a result": (
        "",
        "xs: list[int]",
        "return sorted(xs)",
        "xs.sort(); return xs",
    ),
    "output": ("", "n: int", "print(n)", "print(n + 1)"),
    "a collaborator": (BANK, "bank: Bank, n: int", "bank.charge(n)", "bank.charge(-n)"),
    "a late item": ("", "n: int", "yield from range(n + 40)", "yield from range(min(n + 40, 33))"),
}
ALIKE = {
    "a sum": ("", "n: int", "return n + 1", "return 1 + n"),
    "state": (TALLY, "t: Tally, n: int", "t._count += n", "t._count = n + t._count"),
    "a private attribute": (
        TALLY,
        "n: int",
        "return Tally(n)",
        "t = Tally(n); t._by = 1; return t",
    ),
}


def versions(pair):
    top, parameters, *bodies = pair
    return [f'{top}def f({parameters}):\n    """Raises if need be."""\n    {b}\n' for b in bodies]


def by_against(pair, capsys, **_):
    old, new = versions(pair)
    projects.commit({"m.py": old})
    Path("m.py").write_text(new)
    done = projects.check(capsys, "m.py::f", "--against", "HEAD", "--json")
    return done.results["m.py::f"]["findings"] != []


def by_reference(pair, **_):
    old, new = versions(pair)
    return check(new, "f", reference=old).verdict != "passed"


def by_the_model(pair, ollama, **_):
    Cast(ollama, reference=["    " + pair[2]])
    return bool(check(versions(pair)[1], "f", ollama=ollama).findings)


def by_improve(pair, ollama, **_):
    Cast(ollama, worker=["    " + pair[3]])
    target = saved(Path("m.py").absolute(), versions(pair)[0] + "def g(n): ...\n", "f")
    example = {"n": "f(1)", "xs": "f([1])", "t": "f(Tally(), 0)", "bank": "f(Fake(Bank), 0)"}
    workload = example[pair[1].partition(":")[0]]
    [step] = improve(ollama, target, Speed((workload,)), iterations=1).steps
    return step.fate == "differs"


def by_a_repairs_trial(pair, **_):
    old, new = versions(pair)
    subject, corpus = read_subject(Program(new, "f")), Corpus()
    with Sandbox() as sandbox:
        runner = Runner(sandbox, subject.program, Budget(AMPLE_SECONDS))
        Search(corpus, runner, 0).run(subject)
        return bool(separating_call(subject, Outline(old, "f"), corpus.scenarios, runner))


@pytest.mark.parametrize(
    "differs", [by_against, by_reference, by_the_model, by_improve, by_a_repairs_trial]
)
@pytest.mark.parametrize("name", [*DIFFERENT, *ALIKE])
def test_each_feature_tells_the_same_pairs_apart(
    name, differs, tmp_path, monkeypatch, ollama, capsys
):
    monkeypatch.chdir(tmp_path)
    assert differs((DIFFERENT | ALIKE)[name], ollama=ollama, capsys=capsys) == (name in DIFFERENT)


ACCOUNT = dedent("""
    class Account:
        def __init__(self):
            self._cents = 0
        def balance(self) -> int:
            return self._cents
        def deposit(self, cents: int) -> None:
            "Add the amount to the balance."
            self._cents += cents
""").lstrip()


@pytest.mark.parametrize("right", [ACCOUNT, ACCOUNT.replace("def deposit", "async def deposit")])
def test_a_deposit_that_subtracts_is_repaired_from_the_reference(right, tmp_path):
    wrong = right.replace("+=", "-=")
    result = check(wrong, "Account.deposit", reference=right)
    assert bugs(result)[0].call.endswith("account.balance())[-1]")
    assert result.fixed_source == right
    assert emitted_tests_pass(result, right, tmp_path)
    assert not emitted_tests_pass(result, wrong, tmp_path)


def test_a_deposit_that_subtracts_is_repaired_from_the_models_references(ollama):
    test = "account = Account()\naccount.deposit(250)\nassert account.balance() == 250"
    Roles(ollama, "-=", reference=["self._cents += cents"], pytest=[test], attack=[test])
    result = check(ACCOUNT.replace("+=", "-="), "Account.deposit", ollama=ollama)
    assert result.fixed_source == ACCOUNT


@pytest.mark.parametrize(
    ("old", "new", "shown"),
    [
        ("class Oops(ValueError)", "class Oops(Exception)", "which is a ValueError"),
        ("size: int):\n    n = size", "n: int):\n    n = n", "size=1"),
    ],
)
def test_what_callers_can_name_is_compared(old, new, shown, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    source = "class Oops(ValueError): ...\ndef need(size: int):\n    n = size\n"
    source += "    if n < 0:\n        raise Oops(n)\n    return n\n"
    projects.commit({"m.py": source})
    Path("m.py").write_text(source.replace(old, new))
    done = projects.check(capsys, "m.py::need", "--against", "HEAD")
    assert (done.code, shown in done.out) == (1, True)


def test_an_example_that_both_versions_break_is_named(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    projects.commit({"m.py": "def a(n: int):\n    return n + 1\n"})
    Path("m.py").write_text("def a(n: int):\n    return 1 + n\n")
    done = projects.check(capsys, "--against", "HEAD", "--strict", "--example", "a(1) == 7")
    assert (done.code, "expects 7 of a(1)" in " ".join(done.out.split())) == (1, True)
