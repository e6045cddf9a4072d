"""The Worker, which proposes an improvement, seeing only the current code and its metric."""

from adversarial_validator.agents.conversation import FENCE
from adversarial_validator.agents.prompts import render_prompt
from adversarial_validator.agents.proposals import END_OF_CODE, proposal_from
from adversarial_validator.engine.run.asking import Asker
from adversarial_validator.records import Message, Prompt, Role
from adversarial_validator.records.improving import Metric, MetricKind, Step
from adversarial_validator.source.excerpt import excerpt_of
from adversarial_validator.source.outline import Outline

TEMPERATURE = 0.8
"""The Worker sees no history, so only sampling keeps it from repeating one proposal."""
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
    """Return a new version of `code`. A `rejected` step is shown to the model, with the reason."""
    activity = f"trying again. {rejected.reason}" if rejected else "proposing a change"
    asker.announce(Role.WORKER, activity)
    excerpt = excerpt_of(code)
    request = render_prompt(
        "propose", code=excerpt.head + excerpt.body, metric=metric, value=value, advice=advice
    )
    messages = [Message("user", request)]
    if rejected:
        wrong = excerpt_of(Outline(rejected.source, code.name))
        why = f"it differs from the original. {rejected.reason.removesuffix('.')}"
        messages.append(Message("assistant", f"{FENCE}{wrong.head}{wrong.body}\n```"))
        messages.append(Message("user", render_prompt("retry", why=why)))
    is_timed = metric.kind is MetricKind.SPEED
    aim = "Same results, with a faster algorithm." if is_timed else "Improved."
    # The reply opens with the signature, and the aim in place of the docstring.
    signature = excerpt.restart.rsplit('"""', 2)[0]
    opening = f'{FENCE}{signature}"""{aim}"""'
    max_tokens = max(MIN_BODY_TOKENS, len(excerpt.body) // 2)
    seeds = [asker.seed(TRIES * step + attempt) for attempt in range(TRIES)]
    tries = [Prompt((*messages,), max_tokens, TEMPERATURE, s, opening, END_OF_CODE) for s in seeds]
    return asker.insist(Role.WORKER, tries, lambda reply: proposal_from(reply, code))
