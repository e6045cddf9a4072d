import json
import os
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from adversarial_validator.commands.check.fingerprints import Fingerprints
from adversarial_validator.commands.check.store import ResultStore
from adversarial_validator.commands.check.work import Job
from adversarial_validator.models.locations import cache_root
from adversarial_validator.records import Result, StopReason, Verdict
from adversarial_validator.settings import Settings
from adversarial_validator.source.project import Project
from adversarial_validator.source.targets import find_targets
from tests.check.projects import check, lay_out
from tests.cli.running import BUGGY

FILES = {
    "pkg/__init__.py": "",
    "pkg/m.py": """
        from . import near
        LIMIT = 1
        def helper(n): return "helper"
        def at_import(): return "at import"
        TABLE = at_import()
        def called_back(): return "called back"
        @register
        def handler(): return "handler"
        def f(n):
            return helper(n) + near.go(LIMIT), open("rates.csv")
        def neighbour(n: int): return "neighbour"
        class Other:
            def method(self): return "method"
        if __name__ == "__main__":
            neighbour("main")
    """,
    "pkg/near.py": """
        def go(n):
            from pkg import far, m
            return m.called_back()
    """,
    "pkg/far.py": "FAR = 1",
    "pkg/apart.py": "APART = 1",
    "pkg/rates.csv": "1,2",
}
PASSED = Result("pkg/m.py::f", Verdict.PASSED, "It held.", StopReason.PASSED, first_line=9)


def store(**settings):
    library = Project(settings.get("python"))
    return ResultStore(library, Fingerprints(library, Settings(**settings)))


def job(**fields):
    return Job(find_targets("pkg/m.py::f")[0], **fields)


def keep(result=PASSED, digests=(), fields=None, **settings):
    lay_out(FILES)
    kept, own = store(**settings), job(**fields or {})
    assert kept.find(own, digests) is None
    kept.keep(own, result, digests)


def edit(name, old, new):
    text = Path(name).read_text()
    assert old in text
    Path(name).write_text(text.replace(old, new))


@pytest.mark.parametrize(
    ("name", "old", "is_reused"),
    [
        ("m.py", '"neighbour"', True),
        ("m.py", '"method"', True),
        ("m.py", '"main"', True),
        ("apart.py", "1", True),
        ("m.py", "helper(n) + near.go(LIMIT)", False),
        ("m.py", '"helper"', False),
        ("m.py", "1", False),
        ("m.py", '"at import"', False),
        ("m.py", '"handler"', False),
        ("m.py", '"called back"', False),
        ("far.py", "1", False),
        ("rates.csv", "1", False),
        ("__init__.py", "", False),
    ],
)
def test_only_an_edit_to_what_it_depends_on_has_a_function_checked_again(name, old, is_reused):
    keep()
    edit(f"pkg/{name}", old, "7")

    assert bool(store().find(job())) is is_reused


def test_a_function_that_looks_names_up_depends_on_its_whole_file():
    lay_out({"pkg/m.py": "def f(name): return globals()[name]()\ndef other(): return 1\n"})
    before = Fingerprints(Project(), Settings()).of(job())
    edit("pkg/m.py", "1", "2")

    assert Fingerprints(Project(), Settings()).of(job()) != before


def test_settings_evidence_and_the_model_are_part_of_the_key():
    keep(digests=("a",))

    assert store(host="elsewhere.invalid").find(job(), ("a",)).reused
    assert not store().find(job(), ("b",))
    assert not store().find(job())
    assert not store(seed=1).find(job(), ("a",))
    reference = find_targets("pkg/m.py::helper")[0]
    for evidence in ({"spec": "Adds."}, {"examples": ("f(1) == 2",)}, {"reference": reference}):
        assert not store().find(job(**evidence), ("a",))


def test_an_example_that_only_moved_changes_nothing():
    keep(fields={"examples": ("f(1) == 2  # test_m.py:3",)})

    assert store().find(job(examples=("f(1) == 2  # test_m.py:9",)))


def test_installing_a_package_has_it_checked_again():
    lay_out({"env/pyvenv.cfg": "include-system-site-packages = false", "env/bin/activate": ""})
    Path("env/bin/python").symlink_to(sys.executable)
    keep(python="env")
    assert store(python="env").find(job())
    lay_out({"env/lib/python3.11/site-packages/units-1.0.dist-info/RECORD": ""})

    assert not store(python="env").find(job())


def test_an_unfinished_result_is_not_kept():
    keep(replace(PASSED, cut_short=True))

    assert not store().find(job())


def test_a_result_is_not_kept_if_an_import_was_edited_meanwhile():
    lay_out(FILES)
    kept = store()
    kept.find(job())
    os.utime("pkg/far.py", (0, 0))
    kept.keep(job(), PASSED)

    assert not store().find(job())


@pytest.mark.parametrize(
    "damage",
    [
        lambda entry: json.dumps(entry)[:-9],
        lambda entry: json.dumps({**entry, "format": 2}),
        lambda entry: json.dumps({**entry, "result": {"verdict": 3}}),
        lambda entry: json.dumps([entry["key"]]),
    ],
)
def test_a_damaged_or_foreign_entry_is_ignored(damage):
    keep()
    [path] = cache_root().glob("results/*/*.json")
    path.write_text(damage(json.loads(path.read_bytes())))

    assert not store().find(job())


def test_a_reused_result_is_what_a_fresh_run_would_give(capsys):
    def run(*flags):
        results = check(capsys, "m.py", "--json", *flags).results.values()
        # Which tests are kept depends on how fast each call ran.
        ignored = {"seconds": 0, "suite": None}
        return [r.pop("reused") for r in results], [r | ignored for r in results]

    moves = "def share(a: int):\n    if a != a:\n        return 0\n    return 6 // a\n"
    lay_out({"m.py": BUGGY + moves})
    first = run()[1]
    assert run() == ([True, True], first)
    edit("m.py", "    return 2", "    # Longer now.\n\n    return 2")
    reused, results = run()

    assert reused == [False, True]
    assert results[1]["missed_branches"]
    assert run("--no-cache") == ([False, False], results)


def test_pytests_doctest_flags_are_part_of_the_fingerprint():
    lay_out(FILES)

    def fingerprint():
        return Fingerprints(Project(None), Settings()).of(job(spec=">>> f(1)\n0.3"))

    before = fingerprint()
    Path("pytest.ini").write_text("[pytest]\ndoctest_optionflags = NUMBER\n")
    assert fingerprint() != before
