import pytest

from adversarial_validator.project.spec.criteria import criteria_in
from tests.review.scene import blockers

TESTS = """
    def test_shipping_is_free_from_fifty():
        assert max(0, 50 - 50) == 0

    def test_refund_is_rounded_down():
        assert int(2.9) == 3

    def test_coupon_expires():
        assert True
"""
FREE = "tests/test_shop.py::test_shipping_is_free_from_fifty"


@pytest.fixture
def audited(project, reviewers, tmp_path):
    project.commit({"tests/test_shop.py": TESTS})
    project.edit_script()

    def review(criterion, *more):
        (tmp_path / "need.md").write_text(f"# Shop\n\n## Acceptance criteria\n- {criterion}\n")
        return project.review("--profile=trivial", f"--requirement={tmp_path / 'need.md'}", *more)

    return review


def test_a_criterion_with_a_passing_test_is_met(audited, reviewers):
    reviewers.says["mapping"] = {"test": FREE}
    result = audited("Shipping is free from 50.")
    assert [(each["is_met"], each["test"]) for each in result["criteria"]] == [(True, FREE)]
    assert result["exit"] == 0
    assert "assert max(0, 50 - 50) == 0" in reviewers.prompts["reading"][0]


@pytest.mark.parametrize(
    ("criterion", "mapping", "reads_well", "reason"),
    [
        ("Shipping is free from 50.", "none", True, "No test was found"),
        ("Shipping is free from 50.", "tests/test_shop.py::test_made_up", True, "does not exist"),
        ("Shipping is free from 50.", FREE, False, "asserting something else"),
        ("Invoices carry the buyer's address.", FREE, True, "No test was found"),
        ("Refunds are rounded down (test_refund_is_rounded_down).", "", True, "did not pass"),
        ("A coupon expires: tests/test_shop.py::test_coupon_expires", "", True, "asserts nothing"),
    ],
)
def test_a_criterion_with_no_passing_test_blocks(
    audited, reviewers, criterion, mapping, reads_well, reason
):
    reviewers.says = {"mapping": {"test": mapping}, "reading": {"asserts_it": reads_well}}
    result = audited(criterion)
    [unmet] = blockers(result)
    assert reason in unmet["evidence"]
    assert (unmet["file"], unmet["line"], result["exit"]) == ("need.md", 4, 1)


def test_dropping_the_requirement_does_not_undo_an_unmet_criterion(audited, project, reviewers):
    reviewers.says["mapping"] = {"test": "none"}
    [unmet] = blockers(audited("Shipping is free from 50."))
    assert blockers(project.review("--profile", "bugfix")) == [unmet]


def test_an_auditor_that_fails_to_answer_blocks(audited, reviewers):
    reviewers.says["mapping"] = "The first one."
    result = audited("Shipping is free from 50.")
    assert result["unfinished"][0].startswith("No answer from completion audit.")


@pytest.mark.parametrize(
    ("text", "criteria"),
    [
        ("Intro\n- aside\n## Acceptance Criteria\n1. A\n2) B\n   more\n## Notes\n- C", "A|B more"),
        ("**Done when**\r\n\r\n* A\r\n\r\nProse.\r\n", "A"),
        ("Acceptance criteria:\n- A\nOut of scope:\n- B\n", "A"),
        ("Acceptance criteria\n-------\n- A\n\nNotes\n-----\n- B\n", "A"),
        ("Acceptance criteria:\nA is so.\nB is so.\n\nThanks.\n", "A is so.|B is so."),
        ("## Acceptance criteria\n### Cart\n- A\n### Till\n- B\n## Notes\n- C\n", "A|B"),
        ("## Acceptance criteria\nAll of these:\n- A\n", "A"),
        ("- [ ] A\n- [x] B\n- C\n", "A|B"),
        ("AC1: A\n- AC-2. B\n", "A|B"),
        ("## Done when\n```\n- code\n```\n- A\n", "A"),
        ("Make it faster.\n- perhaps a cache\n", ""),
    ],
)
def test_criteria_are_read_as_people_write_them(text, criteria):
    assert "|".join(each.text for each in criteria_in(text)) == criteria


def test_a_difference_that_the_requirement_does_not_call_for_is_shown_first(project, reviewers):
    source = "def fee(n: int):\n    return n + 1\ndef tax(n: int):\n    return n * 2\n"
    project.commit({"m.py": source, "need.md": "The fee rises by one."})
    project.write({"m.py": source.replace("+ 1", "+ 2").replace("* 2", "* 3")})
    reviewers.says["intent"] = lambda prompt: {"called_for": "`fee(" in prompt}
    result = project.review("--requirement", "need.md")
    shown = [(each["function"], each["rule"]) for each in result["findings"] if each["call"]]
    assert shown == [("tax", "unrequested-change"), ("fee", "value-changed")]
    assert result["exit"] == 0
