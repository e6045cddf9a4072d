from math import inf

import pytest

from adversarial_validator.commands.review.proof import comparison
from adversarial_validator.commands.review.proof.comparison import compare
from adversarial_validator.commands.workflow import WorkflowRun
from adversarial_validator.loop.revisions import tree_version
from adversarial_validator.loop.revisions.changed_pair import Known
from adversarial_validator.models import SilentDialog, open_model_lists
from adversarial_validator.project.git.paired_functions import changed_functions
from adversarial_validator.records import VALIDATOR_ROLES
from adversarial_validator.records.reviewing import Proof, Specialty
from tests.review.comparing import edited, findings_in, ratings
from tests.workflows.cast import Cast, set_cut_offs, settings_for

SHARE = "def f(n: int):\n    if n == 0:\n        return 0\n    return 60 // n\n"
PORT = '''
def f(n: int):
    """Raises ValueError if it is too large."""
    if n >= 90:
        raise ValueError("large")
    return n
'''
REGION = "import os\ndef f():\n    return os.environ.get('REGION', 'eu')\n"
FEE = '''
def fee(kg: int) -> int:
    """Twice the weight, and a base charge of five."""
    return 2 * kg + 5
'''
BLANK = "import copy\nFORM = {'rows': []}\ndef f():\n    return copy.deepcopy(FORM)\n"
CHANGES = {
    "a lost guard": (SHARE, "    if n == 0:\n        return 0\n", "", "HIGH 8 now-crashes"),
    "a new refusal": (SHARE, "return 0", "raise ValueError('zero')", "MEDIUM 6 now-refuses"),
    "a required variable": (REGION, ".get('REGION', 'eu')", "['REGION']", "MEDIUM 6 now-crashes"),
    "a missing file": ("def f():\n    return ''\n", "''", "open('a.txt')", "MEDIUM 6 now-crashes"),
    "a missing library": (REGION, "import os", "import os, absent", "MEDIUM 6 import-fails"),
    "another type": ("def f():\n    return [1]\n", "[1]", "(1,)", "MEDIUM 6 value-changed"),
    "another exception": (PORT, "raise ValueError", "raise KeyError", "MEDIUM 6 value-changed"),
    "a moved boundary": (PORT, ">=", ">", "MEDIUM 6 exception-lost"),
    "a shared default": (
        "def f(a=None):\n    a = [] if a is None else a\n    a += [1]\n    return len(a)\n",
        "a=None",
        "a=[]",
        "HIGH 8 state-leaks",
    ),
    "a mutated argument": (
        "def f(xs: list[int]):\n    'Returns a new list.'\n    return sorted(xs)\n",
        "return sorted(xs)",
        "xs.sort(); return xs[:]",
        "MEDIUM 6 argument-mutated",
    ),
    "a shallow copy": (BLANK, "deepcopy", "copy", "MEDIUM 6 result-shared"),
    "a type that we guessed": (
        "def f(xs):\n    return sorted(xs)\n",
        "(xs)\n",
        "(xs, key=str.lower)\n",
        "LOW 4 value-changed",
    ),
    "chance": ("from random import random\ndef f():\n    return random()\n", "n r", "n 1 - r", ""),
}


@pytest.fixture(autouse=True)
def _without_timing(monkeypatch):
    monkeypatch.setattr(comparison, "growth_finding", lambda *_: None)


@pytest.mark.parametrize("name", CHANGES)
def test_each_kind_of_change_gets_its_rating(tmp_path, name):
    *edit, expected = CHANGES[name]
    assert ", ".join(ratings(findings_in(edited(tmp_path, *edit)))) == expected


def test_a_hang_is_shown_on_the_smallest_input_at_the_changed_line(tmp_path, monkeypatch):
    monkeypatch.setattr(tree_version, "HANG_SECONDS", 0.1)
    source = "def f(odd: bool):\n    n = 4 + odd\n    while n > 0:\n        n -= 2\n    return 1\n"
    [concern] = findings_in(edited(tmp_path, source, "n > 0", "n != 0"))
    assert (concern.rule, concern.call, concern.line) == ("now-hangs", "f(True)", 3)
    assert concern.blocks
    assert concern.proof is Proof.PREVIOUS_VERSION


def test_a_broken_import_is_told_once_and_without_our_folders(tmp_path):
    source = "from b import one\ndef f(): return one\ndef g(): return one\n"
    versions = edited(tmp_path, source, "import one", "import two as one", b="one = 1\n")
    [concern] = findings_in(versions)
    assert ratings([concern]) == ["HIGH 9 import-fails"]
    assert "'two'" in concern.problem
    assert str(tmp_path) not in repr(concern)


def test_unchanged_users_count_in_the_files_that_the_change_does_not_touch(tmp_path):
    app = """
        from m import seconds
        def hour():
            '''
            >>> hour()
            3600
            '''
            return 60 * seconds()
        def day():
            return 1440 * seconds()
    """
    source = "def seconds(): return 60\ndef twice(): return 2 * seconds()\n"
    found = findings_in(edited(tmp_path, source, "60", "6", app=app))
    assert dict(zip((c.function for c in found), ratings(found), strict=True)) == {
        "seconds": "MEDIUM 6 value-changed",
        "hour": "HIGH 9 breaks-docstring",
        "day": "MEDIUM 6 value-changed",
    }
    assert {(c.file, c.topic) for c in found[1:]} == {("app.py", Specialty.INTEGRATION)}


def test_a_user_whose_handler_misses_the_new_exception(tmp_path):
    app = "import m\ndef g():\n    try: return m.f()\n    except KeyError:\n        return 0\n"
    versions = edited(tmp_path, "def f(): raise KeyError", "KeyError", "ValueError", app=app)
    assert ratings(findings_in(versions)) == ["MEDIUM 6 value-changed", "MEDIUM 6 now-refuses"]


@pytest.mark.parametrize(
    ("new", "reference", "examples", "likely", "rating"),
    [
        ("- 5", "5 + kg + kg", (), -inf, "HIGH 7 value-contradicted"),
        ("+ 5 if kg < 9 else 0", "5 + kg + kg", (), -inf, "HIGH 7 value-contradicted"),
        ("- 5", "5 + kg + kg", (), inf, "MEDIUM 6 value-changed"),
        ("- 5", "kg + kg - 5", (), -inf, "MEDIUM 6 value-changed"),
        ("- 5", "kg", (), -inf, "MEDIUM 6 value-changed"),
        ("- 5", "5 + kg + kg", ("fee(3) == 1",), -inf, "LOW 7 value-changed"),
    ],
)
def test_a_changed_value_blocks_if_a_believed_reference_gives_the_old_one(
    tmp_path, ollama, monkeypatch, new, reference, examples, likely, rating
):
    set_cut_offs(monkeypatch, likely=likely, question=-inf)
    versions = edited(tmp_path, FEE, "+ 5", new)
    [touched], settings = changed_functions(versions), settings_for(ollama)
    Cast(ollama, reference=[f"return {reference}"])
    with open_model_lists(settings, VALIDATOR_ROLES, SilentDialog()) as model_lists:
        run = WorkflowRun(settings, model_lists, [])
        found = compare(run, versions, touched, Known(examples), asks_model=True)
    assert ratings(found.findings) == [rating]
