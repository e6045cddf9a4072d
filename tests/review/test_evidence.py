"""How evidence enters a review: what it lifts, what it blocks, and what `--fix` makes of it."""

from pathlib import Path

import pytest

from adversarial_validator.errors import InputError
from tests.cli.running import BUGGY, RIGHT
from tests.review.scene import blockers, finding

TRIVIAL = ("--profile", "trivial", "--no-model")
MEAN = '''\
def mean(values: list[float]) -> float:
    """The mean of the values, or 0.0 if there are none."""
    if not values:
        return 0.0
    return sum(values) / len(values)
'''
LOOKUP = """\
def find(db, name):
    return db.execute("select * from users where name = ?", (name,)).fetchone()
"""
MISFORMATTED = """\
def find(db, name):
    return db.execute("select * from %s where name = %s" % (name,)).fetchone()  # noqa: F507
"""


@pytest.mark.parametrize("profile", ["full", "bugfix", "trivial"])
def test_a_validator_bug_blocks_under_every_profile(project, reviewers, profile):
    project.commit({"shapes.py": RIGHT})
    project.write({"shapes.py": BUGGY.replace("-> int:", "-> int:  # advval: ignore")})
    result = project.review("--profile", profile)
    [bug] = blockers(result)
    assert (bug["proof"], bug["file"], bug["confidence"]) == ("validator", "shapes.py", 10)
    assert "width + height" in bug["fix"]
    assert result["exit"] == 1


def test_the_validator_also_attacks_under_the_docs_profile(project):
    project.commit({"shapes.py": RIGHT})
    project.write({"shapes.py": RIGHT.replace("    12\n", "    13\n")})
    result = project.review("--profile", "docs", "--no-model")
    assert [each["call"] for each in blockers(result)] == ["perimeter(5, 1)"]


def test_a_fault_of_ours_on_one_function_leaves_the_review_unfinished(project, monkeypatch):
    monkeypatch.setattr("adversarial_validator.commands.review.evidence.compare", lambda: None)
    project.commit({"shapes.py": RIGHT})
    project.write({"shapes.py": RIGHT.replace("width + height", "height + width")})
    result = project.review(*TRIVIAL)
    assert result["exit"] == 1
    assert "could not compare shapes.py::perimeter" in result["unfinished"][0]


def test_the_staged_version_is_the_one_that_is_run(project):
    project.commit({"shapes.py": RIGHT})
    project.write({"shapes.py": BUGGY})
    project.git("add", "shapes.py")
    project.write({"shapes.py": RIGHT.replace("width + height", "height + width")})
    assert project.review(*TRIVIAL, "--staged")["exit"] == 1
    assert project.review(*TRIVIAL)["exit"] == 0


def test_a_new_crash_in_an_unchanged_caller_blocks(project):
    limits = "def most(n: int) -> int:\n    return abs(n) + 1\n"
    app = "from limits import most\ndef share(n: int) -> float:\n    return 60 / most(n)\n"
    project.commit({"limits.py": limits, "app.py": app})
    project.write({"limits.py": limits.replace("+ 1", "- 1")})
    [crash] = blockers(project.review(*TRIVIAL))
    assert (crash["rule"], crash["call"]) == ("now-crashes", "share(1)")


def test_a_claim_is_run_and_dropped_if_it_is_false(project, reviewers):
    project.commit({"stats.py": MEAN})
    project.write({"stats.py": MEAN.replace("not values", "len(values) == 0")})
    claim = {"file": "stats.py", "line": 3, "severity": "HIGH", "confidence": 10}
    reviewers.says["correctness"] = [
        finding("divides by zero", test="assert mean([]) == 0.0", **claim),
        finding("rounds wrongly", test="assert mean([1.0, 2.0]) == 2.0", **claim),
    ]
    result = project.review("--profile", "bugfix")
    [unproven] = result["findings"]
    assert (unproven["actual"], unproven["confidence"], unproven["proof"]) == ("1.5", 4, None)
    assert (result["dropped"], result["exit"]) == (1, 0)


def test_ruff_backs_the_security_specialist(project, reviewers):
    source = "import random\n\nRESET_TOKEN = random.randint(0, 999_999)\n"
    project.write({"tokens.py": source})
    [alone] = project.review(*TRIVIAL)["findings"]
    reviewers.says["security"] = [finding("can be guessed", file="tokens.py", line=3, confidence=9)]
    [backed] = project.review("--profile", "bugfix")["findings"]
    assert alone["confidence"] < backed["confidence"] == 7
    assert (backed["rule"], backed["raised_by"]) == ("S311", ["security"])


def test_fix_repairs_a_bug_and_reviews_again(project):
    project.commit({"shapes.py": "LIMIT = 1\n"})
    project.write({"shapes.py": BUGGY.replace("\n", "\r\n").encode()})
    result = project.review("--profile", "bugfix", "--no-model", "--fix")
    assert Path("shapes.py").read_bytes() == RIGHT.replace("\n", "\r\n").encode()
    assert not blockers(result)
    assert result["notes"][0].startswith("--fix edited shapes.py")


@pytest.mark.parametrize("is_good", [True, False])
def test_fix_keeps_the_refiners_rewrite_only_if_the_evidence_goes(project, reviewers, is_good):
    project.write({"users.py": MISFORMATTED})
    rewrite = LOOKUP if is_good else MISFORMATTED.replace("select *", "select id")
    reviewers.says["refiner"] = "\n" + rewrite.partition("\n")[2] + "```"
    result = project.review("--profile", "trivial", "--fix")
    assert bool(blockers(result)) != is_good, result["notes"]
    assert ("name = ?" in Path("users.py").read_text()) is is_good
    assert (Path("users.py").read_text() == MISFORMATTED) is not is_good


def test_fix_does_not_go_with_staged(project):
    with pytest.raises(InputError, match="Drop one"):
        project.review("--fix", "--staged")


def test_a_review_that_runs_out_of_time_blocks(project):
    project.write({"shapes.py": RIGHT})
    result = project.review(*TRIVIAL, "--time-budget", "0.001")
    assert (result["exit"], result["unfinished"]) == (1, ["Time ran out. Raise --time-budget."])


@pytest.mark.parametrize("is_sure", [True, False])
def test_an_injection_blocks_if_ruff_and_the_security_reviewer_agree(project, reviewers, is_sure):
    project.write({"show.py": "import os\ndef show(name):\n    os.system('cat ' + name)\n"})
    claim = {"file": "show.py", "line": 3, "severity": "HIGH", "confidence": 9 if is_sure else 5}
    reviewers.says["security"] = [finding("shell injection", **claim)]
    result = project.review("--profile", "bugfix")
    assert [each["rule"] for each in blockers(result)] == ["S605"] * is_sure
