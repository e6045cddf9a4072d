"""The profiles that rest on running the code: `refactor` and `evidence`."""

import pytest

from adversarial_validator.errors import InputError
from tests.cli.running import advval
from tests.review.scene import blockers, finding

FEE = "def fee(kg: int) -> int:\n    return 2 * kg + 5\n"
OPTED_IN = {"pyproject.toml": '[tool.advval]\nreview-profile = "evidence"\n'}
LARGE = {"data.sh": "echo\n" * 300}


def test_a_change_of_behaviour_is_shown_and_blocks_only_a_refactoring(project):
    project.commit({"m.py": FEE})
    project.write({"m.py": FEE.replace("5", "6")})
    usual = project.review("--no-model", "--profile", "trivial")
    [shown] = usual["findings"]
    assert (usual["exit"], shown["call"], shown["expected"], shown["actual"]) == (
        0,
        "fee(1)",
        "7",
        "8",
    )
    strict = project.review("--no-model", "--profile", "refactor")
    assert (strict["exit"], [each["call"] for each in blockers(strict)]) == (1, ["fee(1)"])


@pytest.mark.parametrize(("more", "code"), [({}, 0), (LARGE, 1), ({"n.py": FEE}, 1)])
def test_a_refactoring_needs_a_panel_only_for_what_running_did_not_cover(project, more, code):
    project.commit({"m.py": FEE})
    project.write({"m.py": FEE.replace("2 * kg", "kg + kg"), **more})
    result = project.review("--no-model", "--profile", "refactor")
    assert (result["exit"], bool(result["unfinished"]), blockers(result)) == (code, bool(code), [])


def test_a_repository_that_opted_in_passes_the_gate_with_no_model(project):
    project.commit(OPTED_IN)
    project.write(LARGE)
    [line] = project.review("--no-model")["unfinished"]
    assert "data.sh" in line
    project.commit()
    project.write({"m.py": FEE, "README.md": "Fees\n" * 300})
    result = project.review("--no-model")
    assert (result["exit"], result["profile"], result["reviewers"]) == (0, "evidence", [])
    assert advval("gate").returncode == 0


def test_a_change_cannot_opt_itself_in(project, monkeypatch):
    monkeypatch.setenv("ADVVAL_REVIEW_PROFILE", "evidence")
    project.write(OPTED_IN)
    result = project.review("--no-model")
    assert (result["exit"], result["profile"]) == (1, "full")
    with pytest.raises(InputError, match="has not opted into it"):
        project.review("--no-model", "--profile", "evidence")


def test_the_panel_is_shown_the_differences_and_its_bare_word_goes_to_the_appendix(
    project, reviewers
):
    project.commit({"m.py": FEE})
    project.write({"m.py": FEE.replace("5", "6")})
    reviewers.says["security"] = [finding(file="m.py", line=2, confidence=9)]
    result = project.review("--profile", "bugfix")
    assert "fee(1) gave 7, and now gives 8" in reviewers.questions["correctness"][0]
    assert [each["confidence"] for each in result["findings"] if not each["proof"]] == [4]
