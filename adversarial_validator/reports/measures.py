"""A metric's values, and the use of a model, in words."""

from adversarial_validator.records import Result
from adversarial_validator.records.improving import Metric, MetricKind
from adversarial_validator.records.workflows import WorkflowResult
from adversarial_validator.reports.text import counted

_UNITS = ((1.0, "s"), (1e-3, "ms"), (1e-6, "us"), (1e-9, "ns"))


def value_in_words(metric: Metric, value: float) -> str:
    if metric.kind is not MetricKind.SPEED:
        return f"{value:,.0f}" if 1e4 <= abs(value) < 1e15 else f"{value:.4g}"
    rounded = float(f"{value:.3g}")
    size, unit = next((pair for pair in _UNITS if rounded >= pair[0]), _UNITS[-1])
    return f"{rounded / size:g} {unit}"


def change_in_words(metric: Metric, before: float, after: float) -> str:
    """Describe the change in a sentence, without the full stop."""
    old, new = (value_in_words(metric, value) for value in (before, after))
    if metric.kind is MetricKind.SPEED:
        factor = f" ({float(f'{before / after:.3g}'):,g} times as fast)" if after < before else ""
        return f"CPU time went from {old} to {new}{factor}"
    subject = "The model-judged rating" if metric.kind is MetricKind.MODEL_JUDGED else "The score"
    if before == after:
        return f"{subject} stayed at {old}"
    if old == new:  # Rounding would hide the change.
        old, new = repr(before), repr(after)
    return f"{subject} went from {old} to {new}"


def model_use(result: Result | WorkflowResult) -> str:
    if not result.models:
        return "none"
    names = ", ".join(dict.fromkeys(identity.name for identity in result.models.values()))
    parts = [counted(sum(result.model_calls.values()), "call")]
    parts.append(f"{counted(result.tokens_read, 'token')} read")
    parts.append(f"{result.tokens_generated:,} written")
    if result.cached_calls:
        parts.append(f"{result.cached_calls} from the cache")
    if result.unusable_replies:
        parts.append(counted(result.unusable_replies, "unusable reply", "unusable replies"))
    return f"{names}: {', '.join(parts)}"
