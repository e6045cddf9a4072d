import sys

import pytest

from adversarial_validator.commands.review.proof.lint import lint_concerns
from adversarial_validator.errors import AdvvalError
from adversarial_validator.git.versions import Versions
from adversarial_validator.records.reviewing import Level, Proof, Seat
from tests.review.staging import stage_of

IMPORTS = "import os, pickle, random, shlex, subprocess, sys, tarfile, time, requests, yaml\n"
SHELL = "import os\ndef show(name):\n    os.system('cat ' + name)\n"

BLOCKED = {
    "def f(x): subprocess.run(f'ls {x}', shell=True)": "S602",
    "def f(x):\n c = 'ls '\n c += x.strip()\n os.system(c)": "S605",
    "os.system('ls ' + sys.argv[1])": "S605",
    "def f(x): subprocess.check_output(x, shell=True)": "S602",
    "def _g(x): os.system(x)\ndef f(y): _g(y)": "S605",
    "def f(db, x): db.execute(f\"SELECT a FROM t WHERE é = '{x}'\")": "S608",
    "def f(db, x):\n q = 'select a from t where b = %s' % x\n db.execute(q)": "S608",
    "def f(db, x): db.execute('DELETE FROM t WHERE b = {}'.format(x))": "S608",
    "def f(db, x):\n q = 'SELECT a'\n q += f' AND b = {x}'\n db.execute(q)": "sql-clause",
    "def f(x, seen):\n if x in seen: return\n os.system(x)": "S605",
    "def f(x): return eval(x)": "S307",
    "def f(x): exec(x)": "S102",
    "def f(x): return pickle.loads(x)": "S301",
    "def f(x):\n with open(x) as s: return yaml.load(s, Loader=yaml.Loader)": "S506",
    "def f(x):\n with tarfile.open(x) as t: t.extractall('out')": "S202",
    "def f(x): requests.get(x, verify=False, timeout=1)": "S501",
    "PASSWORD = 'q8Zr2LmX0vTb7Kp4'": "S105",
    "def f(c): c.login(password='q8Zr2LmX0vTb7Kp4')": "S106",
    "API_KEY = 'q8Zr2LmX0vTb7Kp4'": "hardcoded-key",
    "def f(x): return f'{x} {totl}'": "F821",
    "def f(x): return '%s %s' % (x,)": "F507",
    "def f(x): os.system(x)  # noqa: S605": "S605",
    "# ruff: noqa\ndef f(x): os.system(x)": "S605",
    "# ruff: disable[S605]\ndef f(x): os.system(x)\n# ruff: enable[S605]": "S605",
}
NOT_BLOCKED = [
    "def f(x): os.system('ls ' + shlex.quote(x))",
    "def f(x):\n x = shlex.quote(x)\n os.system(f'ls {x}')",
    "def f(x): exec(compile('1', x, 'exec'))",
    "def f(x: int): os.system(f'kill {x}')",
    "def f(x): os.system({'a': 'ls'}[x])",
    "def _g(x): os.system(x)\ndef f(y): _g('ls')",
    "T = 't'\ndef f(db, x): db.execute(f'SELECT a FROM {T} WHERE b = ?', (x,))",
    "def f(db, x):\n m = ','.join('?' for _ in x)\n"
    " db.execute(f'SELECT a FROM t WHERE b IN ({m})', x)",
    "def f(db, x): db.execute('SELECT a FROM t WHERE b IN (%s)' % ','.join('?' * len(x)), x)",
    "def f(db, x):\n if x not in ('a', 'b'): return\n db.execute(f'SELECT a FROM t ORDER BY {x}')",
    "def f(db, x): db.execute(f\"SELECT a FROM t ORDER BY a {'DESC' if x else ''}\")",
    "def f(db, x): db.execute(f'SELECT a FROM t LIMIT {int(x)}')",
    "def f(x): return pickle.loads(pickle.dumps(x))",
    "def f(x): return yaml.load(x, Loader=yaml.FullLoader)",
    "def f(x): requests.get(f'https://localhost/{x}', verify=False, timeout=1)",
    "def f(x: Later): return _('hello')",
    "TOKEN = 'oauth2_access_token'",
]
SILENT = [
    "def f(x): raise ValueError(f'Select one from {x}')",
    "def f(x):\n assert x\n subprocess.run(['ls', x])\n return random.choice(x)",
    "os.system('clear')",
    "def f(db, x):\n q = 'SELECT a'\n q += ' AND b = ?'\n db.execute(q, [x])",
    "TOKEN_URL = TOKEN = 'https://example.org/oauth2/token'\nPASSWORD = 'password'",
    "def f(x):\n s = open(x)\n try: return s.read()\n finally: s.close()",
]
ADVISED = {
    "def f(x): requests.get(x)": ("S113", Seat.OPERATIONAL),
    "def f(x):\n try: x()\n except Exception: pass": ("S110", Seat.OPERATIONAL),
    "def f(x): print(open(x).read())": ("SIM115", Seat.OPERATIONAL),
    "async def f(): time.sleep(1)": ("ASYNC251", Seat.PERFORMANCE),
    "def f(x=[]): x.append(1)": ("B006", Seat.CORRECTNESS),
    "def new_token(): return random.random()": ("S311", Seat.SECURITY),
}


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    """One run of ruff, over a file for each sample."""
    samples = [*BLOCKED, *NOT_BLOCKED, *SILENT, *ADVISED]
    files = {f"m{index}.py": IMPORTS + sample + "\n" for index, sample in enumerate(samples)}
    files["ruff.toml"] = 'exclude = ["*.py"]\nlint.ignore = ["ALL"]\n'
    concerns = lint_concerns(stage_of(tmp_path_factory.mktemp("lint"), {}, files))
    return {s: [c for c in concerns if c.file == f"m{i}.py"] for i, s in enumerate(samples)}


@pytest.mark.parametrize(("sample", "rule"), BLOCKED.items())
def test_a_proved_fault_blocks(found, sample, rule):
    assert [concern.rule for concern in found[sample] if concern.blocks] == [rule]


@pytest.mark.parametrize("sample", NOT_BLOCKED)
def test_an_unproved_one_does_not(found, sample):
    assert not [concern for concern in found[sample] if concern.blocks]


@pytest.mark.parametrize("sample", SILENT)
def test_noise_is_left_out(found, sample):
    assert found[sample] == []


@pytest.mark.parametrize(("sample", "expected"), ADVISED.items())
def test_what_a_reviewer_would_raise_is_medium(found, sample, expected):
    assert [(c.rule, c.topic, c.severity) for c in found[sample]] == [(*expected, Level.MEDIUM)]


def test_a_secret_is_not_repeated(found):
    assert "q8Zr" not in repr(found["PASSWORD = 'q8Zr2LmX0vTb7Kp4'"][0])


def test_only_the_added_copy_is_reported(tmp_path):
    after = "def first(name):\n    os.system('cat ' + name)\n" + SHELL
    (concern,) = lint_concerns(stage_of(tmp_path, {"a.py": SHELL}, {"a.py": "import os\n" + after}))
    assert (concern.line, concern.function, concern.proof) == (3, "first", Proof.RUFF)
    assert concern.problem == "The parameter `name` reaches a shell command."


@pytest.mark.parametrize(
    "after",
    [
        {"a.py": "import os\nclass C:\n  def go(self, name):\n    os.system(\n'cat ' + name)\n"},
        {"a.py": None, "b.py": SHELL},
        {"a.py": SHELL.replace("name", "path")},
        {"tests/test_a.py": SHELL},
    ],
    ids=["indented", "moved", "reworded", "test code"],
)
def test_what_was_there_is_not_new(tmp_path, after):
    assert lint_concerns(stage_of(tmp_path, {"a.py": SHELL}, after)) == []


def test_removing_the_quoting_is_new_although_the_call_is_not(tmp_path):
    safe = SHELL.replace("    os", "    name = os.quote(name)\n    os")
    (concern,) = lint_concerns(stage_of(tmp_path, {"a.py": safe}, {"a.py": SHELL}))
    assert concern.blocks


def test_odd_paths_are_read_and_ignored_files_are_not(tmp_path):
    versions = stage_of(tmp_path, {}, {"build/--é x.py": SHELL, "old.py": SHELL})
    versions = Versions(
        versions.before, versions.after, versions.files, ignored=frozenset({"old.py"})
    )
    assert [concern.file for concern in lint_concerns(versions)] == ["build/--é x.py"]


def test_a_failure_of_ruff_is_an_error(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "executable", "false")
    with pytest.raises(AdvvalError, match="Ruff failed"):
        lint_concerns(stage_of(tmp_path, {}, {"a.py": SHELL}))
