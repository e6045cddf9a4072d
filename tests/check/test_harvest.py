from textwrap import dedent, indent

import pytest

from adversarial_validator.reports.pytest_file import MARK
from adversarial_validator.source.project import Project
from adversarial_validator.source.targets import find_targets
from adversarial_validator.spec.examples import parse_given_example
from adversarial_validator.spec.harvest import MOST_EXAMPLES, examples_from_tests
from tests.check.projects import check, lay_out

CODE = """
class Refused(Exception): ...
class Box:
    def size(self): ...
def f(n): ...
def g(n): ...
SEEN = []
def remember(n): SEEN.append(n)
def recall(): return SEEN[-1]
"""
HEAD = (
    "import pytest, unittest\nfrom shop.maths import Box, Refused as No, f, g, recall, remember\n"
)


def harvest(tests, name="f", **files):
    lay_out({"pyproject.toml": "", "src/shop/__init__.py": "from .maths import *"})
    lay_out({"src/shop/maths.py": CODE, "tests/test_maths.py": tests, **files})
    [target] = find_targets(f"src/shop/maths.py::{name}")
    examples = examples_from_tests([target], Project()).get(target.label, [])
    assert all(parse_given_example(example, name) for example in examples)
    return [example.partition("  # ")[0] for example in examples]


def in_test(body):
    return f"{HEAD}def test_it():\n{indent(body, '    ')}\n"


@pytest.mark.parametrize(
    ("body", "example"),
    [
        ("assert f(2) == 4, 'why'", "f(2) == 4"),
        ("assert [4] == f(n=-2)", "f(n=-2) == [4]"),
        ("assert f('') is None", "f('') is None"),
        ("assert not f(2)", "bool(f(2)) is False"),
        ("assert list(f(2)) == [1]", "list(f(2)) == [1]"),
        ("xs = [1]\nresult = f(xs)\nassert result == 4", "f([1]) == 4"),
        ("assert g(1) == 1\nassert f(2) == 4", "f(2) == 4"),
        ("assert f(1) == pytest.approx(-0.5, abs=0.01)", "abs(f(1) + 0.5) <= 0.01"),
        ("assert f(1) == pytest.approx(1)", "abs(f(1) - 1) <= 1e-06"),
        ("with pytest.raises(IOError, match='x'):\n    f(-1)", "f(-1) raises OSError"),
        ("with pytest.raises(No):\n    f(-1)", "f(-1) raises Refused"),
        ("from shop import f as h\nassert h(2) == 4", "f(2) == 4"),
        ("import shop.maths\nassert shop.maths.f(2) == 4", "f(2) == 4"),
        ("xs = [1]\nassert f(xs) == 1\nassert f(xs) == 0", "f([1]) == 1"),
    ],
)
def test_a_literal_assertion_becomes_an_example(body, example):
    assert harvest(in_test(body)) == [example]


def test_methods_tables_and_unittest():
    tests = HEAD + dedent("""
        ROWS = [(1, 2), pytest.param(2, 4, id="two"), pytest.param(3, 0, marks=pytest.mark.xfail)]
        @pytest.mark.slow
        @pytest.mark.parametrize("n, twice", ROWS)
        def test_table(n, twice):
            assert f(n) == twice
        class Case(unittest.TestCase):
            def test_it(self):
                self.assertEqual(f(5), 10)
                self.assertRaises(ValueError, f, -1)
                self.assertAlmostEqual(f(0.5), 1.0, places=1)
                self.assertIsNone(Box(2).size())
    """)

    assert harvest(tests) == [
        *("f(1) == 2", "f(2) == 4", "f(5) == 10"),
        *("f(-1) raises ValueError", "abs(f(0.5) - 1.0) <= 0.05"),
    ]
    assert harvest(tests, "Box.size") == ["Box(2).size() is None"]


@pytest.mark.parametrize(
    "tests",
    [
        in_test("if flag:\n    assert f(2) == 4"),
        in_test("try:\n    assert f(2) == 4\nexcept AssertionError:\n    pass"),
        in_test("configure()\nassert f(2) == 4"),
        in_test("pytest.skip()\nassert f(2) == 4"),
        in_test("assert remember(1) is None\nassert f(2) == 4"),
        in_test("with patch('shop.maths.g'):\n    assert f(2) == 4"),
        in_test("assert f(LIMIT) == 4"),
        in_test("with pytest.raises(UserWarning):\n    f(2)"),
        f"{HEAD}NS = [2]\n@pytest.mark.parametrize('n', NS)\ndef test(n): assert f(n)\nNS = [3]",
        in_test("assert f(2) != 4"),
        in_test("f = 3\nassert f(2) == 4"),
        in_test("assert f(2) == 4\nassert f(2) == 5"),
        in_test("from other import f\nassert f(2) == 4"),
        in_test("with pytest.raises((KeyError, No)):\n    f(2)"),
        *(
            in_test("assert f(2) == 4").replace("def test_it()", start)
            for start in [
                "def test_it(monkeypatch)",
                "def helper()",
                "@pytest.mark.xfail\ndef test_it()",
                "@pytest.mark.skipif(True, reason='')\ndef test_it()",
                "@patch('shop.maths.g', abs)\ndef test_it()",
                "pytestmark = [pytest.mark.skip]\ndef test_it()",
                "pytest.importorskip('numpy')\ndef test_it()",
                "Box.unit = 2\ndef test_it()",
                "@pytest.fixture(autouse=True)\ndef fresh(): ...\ndef test_it()",
                "def setup_module(): ...\ndef test_it()",
                "from other import f\ndef test_it()",
                "from other import *\ndef test_it()",
                "def f(n): ...\ndef test_it()",
            ]
        ),
        f"{HEAD}class TestIt:\n    def setUp(self): ...\n    def test(self): assert f(2) == 4",
        f"{MARK}\n{in_test('assert f(2) == 4')}",
        "from other import f\ndef test_it(): assert f(2) == 4",
        "from maths import f\ndef test_it(): assert f(2) == 4",
        "def f(:",
    ],
)
def test_anything_doubtful_is_left_out(tests):
    assert harvest(tests, **{"other.py": "def f(n): ..."}) == []


def test_state_and_autouse_fixtures_leave_examples_out():
    assert harvest(in_test("assert recall() == 1"), "recall") == []
    assert harvest(in_test("assert f(2) == 4"), **{"conftest.py": "@fixture(autouse=True)"}) == []


def test_of_two_modules_with_one_name_the_one_beside_the_test_is_meant():
    lay_out({"a/util.py": "def f(n): ...", "b/util.py": "def f(n): ...", "setup.cfg": ""})
    test = "from util import f\ndef test_it():\n    assert f(2) == {}"
    lay_out({"a/test_a.py": test.format(4), "tests/test_either.py": test.format(5)})

    assert examples_from_tests(find_targets("."), Project()) == {
        "a/util.py::f": ["f(2) == 4  # a/test_a.py:3"]
    }


def test_the_number_of_examples_is_capped():
    body = "\n".join(f"assert f({n}) == {n}" for n in range(3 * MOST_EXAMPLES))

    assert len(harvest(in_test(body))) == MOST_EXAMPLES


def test_a_broken_assertion_is_a_confirmed_bug_that_names_its_test(capsys):
    lay_out({"m.py": "def double(n: int):\n    return n + 2\n"})
    lay_out({"tests/test_m.py": "import m\ndef test_it():\n    assert m.double(5) == 10\n"})
    finding = check(capsys, "m.py", "--json").results["m.py::double"]["findings"][0]

    assert (finding["grade"], finding["call"]) == ("confirmed", "double(5)")
    assert "tests/test_m.py:3" in finding["basis"]
