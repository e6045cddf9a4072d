from pathlib import Path

import pytest

from adversarial_validator.commands.bench.plan import Side
from adversarial_validator.commands.bench.report.inference import clustered_rate, paired_difference
from adversarial_validator.commands.bench.report.rows import SweepRow, SweepSetup
from adversarial_validator.commands.bench.report.study import Study


def test_seeds_that_always_agree_add_no_certainty():
    one = clustered_rate([[True]] * 6 + [[False]] * 3)
    five = clustered_rate([[True] * 5] * 6 + [[False] * 5] * 3)
    assert (five.successes, five.trials) == (30, 45)
    assert (five.low, five.high) == pytest.approx((one.low, one.high))
    assert (one.low, one.high) == pytest.approx((0.2993, 0.9251), abs=1e-4)


def test_seeds_that_differ_do_add_certainty():
    mixed = clustered_rate([[True, True, True, False, False], [True] * 4 + [False]] * 5)
    assert mixed.high - mixed.low < 0.3


def test_a_perfect_score_still_has_an_interval():
    assert clustered_rate([[True] * 5] * 9).low == pytest.approx(0.025 ** (1 / 9))


def test_the_paired_test_counts_functions():
    assert paired_difference([1.0] * 5).p_value == pytest.approx(2 / 2**5)
    assert paired_difference([1.0, 0, 0, 0, 0]).p_value == 1
    assert paired_difference([0.0] * 5).p_value == 1


def row(guided, passes, variant="v", case="f"):
    setup = SweepSetup("s", "classic", "m", False, variant)
    verdict = "fixed" if passes[-1] else "passed"
    facts = (verdict, passes[-1], passes, 100.0, (), None, 1, 1.0, guided, "", "")
    return SweepRow(Path("log"), setup, guided, case, Side.BUGGY, True, 0, *facts)


def test_a_fix_that_needed_extra_rounds_does_not_count_at_equal_attacks():
    overall, guidance = Study(
        [row(True, (False, False, True)), row(False, (False, False))]
    ).headline_tables
    figures = {line[1]: line[2:4] for line in guidance.lines}
    assert figures["fixed, %"] == ["100.0", "0.0"]
    assert figures["right at equal attacks, %"] == ["0.0", "0.0"]
    assert [line[-1] for line in overall.lines] == ["1.0*", "1.0"]


def test_runs_of_different_code_are_never_pooled():
    study = Study([row(True, (True,), "old"), row(True, (True,), "new")])
    assert [arm.label for arm in study.arms] == ["classic, new, guided", "classic, old, guided"]


def test_one_function_gives_no_interval():
    _, guidance = Study([row(True, (True,)), row(False, (False,))]).headline_tables
    assert {line[1]: line[4] for line in guidance.lines}["fixed, %"] == "+100.0 (no interval)"


@pytest.mark.parametrize(
    ("functions", "winner", "answer"),
    [(6, True, "yes"), (6, False, "no, it did harm"), (2, True, "no, not by more than chance")],
)
def test_guidance_helped_only_if_chance_is_ruled_out(functions, winner, answer):
    rows = [
        row(guided, (guided == winner,), case=f"f{number}")
        for number in range(functions)
        for guided in (True, False)
    ]
    [said] = Study(rows).answers
    assert said.startswith(f"classic: {answer}. ")
    assert f"{functions} of {functions} runs found the bug and {functions} fixed it" in said
