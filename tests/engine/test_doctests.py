"""Every doctest is held against the code, or else named as unchecked."""

import pytest

from adversarial_validator import Settings, validate
from adversarial_validator.errors import InputError
from adversarial_validator.records import Grade, Verdict
from tests.helpers import AMPLE_SECONDS, bugs, check, emitted_tests_pass

COLOUR = "import enum\nclass Colour(enum.Enum):\n    RED = 1\n    BLUE = 2\n"


def module(doctest, body, top=""):
    lines = doctest.replace("|", "\n").replace("\n", "\n    ")
    return f'{top}def f(x):\n    r"""\n    {lines}\n    """\n    return {body}\n'


@pytest.mark.parametrize(
    ("doctest", "right", "wrong", "top"),
    [
        (">>> xs = []|" + ">>> xs.append(1)|" * 30 + ">>> f(xs)|30", "sum(x)", "sum(x[:9])", ""),
        (">>> xs = []|>>> for n in (1, 2):|...     xs += [n]|>>> f(xs)|3", "sum(x)", "max(x)", ""),
        (">>> n = 1|>>> n += 2|>>> assert f(n) == 6", "x * 2", "x + 2", ""),
        (
            ">>> with io.StringIO('ab') as s:|...     f(s)|'a'",
            "x.read(1)",
            "x.read()",
            "import io\n",
        ),
        (">>> f(9)  # doctest: +ELLIPSIS|[0, 1, ..., 8]", "[*range(x)]", "[*range(1, x)]", ""),
        (">>> f(1.0)  # doctest: +NUMBER|0.333", "x / 3", "x / 4", ""),
        (">>> f(1)|<Colour.RED: 1>", "Colour(x)", "Colour(x + 1)", COLOUR),
        (
            ">>> random.seed(1)|>>> f(9)|2",
            "random.randrange(x)",
            "random.randrange(x) + 1",
            "import random\n",
        ),
        (">>> print(f(6000))|6,000|> print(f(7000))|7,000", "f'{x:,}'", "f'{x % 7000:,}'", ""),
    ],
)
def test_a_doctest_tells_right_code_from_wrong(doctest, right, wrong, top):
    held = check(module(doctest, right, top), "f", max_rounds=1)
    assert (bugs(held), held.notes) == ([], ())
    assert held.trusted_values
    broken = check(module(doctest, wrong, top), "f", max_rounds=1)
    assert [bug.grade for bug in bugs(broken)] == [Grade.CONFIRMED]


def test_a_repair_and_the_emitted_tests_meet_a_doctest_that_was_run(tmp_path):
    doctest = ">>> n = 18|>>> n += 2|>>> f(n)  # doctest: +ELLIPSIS|[0, 1, ..., 19]"
    doctest += "|>>> f(n + 3)[-2:]|[21, 22]"
    source = module(doctest, "list(range(x + 1))")
    result = check(source)
    assert len(bugs(result)) == 1
    assert emitted_tests_pass(result, result.fixed_source, tmp_path)
    assert not emitted_tests_pass(result, source, tmp_path)


@pytest.mark.parametrize(
    ("doctest", "named"),
    [
        (">>> f(\u201ca\u201d)|'A'", "f(\u201ca\u201d)"),
        (">>> f('a')|\u2018A\u2019", "curly quotes"),
        (">>> f('a')|A", "f('a')"),
        (">>> f('a')  # doctest: +UNHEARD_OF|'A'", "UNHEARD_OF"),
        (">>> s = missing()|>>> s += 'a'|>>> f(s)|'A'", "missing"),
        (">>> f('abc')|'A...'", "+ELLIPSIS"),
        (">>> len('a')|2", "len('a')"),
    ],
)
def test_a_doctest_that_cannot_be_used_is_named_and_prevents_a_pass(doctest, named):
    result = check(module(f"{doctest}|>>> f('b')|'B'", "x.upper()"))
    assert (result.verdict, bugs(result)) == (Verdict.INCONCLUSIVE, [])
    assert named in result.reason
    assert named in result.notes[0]


def test_an_unseeded_doctest_is_not_held_against_chance():
    source = module(">>> f(2)|1|>>> f(3)|2|>>> f(99)|7", "random.randrange(x)", "import random\n")
    assert bugs(check(source)) == []


def test_one_call_may_show_two_results_in_turn():
    source = module(">>> f(1)|1|>>> f(1)|3", "SEEN.append(x) or len(SEEN)", "SEEN = []\n")
    assert [(bug.expected, bug.actual) for bug in bugs(check(source))] == [("3", "2")]


@pytest.mark.parametrize(("body", "has_bug"), [("x / 3", False), ("x / 4", True)])
def test_pytests_flags_apply(tmp_path, body, has_bug):
    (tmp_path / "pytest.ini").write_text("[pytest]\ndoctest_optionflags = NUMBER\n")
    (tmp_path / "m.py").write_text(module(">>> f(1.0)|0.333", body))
    settings = Settings(use_model=False, time_budget=AMPLE_SECONDS, max_rounds=1)
    assert validate(tmp_path / "m.py", settings=settings).has_bug is has_bug


@pytest.mark.parametrize("example", ["f(3, 4) == 6", "f(m=3) == 6", "f(y) == 6", "f(3) == six"])
def test_an_unusable_example_is_refused_by_name(example):
    with pytest.raises(InputError) as error:
        check(module(">>> f(2)|4", "x * 2"), examples=[example])
    assert example in str(error.value)


def test_a_doctest_may_import_a_namesake():
    source = 'def gcd(a):\n    """\n    >>> gcd(4)\n    4\n    >>> from math import gcd\n'
    source += '    >>> gcd(4, 6)\n    2\n    """\n    return a\n'
    assert check(source).verdict is Verdict.PASSED


def test_a_classes_doctest_judges_a_method_that_it_does_not_name():
    source = '''
        class Pair:
            """
            >>> len(Pair())
            2
            """
            def __len__(self):
                return 3
    '''
    assert [(bug.call, bug.actual) for bug in bugs(check(source))] == [("len(Pair())", "3")]
