import pytest

from adversarial_validator.project.testing import recording
from tests.real_code.test_recording import lay_out, record

NAMES = (
    *("looped", "with_fixture", "in_table", "long_loop", "kept", "in_subtest", "denied"),
    *("bounded", "fed", "patched", "in_order", "untraced", "deselected", "ignored", "unlisted"),
)
CODE = "".join(f"def {name}(n):\n    return n * n\n" for name in NAMES) + (
    "import functools, os\n"
    "def feeder(n):\n    return n + 1\n"
    "def mode():\n    return os.getenv('SHOP_MODE', 'dev')\n"
    "def flag():\n    return os.getenv('SHOP_UNSET', 'off')\n"
    "def logged(f):\n    return functools.wraps(f)(lambda n: f(n))\n"
    "@functools.cache\ndef cached(n):\n    return n * n\n"
    "@logged\ndef wrapped(n):\n    return n * n\n"
)
TESTS = """
import sys, unittest, pytest, m
from m import *
done = []

@pytest.fixture
def three(): return 3

def test_looped():
    for n, want in [(1, 1), (3, 3)]:
        assert looped(n) == want
def test_with_fixture(three): assert with_fixture(three) == three
@pytest.mark.parametrize(("n", "want"), [*((n, n * n) for n in range(340)), (400, 7)])
def test_in_table(n, want): assert in_table(n) == want
def test_long_loop():
    for n in range(100):
        assert long_loop(n) == (n * n if n < 71 else 5000)
def test_kept(three):
    want = 6
    result = kept(three)
    assert (
        result == want
    ), "twice"
def test_denied(three): assert not denied(three)
def test_wrapped(three): assert wrapped(three) == 6
class Cases(unittest.TestCase):
    def test_in_subtest(self):
        for n in (1, 2, 0):
            with self.subTest(n):
                self.assertEqual(in_subtest(n), n)

def test_bounded(): assert bounded(3) < 5
def test_fed(): assert fed(feeder(2)) == 4
def test_patched(monkeypatch):
    monkeypatch.setattr(m, "RATE", 2, raising=False)
    assert patched(3) == 6
def test_cached():
    for n, want in [(2, 4), (3, 9), (2, 5)]:
        result = cached(n)
        assert result == want
def test_flag(): assert flag() == "on"

def test_first(): done.append(3)
def test_in_order():
    want = 9 if done else 0
    assert in_order(3) == want
def test_untraced():
    want = 0 if sys.gettrace() else 9
    assert untraced(3) == want
def test_mode(): assert mode() == "prod"
@pytest.mark.broken
def test_deselected(): assert deselected(3) == 0
"""


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    root = tmp_path_factory.mktemp("failing")
    files = {
        "pytest.ini": "[pytest]\naddopts = -m 'not broken' --ignore old\nmarkers = broken",
        "conftest.py": "collect_ignore = ['test_unlisted.py']",
        "old/test_ignored.py": "import m\ndef test_it(): assert m.ignored(3) == 0",
        "test_unlisted.py": "import m\ndef test_it(): assert m.unlisted(3) == 0",
    }
    lay_out(root, {"m.py": CODE, "test_m.py": TESTS, **files})
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SHOP_MODE", "prod")
        return record(root / "m.py", cache=False)


def stated(found, name):
    """The expected values that the code was not seen to give."""
    examples = found[name].calls.get(name, ())
    return [f"{e.call} == {e.expected}" for e in examples if not e.is_recorded]


@pytest.mark.parametrize(
    ("name", "example"),
    [
        ("looped", "looped(3) == 3"),
        ("with_fixture", "with_fixture(3) == 3"),
        ("in_table", "in_table(400) == 7"),
        ("long_loop", "long_loop(71) == 5000"),
        ("kept", "kept(3) == 6"),
        ("denied", "bool(denied(3)) == False"),
        ("wrapped", "wrapped(3) == 6"),
        ("in_subtest", "in_subtest(2) == 2"),
    ],
)
def test_a_failed_assertion_on_a_result_becomes_an_example(found, name, example):
    [test] = found[name].failing[name]

    assert stated(found, name) == [example]
    assert test.endswith(f"::test_{name}")


@pytest.mark.parametrize("name", ["bounded", "fed", "patched", "cached", "flag"])
def test_a_failure_that_gives_no_sure_value_is_only_named(found, name):
    assert stated(found, name) == []
    assert found[name].failing[name] == [f"test_m.py::test_{name}"]


@pytest.mark.parametrize(
    "name", ["in_order", "untraced", "mode", "deselected", "ignored", "unlisted"]
)
def test_a_test_that_pytest_does_not_fail_is_not_held_against_the_code(found, name):
    assert stated(found, name) == []
    assert name not in found[name].failing


def test_a_failure_that_proves_nothing_is_still_named(found):
    assert "test_m.py::test_in_order and 2 more" in found["in_order"].notes[0]


def test_failing_tests_are_stored_until_their_data_changes(tmp_path, monkeypatch):
    test = """
        import pathlib, m
        def test_f(): assert m.f(1) == int(pathlib.Path(__file__).with_name("n.txt").read_text())
    """
    files = {"tests/__init__.py": "", "tests/test_m.py": test, "tests/n.txt": "2"}
    lay_out(tmp_path, {"src/m.py": "def f(n): return n", **files})
    first = record(tmp_path / "src")
    with monkeypatch.context() as patch:
        patch.delattr(recording, "sandbox_for")
        assert record(tmp_path / "src") == first
    (tmp_path / "tests/n.txt").write_text("1")

    assert first["f"].failing == {"f": ["tests/test_m.py::test_f"]}
    assert record(tmp_path / "src")["f"].failing == {}
