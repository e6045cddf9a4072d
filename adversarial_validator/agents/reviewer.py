"""The Reviewer, which sees the whole history of an improvement and comments on its latest step."""

from collections import Counter
from collections.abc import Sequence
from typing import Annotated

from pydantic import AfterValidator, BaseModel, Field

from adversarial_validator.agents.prompts import render_prompt
from adversarial_validator.agents.schemas import Sentence, ask_for_json
from adversarial_validator.engine.run.asking import Asker
from adversarial_validator.errors import PromptTooLargeError
from adversarial_validator.records import Message, Prompt, Role
from adversarial_validator.records.improving import Feedback, IssueType, Metric, Severity, Step
from adversarial_validator.source.excerpt import excerpt_of
from adversarial_validator.source.outline import Outline

TEMPERATURE = 0.0
REPLY_TOKENS = 250
MAX_PROMPT_CHARS = 16_000
"""A size well inside the context. A model that still refuses the prompt gets a shorter one."""


def _as_share(confidence: float) -> float:
    """Convert a percentage to a share. Models often give one, and a grammar cannot bound floats."""
    return confidence / 100 if confidence > 1 else confidence


class _Feedback(BaseModel):
    issue_type: IssueType
    severity: Severity
    fix_suggestion: Sentence
    confidence: Annotated[float, Field(ge=0, le=100), AfterValidator(_as_share)]
    pattern_detected: Sentence | None = None


def review(
    asker: Asker, metric: Metric, baseline: float, before: Outline, steps: Sequence[Step]
) -> Feedback | None:
    """Return feedback on the last of `steps`, which set out to beat the version `before`.

    If the history is too long for the prompt, its oldest steps are condensed into a summary.
    """
    asker.announce(Role.REVIEWER, "reviewing the step")
    *earlier, latest = steps
    old, new = excerpt_of(before), excerpt_of(Outline(latest.source, before.name))
    condensed = 0
    while True:
        request = render_prompt(
            "review_step",
            metric=metric,
            baseline=baseline,
            summary=_summary(earlier[:condensed], metric) if condensed else None,
            steps=[*earlier[condensed:], latest],
            before=old.head + old.body,
            after=new.body.strip("\n"),
        )
        is_shortest = condensed == len(earlier)
        if is_shortest or len(request) <= MAX_PROMPT_CHARS:
            try:
                return _feedback(asker, request, condensed)
            except PromptTooLargeError:
                if is_shortest:
                    raise
        # Summarise half of the steps that are still shown in full.
        condensed += (len(earlier) - condensed + 1) // 2


def _feedback(asker: Asker, request: str, condensed: int) -> Feedback | None:
    prompt = Prompt((Message("user", request),), REPLY_TOKENS, TEMPERATURE, asker.seed(0))
    answer = ask_for_json(asker, Role.REVIEWER, prompt, _Feedback)
    if answer is None:
        return None
    pattern = (answer.pattern_detected or "").strip()
    named = None if pattern.lower() in ("", "null", "none") else pattern
    return Feedback(
        answer.issue_type,
        answer.severity,
        answer.fix_suggestion,
        answer.confidence,
        named,
        condensed,
    )


def _summary(steps: Sequence[Step], metric: Metric) -> dict[str, object]:
    values = [step.measurement.value for step in steps if step.measurement]
    given = [step.feedback for step in steps if step.feedback]
    return {
        "count": len(steps),
        "fates": Counter(step.fate for step in steps).most_common(),
        "best": (min if metric.lower_is_better else max)(values, default=None),
        "issues": Counter(feedback.issue_type for feedback in given).most_common(),
        "patterns": Counter(filter(None, (f.pattern_detected for f in given))).most_common(5),
    }
