"""The Worker: proposes a change, seeing only the current code and its metric."""

from adversarial_validator.agents.conversation import FENCE
from adversarial_validator.agents.prompts import words
from adversarial_validator.agents.proposals import END_OF_CODE, proposal_from
from adversarial_validator.engine.run.asking import Asker
from adversarial_validator.records import Message, Prompt, Role
from adversarial_validator.records.improving import Metric, MetricKind, Step
from adversarial_validator.source.excerpt import excerpt_of
from adversarial_validator.source.outline import Outline

TEMPERATURE = 0.8
"""With no history, only sampling keeps it from making the same proposal at every step."""
MIN_BODY_TOKENS = 600
TRIES = 2


def propose(
    asker: Asker,
    code: Outline,
    metric: Metric,
    value: float,
    step: int,
    advice: str | None,
    rejected: Step | None = None,
) -> Outline | None:
    """With `rejected`, the Worker is shown that proposal and why it failed, and tries again."""
    activity = f"trying again. {rejected.reason}" if rejected else "proposing a change"
    asker.announce(Role.WORKER, activity)
    excerpt = excerpt_of(code)
    request = words(
        "propose", code=excerpt.head + excerpt.body, metric=metric, value=value, advice=advice
    )
    messages = [Message("user", request)]
    if rejected:
        wrong = excerpt_of(Outline(rejected.source, code.name))
        why = f"it differs from the original. {rejected.reason.removesuffix('.')}"
        messages.append(Message("assistant", f"{FENCE}{wrong.head}{wrong.body}\n```"))
        messages.append(Message("user", words("retry", why=why)))
    aim = (
        "Same results, with a faster algorithm." if metric.kind is MetricKind.SPEED else "Improved."
    )
    signature = excerpt.restart.rpartition('"""')[0].rpartition('"""')[0]
    tries = [
        Prompt(
            tuple(messages),
            max(MIN_BODY_TOKENS, len(excerpt.body) // 2),
            TEMPERATURE,
            asker.seed(TRIES * step + attempt),
            f'{FENCE}{signature}"""{aim}"""',
            END_OF_CODE,
        )
        for attempt in range(TRIES)
    ]
    return asker.insist(Role.WORKER, tries, lambda reply: proposal_from(reply, code))
