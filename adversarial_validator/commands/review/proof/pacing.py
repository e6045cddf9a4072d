"""Sharing a review's time among its functions."""

import ast

from adversarial_validator.commands.workflow import WorkflowRun
from adversarial_validator.engine.run.budget import Budget
from adversarial_validator.source.outline import Outline, last_name
from adversarial_validator.source.targets import Target

SECONDS_FOR_EACH = 60.0
SECONDS_IF_IT_SLEEPS = 15.0


def budget_for(run: WorkflowRun, target: Target) -> Budget:
    run.budget.check()
    code = Outline(target.file.text, target.name)
    parts = (node for part in (code.function, *code.helpers) for node in ast.walk(part))
    sleeps = any(last_name(node) == "sleep" for node in parts)
    budget = Budget(SECONDS_IF_IT_SLEEPS if sleeps else SECONDS_FOR_EACH)
    budget.deadline = min(budget.deadline, run.budget.deadline)
    return budget
