import sys

import pytest

from adversarial_validator.commands.review.proof.static.lint import lint_findings
from adversarial_validator.errors import AdvvalError
from adversarial_validator.records.reviewing import Level, Proof, Specialty
from tests.review.staging import stage_of

IMPORTS = "import os, pickle, random, subprocess, time, requests\n"
SHELL = "import os\ndef show(name):\n    os.system('cat ' + name)\n"

BLOCKED = {
    "def f(x): return f'{x} {totl}'": "F821",
    "def f(x): return '%s %s' % (x,)": "F507",
    "def f(x): return totl  # noqa: F821": "F821",
    "# ruff: noqa\ndef f(x): return totl": "F821",
    "# ruff: disable[F821]\ndef f(x): return totl\n# ruff: enable[F821]": "F821",
}
SHOWN = {
    "def f(x): subprocess.run(f'ls {x}', shell=True)": ("S602", Specialty.SECURITY),
    "def f(db, x): db.execute(f'SELECT a FROM t WHERE b = {x}')": ("S608", Specialty.SECURITY),
    "def f(x): return pickle.loads(x)": ("S301", Specialty.SECURITY),
    "PASSWORD = 'q8Zr2LmX0vTb7Kp4'": ("S105", Specialty.SECURITY),
    "def f(x): requests.get(x)": ("S113", Specialty.OPERATIONAL),
    "def f(x):\n try: x()\n except Exception: pass": ("S110", Specialty.OPERATIONAL),
    "async def f(): time.sleep(1)": ("ASYNC251", Specialty.PERFORMANCE),
    "def f(x=[]): x.append(1)": ("B006", Specialty.CORRECTNESS),
    "def f(x: Later): return x": ("F821", Specialty.CORRECTNESS),
    "try: unicode\nexcept KeyError: x = 1": ("F821", Specialty.CORRECTNESS),
}
HINTED = ["os.system('clear')", "def f(x): return random.choice(x)"]


def findings_in(*stage):
    return list(lint_findings(stage_of(*stage)))


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    """One run of ruff, over a file for each sample."""
    samples = [*BLOCKED, *SHOWN, *HINTED]
    files = {f"m{index}.py": IMPORTS + sample + "\n" for index, sample in enumerate(samples)}
    files["ruff.toml"] = 'exclude = ["*.py"]\nlint.ignore = ["ALL"]\n'
    findings = findings_in(tmp_path_factory.mktemp("lint"), {}, files)
    return {s: [c for c in findings if c.file == f"m{i}.py"] for i, s in enumerate(samples)}


@pytest.mark.parametrize(("sample", "rule"), BLOCKED.items())
def test_code_that_must_fail_blocks(found, sample, rule):
    assert [concern.rule for concern in found[sample] if concern.blocks] == [rule]


@pytest.mark.parametrize(("sample", "expected"), SHOWN.items())
def test_code_that_may_be_wrong_is_shown(found, sample, expected):
    [concern] = found[sample]
    assert (concern.rule, concern.topic, concern.blocks) == (*expected, False)
    assert concern.showing != "appendix"


@pytest.mark.parametrize("sample", HINTED)
def test_code_that_is_seldom_wrong_goes_to_the_appendix(found, sample):
    assert [(each.severity, each.showing) for each in found[sample]] == [(Level.LOW, "appendix")]


def test_a_secret_is_not_repeated(found):
    assert "q8Zr" not in repr(found["PASSWORD = 'q8Zr2LmX0vTb7Kp4'"][0])


def test_only_the_added_copy_is_reported(tmp_path):
    after = "import os\ndef first(name):\n    os.system('cat ' + name)\n" + SHELL
    (concern,) = findings_in(tmp_path, {"a.py": SHELL}, {"a.py": after})
    assert (concern.line, concern.function, concern.proof) == (3, "first", Proof.RUFF)


@pytest.mark.parametrize(
    "after",
    [
        {"a.py": "import os\nclass C:\n  def go(self, name):\n    os.system('cat ' + name)\n"},
        {"a.py": None, "b.py": SHELL},
        {"a.py": SHELL.replace("name", "path")},
        {"tests/test_a.py": SHELL},
    ],
    ids=["indented", "moved", "reworded", "test code"],
)
def test_what_was_there_is_not_new(tmp_path, after):
    assert findings_in(tmp_path, {"a.py": SHELL}, after) == []


def test_odd_paths_are_read(tmp_path):
    names = ["--é x.py", "@a.py", "build/b.py"]
    assert [each.file for each in findings_in(tmp_path, {}, dict.fromkeys(names, SHELL))] == names


def test_a_failure_of_ruff_is_an_error(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "executable", "/bin/false")
    with pytest.raises(AdvvalError, match="ruff failed"):
        findings_in(tmp_path, {}, {"a.py": SHELL})
