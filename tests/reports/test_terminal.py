from dataclasses import replace
from io import StringIO

import pytest
from rich.console import Console

from adversarial_validator import events
from adversarial_validator.cli.live import LiveProgress
from adversarial_validator.cli.progress import PlainProgress
from adversarial_validator.records import Branch, Grade, Role, Verdict
from adversarial_validator.reports.terminal import TerminalReport
from adversarial_validator.reports.text import percent
from tests.reports.samples import FINDING, FIXED

NOT_JUST_TEXT = "[bold]x[/nothing] :smile: \x1b[2J \u202e \ud800"
AS_TEXT = r"[bold]x[/nothing] :smile: \x1b[2J \u202e \ud800"


def shown(result, width=100, **options):
    output = StringIO()
    console = Console(file=output, width=width, **{"force_terminal": False, **options})
    TerminalReport(console).result(result)
    return output.getvalue()


def test_the_whole_report():
    expected = """
FIXED post.py::postage
One bug was found and repaired.

post.py:4: confirmed bug
  call      postage(20)
  expected  1
  actual    2
  why       Your docstring says so.

Repair (a small edit)
  @@ -3,2 +3,2 @@
           raise ValueError(grams)
  -    return 1 if grams < 20 else 2
  +    return 1 if grams <= 20 else 2

Repaired code
    1  def postage(grams: int) -> int:
  ! 2      if grams < 0:
           ^ missed: `grams < 0` was never true
    3          raise ValueError(grams)
    4      return 1 if grams <= 20 else 2

Evidence
  inputs    1,200 tried, 3 trusted values
  coverage  50%, 1 of 2 branches
  tests     1, 4 of 5 mutants killed
  model     none
  time      0.5 s
  stopped   coverage stopped growing
"""
    assert shown(FIXED) == expected


def test_text_from_code_or_a_model_stays_text():
    finding = replace(FINDING, call=NOT_JUST_TEXT, actual=NOT_JUST_TEXT, basis=NOT_JUST_TEXT)
    result = replace(
        FIXED,
        reason=NOT_JUST_TEXT,
        notes=(NOT_JUST_TEXT,),
        findings=(finding,),
        fixed_source=f"# {NOT_JUST_TEXT}\n",
        patch=f"@@ -1 +1 @@\n+{NOT_JUST_TEXT}\n",
    )

    assert shown(result).count(AS_TEXT) == 7


def test_a_long_value_keeps_its_ends_and_states_its_length():
    text = shown(replace(FIXED, findings=(replace(FINDING, actual=f"1{'0' * 5000}7"),)), width=400)

    assert "07 (5,002 characters)" in text
    assert len(text) < 2000


def test_a_question_is_not_called_a_bug():
    finding = replace(FINDING, grade=Grade.QUESTION)

    assert "post.py:4: question" in shown(replace(FIXED, findings=(finding,)))


def questioned(**changes):
    """With the reason that an older log has."""
    finding = replace(FINDING, grade=Grade.QUESTION, **changes)
    doubt = {"verdict": Verdict.INCONCLUSIVE, "reason": "No bug was found. Add an example."}
    return replace(FIXED, findings=(finding,), patch=None, fixed_source=None, repairs=(), **doubt)


def test_the_report_opens_with_a_question_and_its_patch():
    opening = shown(questioned(patch=FIXED.patch)).partition("Code")[0]

    assert "No bug" not in opening
    assert opening.index("perhaps") < opening.index("+    return 1 if grams <= 20")


def test_of_many_functions_the_likeliest_question_is_shown_in_full():
    likeliest = questioned(call="postage(21)", suspicion=60, patch=FIXED.patch)
    output = StringIO()
    TerminalReport(Console(file=output, width=100)).overview([questioned(), likeliest])
    first, rest = output.getvalue().split("+    return 1 if grams <= 20")

    assert "postage(21)" in first
    assert "question: postage(20) gives 2" in rest
    assert "inconclusive post.py::postage: Add an example." in rest


@pytest.mark.parametrize(
    ("step", "statement"),
    [
        ("it.__setattr__('items', [1])", "it.items = [1]"),
        ("it.table.__setitem__('a', 1)", "it.table['a'] = 1"),
        ("it.grid.__setitem__((0, 1), 2)", "it.grid[0, 1] = 2"),
        ("setattr(it.inner, 'size', 3)", "it.inner.size = 3"),
        ("it.__setattr__('class', 1)", "it.__setattr__('class', 1)"),
    ],
)
def test_steps_are_shown_as_assignments(step, statement):
    assert f"  {statement}\n" in shown(questioned(call=f"(it := Box(), {step}, it.f())[-1]"))
    assert f"  {statement}\n" in shown(questioned(call=f"({step}, f())[-1]"))


def test_a_long_function_is_listed_only_around_its_missed_branches():
    source = "def long():\n" + "".join(f"    step_{line}()\n" for line in range(2, 201))
    missed = (Branch(100, 101, "line 100: never true"),)
    text = shown(replace(FIXED, fixed_source=source, last_line=200, missed_branches=missed))

    assert "step_100()" in text
    assert "step_50()" not in text


def test_a_skipped_function_gets_no_figures():
    skipped = replace(FIXED, verdict=Verdict.SKIPPED, findings=(), patch=None, reason="No import.")

    assert shown(skipped) == "\nSKIPPED post.py::postage\nNo import.\n"


def test_the_diff_is_coloured_unless_no_color_is_set(monkeypatch):
    monkeypatch.delenv("NO_COLOR", raising=False)
    assert "\x1b[32m+    return" in shown(FIXED, force_terminal=True, color_system="standard")
    monkeypatch.setenv("NO_COLOR", "1")
    assert "\x1b[3" not in shown(FIXED, force_terminal=True, color_system="standard")


@pytest.mark.parametrize(
    ("value", "text"), [(99.96, "99%"), (100.0, "100%"), (0.2, "<1%"), (0.0, "0%")]
)
def test_coverage_is_never_rounded_to_all_or_nothing(value, text):
    assert percent(value) == text


def test_plain_progress_is_a_line_for_each_step(capsys):
    progress = PlainProgress()
    progress(events.RoundStarted(2))
    progress(events.AgentStarted(Role.ADVERSARY, NOT_JUST_TEXT))
    progress(events.TokensWritten(Role.ADVERSARY, 5, 11.0))
    progress(events.FindingMade(FINDING))

    assert capsys.readouterr().err.splitlines() == [
        f"  round 2  Adversary  {AS_TEXT}",
        "  round 2  Adversary  found a confirmed bug: postage(20)",
    ]


def test_live_progress_names_the_agent_and_its_speed(capsys, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "100")
    progress = LiveProgress(keeps_steps=True)
    with progress.showing("post.py::postage"):
        progress(events.AgentStarted(Role.REFINER, "writing a repair"))
        progress(events.TokensWritten(Role.REFINER, 5, 11.25))

    output = capsys.readouterr()
    assert all(words in output.err for words in ("Refiner", "writing a repair", "11.2 tokens/s"))
    assert not output.out
