"""What `check` makes of a project's tests that fail, or that cannot run."""

import venv
from textwrap import indent

import pytest

from adversarial_validator.loop.orchestrator import Brief, run_validation
from adversarial_validator.settings import Settings
from adversarial_validator.source.targets import find_targets
from tests.check.projects import check, lay_out
from tests.real_code import test_recording

CODE = """
class Refused(Exception): ...
class Box:
    def __init__(self, n): self.n = n
    def size(self): return self.n
SEEN = []
def remember(n): return n
def forget(): SEEN.clear()
def g(n): return n
def spoil(xs): return xs.pop()
"""
HEAD = "import pytest, unittest\nfrom unittest.mock import patch\nfrom shop.maths import *\n"
HEAD += "from shop.maths import Refused as No\ncase = unittest.TestCase()\n"
SAME = "return n"
# The body of `f`, the body of its test, and the call and the expected value of the finding.
BUGS = [
    (SAME, "assert f(2) == 4, 'why'", "f(2)", "4"),
    (SAME, "assert [4] == f(n=-2)", "f(-2)", "[4]"),
    (SAME, "assert f('') is None", "f('')", "None"),
    (SAME, "assert not f(2)", "bool(f(2))", "False"),
    (SAME, "assert f(2) == float('inf')", "f(2)", "float('inf')"),
    (SAME, "assert f(2) == set()", "f(2)", "set()"),
    (SAME, "assert len(f('ab')) == 1", "len(f('ab'))", "1"),
    ("yield n", "assert list(f(2)) == [1]", "list(f(2))", "[1]"),
    (SAME, "xs = [1]\nresult = f(xs)\nassert result == 4", "f([1])", "4"),
    (SAME, "assert g([1]) == [1]\nassert f(2) == 4", "f(2)", "4"),
    (SAME, "n = 1\nresult = g(n)\nassert result == 1\nassert f(n) == 4", "f(1)", "4"),
    (SAME, "assert f(1) == pytest.approx(-0.5, abs=0.01)", "abs(f(1) + 0.5) <= 0.01", "True"),
    (SAME, "assert f(2) == pytest.approx(1)", "abs(f(2) - 1) <= 1e-06", "True"),
    (SAME, "with pytest.raises(IOError, match='x'):\n    f(-1)", "f(-1)", "raises OSError"),
    (SAME, "with pytest.raises(No):\n    f(-1)", "f(-1)", "raises Refused"),
    (SAME, "with pytest.raises(TypeError):\n    f('a')", "f('a')", "raises TypeError"),
    ("raise KeyError", "with pytest.raises(No):\n    f(-1)", "f(-1)", "raises Refused"),
    ("yield n", "with pytest.raises(No):\n    list(f(1))", "list(f(1))", "raises Refused"),
    ("raise Refused", "result = f(2)\nassert result == 4", "f(2)", "4"),
    ("return sum(range(5_000_000))", "assert f(2) == 4", "f(2)", "4"),
    (SAME, "assert g(7) == 8\nassert f(2) == 4", "f(2)", "4"),
    (SAME, "from shop import f as h\nassert h(2) == 4", "f(2)", "4"),
    (SAME, "import shop.maths\nassert shop.maths.f(2) == 4", "f(2)", "4"),
    (SAME, "case.assertEqual(f(5), 10)", "f(5)", "10"),
    (SAME, "case.assertIsNone(f(5))", "f(5)", "None"),
    (SAME, "case.assertRaises(ValueError, f, -1)", "f(-1)", "raises ValueError"),
    (SAME, "case.assertAlmostEqual(f(0.5), 1.0, places=1)", "abs(f(0.5) - 1.0) <= 0.05", "True"),
]
DOUBTS = [
    (SAME, "if not case:\n    assert f(2) == 4"),
    (SAME, "try:\n    assert f(2) == 4\nexcept AssertionError:\n    pass"),
    (SAME, "forget()\nassert f(2) == 4"),
    (SAME, "assert f(2) == 2\npytest.skip()"),
    (SAME, "pytest.xfail()\nassert f(2) == 4"),
    (SAME, "want = g(4)\nassert f(2) == want"),
    (SAME, "xs = [1, 2]\nassert spoil(xs) == 2\nassert f(xs) == [1, 2]"),
    ("return len(SEEN)", "assert remember(1) == 1\nassert f(2) == 1"),
    (SAME, "case.xs = [1, 2]\nassert spoil(case.xs) == 2\nassert f(case.xs) == [1, 2]"),
    (SAME, "n = g(5)\nassert n == 6\nassert f(n) == 6"),
    (SAME, "assert g(8) == 9\nn = g(6)\nassert n == 7\nassert f(n) == 7"),
    (SAME, "with patch('shop.maths.g'):\n    assert f(2) == 4"),
    (SAME, "with pytest.raises(UserWarning):\n    f(2)"),
    (SAME, "with pytest.raises((KeyError, No)):\n    f(2)"),
    (SAME, "with pytest.raises(KeyError):\n    f(2)\n    {}.get(1)"),
    ("raise Refused('a')", "with pytest.raises(No, match='b'):\n    f(2)"),
    (SAME, "assert f(2) != 2"),
    (SAME, "assert f(2) == 2\nassert f(2) == 5"),
    (SAME, "assert f(2) == 2\nassert g(2) == 5"),
    (SAME, "from other import f\nassert f(2) == 4"),
]
UNRUN = """
@pytest.mark.broken
def test_deselected(): assert g(1) == 2
@pytest.mark.xfail
def test_known(): assert g(2) == 3
def helper(): assert g(3) == 4
def test_box(): assert Box(2).size() is None
"""


def numbered(text, number):
    for form in ("f(", " f,", " f as", "import f\n"):
        text = text.replace(form, form.replace("f", f"f{number}"))
    return text.replace(" h", f" h{number}")


@pytest.fixture(scope="module")
def confirmed(tmp_path_factory):
    """Give the confirmed bugs of a function. The tests are run once for all of them."""
    root, code, tests = tmp_path_factory.mktemp("assertions"), CODE, HEAD + UNRUN
    for number, (body, test, *_) in enumerate([*BUGS, *DOUBTS]):
        code += f"def f{number}(n):\n    {body}\n"
        tests += f"def test_{number}():\n{indent(numbered(test, number), '    ')}\n"
    files = {
        "pytest.ini": "[pytest]\naddopts = -m 'not broken'\nmarkers = broken",
        "src/shop/__init__.py": "from .maths import *",
        "src/shop/maths.py": code,
        "tests/other.py": "def __getattr__(name): return abs",
        "tests/test_maths.py": tests,
    }
    test_recording.lay_out(root, files)
    recordings = test_recording.record(root / "src", cache=False)

    def bugs_in(name):
        [target] = find_targets(f"{root}/src/shop/maths.py::{name}")
        brief = Brief().with_recording(recordings[name])
        result = run_validation(target, Settings(use_model=False, max_rounds=1), brief=brief)
        return [finding for finding in result.findings if finding.grade == "confirmed"]

    return bugs_in


@pytest.mark.parametrize("number", range(len(BUGS)), ids=[row[1] for row in BUGS])
def test_a_failed_assertion_is_a_confirmed_bug_that_names_its_test(confirmed, number):
    [bug, *_] = confirmed(f"f{number}")

    assert (bug.call.replace(f"f{number}(", "f("), bug.expected) == BUGS[number][2:]
    assert "tests/test_maths.py:" in bug.basis


def test_so_is_one_on_a_method(confirmed):
    assert [(bug.call, bug.expected) for bug in confirmed("Box.size")] == [
        ("Box(n=2).size()", "None")
    ]


@pytest.mark.parametrize("number", range(len(DOUBTS)), ids=[row[1] for row in DOUBTS])
def test_a_doubt_convicts_nothing(confirmed, number):
    assert confirmed(f"f{len(BUGS) + number}") == []


def test_an_assertion_that_pytest_does_not_fail_convicts_nothing(capsys):
    lay_out({"pytest.ini": "[pytest]\naddopts = -m 'not broken'\nmarkers = broken"})
    lay_out({"m.py": "def g(n: int):\n    return n\n"})
    lay_out({"test_m.py": "import pytest\nfrom m import g" + UNRUN.partition("def test_box")[0]})

    assert check(capsys, "m.py").code == 0


def test_the_assertions_after_a_failure_single_out_the_repair(capsys):
    lines = [f"    assert fee({n}) == {3 * n}\n" for n in (1, 5, 10, 0)]
    lay_out({"m.py": "def fee(n: int):\n    return n + 3\n"})
    lay_out({"test_m.py": "".join(["from m import fee\ndef test_fee():\n", *lines])})

    assert "n * 3" in check(capsys, "m.py", "--json").results["m.py::fee"]["fixed_source"]


FLIP = (
    'def flip(on: bool):\n    """flip(True) == False, flip(False) == True"""\n    return not on\n'
)


@pytest.mark.parametrize(
    ("line", "verdict", "cause"),
    [
        ("import absent", "inconclusive", "No module named 'absent'"),
        ("from m import gone", "inconclusive", "cannot import name 'gone'"),
        ("def f(:", "inconclusive", "cannot parse test_m.py"),
        ("1 / 0", "inconclusive", "ZeroDivisionError"),
        ("import os; os.environ['SHOP_KEY']", "passed", None),
        ("import pytest; pytest.importorskip('absent')", "passed", None),
    ],
)
def test_a_file_of_tests_that_cannot_run_is_named(capsys, line, verdict, cause):
    lay_out({"m.py": FLIP, "test_m.py": f"import m\n{line}\ndef test(): assert m.flip(True)"})
    lay_out({"test_a.py": "import m, pytest\npytest.importorskip('absent')"})
    lay_out({"test_b.py": "import m\ndef test(): assert m.flip(False)", "test_c.py": "import m"})
    result = check(capsys, "m.py", "--json").results["m.py::flip"]
    notes = [note for note in result["notes"] if "test_m.py, which could not run" in note]

    assert result["verdict"] == verdict
    assert [cause in note for note in notes] == [True] * bool(cause)


def test_a_plain_test_function_counts_without_pytest(capsys):
    venv.create(".venv", symlinks=True)
    lay_out({"pyproject.toml": "", "m.py": "def double(n: int):\n    return n + 2\n"})
    lay_out({"tests/test_m.py": "import m\ndef test_it():\n    assert m.double(5) == 10\n"})
    finding = check(capsys, "m.py", "--json").results["m.py::double"]["findings"][0]

    assert (finding["grade"], finding["call"]) == ("confirmed", "double(5)")
    assert "tests/test_m.py:3" in finding["basis"]
