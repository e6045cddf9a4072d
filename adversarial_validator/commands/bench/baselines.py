"""Two plain baselines: the model is asked once, and its answer is taken unchecked."""

from collections.abc import Mapping
from contextlib import suppress

from adversarial_validator.agents.conversation import Conversation
from adversarial_validator.agents.prompts import render_prompt
from adversarial_validator.agents.proposals import graft_from
from adversarial_validator.commands.bench.plan import Baseline
from adversarial_validator.engine.run.budget import Budget
from adversarial_validator.engine.run.context import RunContext
from adversarial_validator.errors import OutOfTimeError
from adversarial_validator.events import Listener, RoundStarted, RunFinished
from adversarial_validator.models import Model
from adversarial_validator.records import Result, Role, StopReason, Verdict
from adversarial_validator.settings import Settings
from adversarial_validator.source.outline import Outline
from adversarial_validator.source.patches import make_patch
from adversarial_validator.source.targets import Target

TEMPERATURE = 0.2


def run_baseline(
    baseline: Baseline,
    target: Target,
    settings: Settings,
    models: Mapping[Role, Model],
    emit: Listener,
) -> Result:
    """Ask the model once. Any change to the code counts as a claim to have fixed a bug."""
    code = Outline(target.file.text, target.name)
    budget = Budget(settings.seconds_allowed(has_model=True), may_grow=settings.time_budget is None)
    context = RunContext(budget, models, settings.seed, [emit])
    asker = context.asker
    talk = Conversation.about(code, "")
    if baseline is Baseline.FIX_ONCE:
        prompt = talk.revision(render_prompt("fix_once"), TEMPERATURE, asker.seed(0))
    else:
        prompt = talk.blind_rewrite(TEMPERATURE, asker.seed(0))
    emit(RoundStarted(0))
    answer, stop_reason = None, StopReason.TIME_BUDGET
    with suppress(OutOfTimeError):
        answer = asker.ask(Role.REFINER, [prompt], lambda reply: graft_from(reply, code))
        stop_reason = StopReason.MAX_ROUNDS
    fixed = answer.source if answer and answer.hunks else None
    unfixed = Verdict.PASSED if answer else Verdict.INCONCLUSIVE
    result = Result(
        target.label,
        Verdict.FIXED if fixed else unfixed,
        "The model was asked once, and nothing was checked.",
        stop_reason,
        source=code.source,
        fixed_source=fixed,
        patch=fixed and make_patch(code.source, fixed, target.file_label),
        guided=False,
        model_seconds=round(asker.seconds, 3),
    )
    result = context.with_costs(result)
    emit(RunFinished(result))
    return result
