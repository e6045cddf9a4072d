import pytest

from adversarial_validator.commands.review.proof.claims import run_claim
from adversarial_validator.loop.revisions.changed_pair import Known
from adversarial_validator.project.git.paired_functions import changed_functions
from adversarial_validator.records.reviewing import Level, Proof, ReviewFinding, Specialty
from tests.review.comparing import run_without_model
from tests.review.staging import stage_of

BEFORE = """
def stock(counts: dict[str, int], name: str):
    return counts.get(name, 0)
def ratio(a: int, b: int):
    return a // (b - 3)
def fee(n: int):
    return n
class Tally:
    def __init__(self):
        self.count = 0
    def add(self, n: int):
        self.count += n
"""
AFTER = (
    BEFORE.replace(".get(name, 0)", "[name]")
    .replace("- 3)", "- 3) + 1")
    .replace("+= n", "= n")
    .replace("return n", "'Twice n.'\n    return 2 * n")
) + "def label(n: int):\n    return 'no. ' + n\n"


@pytest.fixture
def claim(tmp_path):
    versions = stage_of(tmp_path, {"m.py": BEFORE}, {"m.py": AFTER})

    def run(test):
        concern = ReviewFinding(
            topic=Specialty.CORRECTNESS,
            severity=Level.HIGH,
            confidence=6,
            file="m.py",
            line=2,
            problem="Wrong.",
            fix="Mend it.",
            call=test,
        )
        functions = dict.fromkeys(changed_functions(versions), Known())
        return run_claim(run_without_model(), versions, functions, concern)

    return run


@pytest.mark.parametrize(
    "test",
    [
        "see ratio above",
        "assert other(1) == 3",
        "ratio(8, 5)",
        "assert ratio(open('x'), 5) == 4",
        "assert label(2) == 'no. 2'",
    ],
)
def test_what_cannot_be_run_on_both_versions_stays_a_mere_opinion(claim, test):
    kept = claim(test)
    assert (kept.call, kept.proof, kept.confidence) == ("", None, 6)


def test_a_test_that_passes_refutes_the_claim(claim):
    assert claim("assert ratio(8, b=5) == 5") is None


@pytest.mark.parametrize(
    ("test", "actual"),
    [
        ("assert stock({'a': 1}, 'b') == 0", "raises KeyError: 'b'"),
        ("assert ratio(8, 5) == 4", "5"),
        ("t = Tally(); t.add(2); t.add(3); assert t.count == 5", "3"),
    ],
)
def test_a_test_that_passes_before_and_fails_after_blocks(claim, test, actual):
    proven = claim(test)
    assert (proven.proof, proven.actual, proven.blocks) == (Proof.CLAIM_RUN, actual, True)


def test_it_does_not_block_where_the_docstring_changed_too(claim):
    proven = claim("assert fee(2) == 2")
    assert (proven.proof, proven.blocks) == (Proof.CLAIM_RUN, False)


def test_a_test_that_failed_before_proves_nothing(claim):
    tried = claim("assert ratio(8, 5) == 9")
    assert (tried.proof, tried.confidence, tried.actual) == (None, 6, "5")
