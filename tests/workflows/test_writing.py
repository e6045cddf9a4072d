"""The loop of `advval write`, with the real validator and sandbox."""

from math import inf

import pytest

from adversarial_validator.errors import UnusableReplyError
from adversarial_validator.events import CritiqueMade, DraftJudged, WorkflowFinished
from tests.helpers import function_of
from tests.scripted_ollama import Refusal
from tests.workflows.cast import (
    APPROVE,
    DESCRIPTION,
    RIGHT,
    WRONG,
    Cast,
    asserting,
    revise,
    saved,
    set_cut_offs,
    write,
)


def test_a_counterexample_beats_an_approving_critic_and_reaches_the_writer(ollama):
    cast = Cast(ollama, writer=[WRONG], revision=["return n + n"], reference=[RIGHT])

    result = write(ollama)

    first, second = result.drafts
    assert (first.critique.decision, first.is_approved) == ("APPROVE", False)
    assert (result.verdict, result.stop_reason, result.chosen) == ("approved", "approved", 2)
    assert function_of(result.source, "double")(21) == 42
    assert "+    return n + n" in second.diff
    assert "`double(2)`: expected 4, but got 1" in cast.prompts("revision")[0]
    temperatures = [
        cast.requests[p][0]["options"]["temperature"] for p in ("writer", "revision", "critic")
    ]
    assert temperatures == [0.3, 0.3, 0]
    # The Critic sees the description and this draft: no finding, and no earlier draft.
    first_review, second_review = cast.prompts("critic")
    assert "Return twice n." in first_review
    assert second_review == first_review.replace(WRONG, "return n + n")
    # The sources of expected values see no draft at all.
    assert cast.prompts("reference")
    assert not any("return" in prompt for prompt in cast.prompts("reference"))


def test_a_draft_that_differs_only_in_form_is_a_stall(ollama):
    long = f"return len(str(n) + {'padding ' * 20!r}[:0])"
    Cast(ollama, writer=[long], revision=[long.replace("padding", "paddinG", 1)])

    result = write(ollama)

    assert (result.verdict, result.stop_reason, len(result.drafts)) == ("unapproved", "stalled", 1)
    assert result.findings[0].is_bug


def test_a_tiny_change_of_behaviour_is_no_stall_and_the_rounds_run_out(ollama):
    long = f"return len(str(n) + {'padding ' * 20!r}.strip())"
    Cast(ollama, writer=[long], revision=[long.replace("padding", "paddings", 1)])

    result = write(ollama, rounds=2)

    assert (result.verdict, result.stop_reason) == ("unapproved", "max_rounds")
    assert (len(result.drafts), result.chosen) == (2, 1)


def test_a_writer_that_copies_its_draft_starts_afresh(ollama):
    Cast(ollama, writer=[WRONG, WRONG, RIGHT], revision=[WRONG], reference=[RIGHT])

    assert write(ollama).verdict == "approved"


def test_a_small_slip_is_repaired_without_the_writer(ollama):
    cast = Cast(ollama, writer=["return 3 * n"], reference=[RIGHT])

    result = write(ollama, f"{DESCRIPTION}\ndouble(50) == 100", examples=("double(7) == 14",))

    assert result.verdict == "approved"
    assert result.best.mended
    assert (result.best.examples, len(cast.requests["revision"])) == (3, 0)


def test_claims_are_run_and_the_false_ones_are_dropped(ollama):
    claims = [
        ("double(3)", "6", "already does"),
        ("2", "5", "description states"),
        ("double(5)", "11", "Independent implementations"),
        ("double('x')", "0", "outside the stated types"),
        ("double(__import__('os'))", "0", "input"),
        ("", "", "names no input"),
    ]
    issues = [revise("correctness", "Wrong.", *claim[:2])["issues"][0] for claim in claims]
    Cast(
        ollama, writer=[RIGHT], reference=[RIGHT], critic=[{"verdict": "REVISE", "issues": issues}]
    )

    result = write(ollama)

    assert (result.verdict, len(result.drafts)) == ("approved", 1)
    for issue, (_, _, why) in zip(result.best.critique.issues, claims, strict=True):
        assert why in issue.dropped


def test_a_true_claim_stands_though_the_references_share_the_mistake(ollama):
    capped = "return min(2 * n, 10**9)"
    cast = Cast(
        ollama,
        writer=[capped],
        revision=[RIGHT],
        reference=[capped],
        opinion=[" 2000000000"],
        critic=[revise("edge_cases", "It is capped.", "double(1000000000)", "2000000000"), APPROVE],
    )

    result = write(ollama, rounds=2)

    assert [issue.actual for issue in result.drafts[0].issues] == ["1000000000"]
    assert not result.drafts[0].is_approved
    assert "It is capped." in cast.prompts("revision")[0]


def test_an_objection_of_taste_goes_to_the_writer_and_withholds_approval(ollama):
    unclear = revise("readability", "Name the factor.")
    cast = Cast(ollama, writer=[RIGHT], revision=[RIGHT], reference=[RIGHT], critic=[unclear])

    result = write(ollama)

    assert (result.verdict, result.stop_reason) == ("unapproved", "stalled")
    assert "(readability): Name the factor." in cast.prompts("revision")[0]


def test_one_example_and_a_content_critic_do_not_earn_approval(ollama):
    Cast(ollama, writer=["return n * n"])

    result = write(ollama)

    assert (result.verdict, result.stop_reason) == ("unapproved", "unproven")
    assert "examples, or --reference" in result.reason


def test_a_dispute_worth_a_question_withholds_approval(ollama, monkeypatch):
    set_cut_offs(monkeypatch, likely=inf, question=-inf)
    cast = Cast(
        ollama,
        writer=["return n * n"],
        tests=[asserting("double(21) == 42")],
        reference=["return sum([n, n])"],
    )

    result = write(ollama, rounds=1)

    assert (result.verdict, result.best.poll.agreeing) == ("unapproved", 0)
    assert [finding.grade for finding in result.findings] == ["question"]
    assert result.best.poll.dissenting
    assert all(cast.requests[part] for part in ("tests", "reference"))
    assert not cast.was_asked_twice


def test_a_believed_reference_mends_the_draft(ollama, monkeypatch):
    set_cut_offs(monkeypatch, likely=-inf, question=-inf)
    Cast(ollama, writer=["return n * n"], reference=[RIGHT])

    result = write(ollama, rounds=1)

    assert (result.verdict, result.best.mended[0].grade) == ("approved", "likely")
    assert function_of(result.source, "double")(21) == 42


@pytest.mark.parametrize(
    ("question", "verdict", "calls"), [(-inf, "unapproved", ["shout('')"]), (inf, "approved", [])]
)
def test_the_rule_decides_whether_a_crash_at_an_edge_stands_in_the_way(
    ollama, monkeypatch, question, verdict, calls
):
    set_cut_offs(monkeypatch, likely=inf, question=question)
    description = "def shout(text: str) -> str\nPut the first letter in upper case."
    Cast(
        ollama,
        writer=["return text[0].upper() + text[1:]"],
        reference=["return text[:1].upper() + text[1:]"],
    )

    result = write(ollama, description, rounds=1)

    assert result.verdict == verdict
    assert [each.call for each in (*result.findings, *result.best.questions)] == calls


def test_the_users_reference_earns_approval(ollama, tmp_path):
    Cast(ollama, writer=[RIGHT])
    reference = saved(tmp_path / "trusted.py", "def twice(n):\n    return n + n\n")

    assert "matches your reference" in write(ollama, reference=reference).reason


def test_each_role_fails_over_from_a_missing_a_failing_and_a_useless_model(ollama):
    for name in ("failing", "useless"):
        ollama.install(name)
    cast = Cast(ollama, writer=[RIGHT], reference=[RIGHT])
    answers = {"failing:latest": Refusal(400, "out of memory"), "useless:latest": "Hmm."}
    ollama.respond = lambda request: answers.get(request["model"]) or cast(request)
    lists = {"writer_model": "absent, failing,scripted", "critic_model": "useless,scripted"}

    result = write(ollama, settings=lists)

    assert result.verdict == "approved"
    assert [(each.role, each.failed, each.successor) for each in result.failovers] == [
        ("writer", "absent", "failing"),
        ("writer", "failing", "scripted"),
        ("critic", "useless", "scripted"),
    ]
    assert result.models["writer"].name == "scripted"
    assert "/api/pull" not in ollama.paths


def test_a_writer_with_nothing_usable_is_an_error(ollama):
    Cast(ollama)

    with pytest.raises(UnusableReplyError, match="--writer-model"):
        write(ollama)


def test_an_unusable_revision_loses_no_draft(ollama):
    Cast(ollama, writer=[WRONG, None], critic=["Looks fine!"])

    result = write(ollama)

    assert (result.stop_reason, result.best.critique) == ("no_usable_reply", None)
    assert WRONG in result.source


def test_an_interruption_keeps_the_draft_and_its_findings(ollama):
    Cast(ollama, writer=[WRONG])
    events = []

    def interrupt(event):
        events.append(event)
        if isinstance(event, CritiqueMade):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write(ollama, listeners=[interrupt])

    assert not any(isinstance(event, DraftJudged) for event in events)
    assert isinstance(events[-1], WorkflowFinished)
    result = events[-1].result
    assert (result.stop_reason, result.findings[0].call) == ("interrupted", "double(2)")
