"""From a function to a measurably better one."""

from adversarial_validator.commands.improve.goals import Goal, Judged, Scored, Speed
from adversarial_validator.commands.improve.loop import improving_roles, run_improvement

__all__ = ["Goal", "Judged", "Scored", "Speed", "improving_roles", "run_improvement"]
