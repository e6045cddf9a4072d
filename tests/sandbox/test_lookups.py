"""Asking about the machine raises no audit event, and is noticed all the same."""

import pytest

from tests.sandbox.programs import program, values

IMPORTS = "import argparse, atexit, glob, os, shutil\nfrom pathlib import Path\n"


def test_a_call_that_asks_about_the_machine_is_marked(sandbox):
    asking = [
        "os.getenv('A')",
        "'A' in os.environ",
        "os.environ.copy()",
        "Path.home()",
        "Path('/absent').exists()",
        "os.path.isdir('/absent')",
        "os.access('/absent', os.W_OK)",
        "glob.glob('/absent')",
        "list(Path('/absent').glob('*'))",
        "shutil.which('absent')",
    ]
    harmless = ["os.path.join('a', 'b')", "Path('a.b').suffix", "argparse.ArgumentParser().prog"]
    calls = [*asking, *harmless]
    outcomes = sandbox.run(program(IMPORTS + "def f(t): eval(t)"), [f"f({c!r})" for c in calls])
    assert [call for call, o in zip(calls, outcomes, strict=True) if o.outside_use] == asking


@pytest.mark.parametrize(
    ("line", "has_effects"),
    [
        ("Path('/absent').exists()", True),
        ("os.makedirs('output')", True),
        ("atexit.register(print)", True),
        ("DEBUG = os.environ.get('DEBUG')", False),
        ("HERE = Path(__file__).resolve().parent, Path.home()", False),
        ("import logging, mimetypes, uuid, zoneinfo", False),
    ],
)
def test_what_an_import_does_is_kept_apart_from_the_call(sandbox, line, has_effects):
    [outcome] = sandbox.run(program(f"{IMPORTS}{line}\ndef f(): return 1"), ["f()"])
    assert values([outcome]) == ["1"]
    assert (outcome.import_has_effects, outcome.outside_use) == (has_effects, "")
