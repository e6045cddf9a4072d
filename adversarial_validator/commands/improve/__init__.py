"""`advval improve`: making a function measurably better."""

from adversarial_validator.commands.improve.goals import Goal, Judged, Scored, Speed
from adversarial_validator.commands.improve.loop import improving_roles, run_improvement

__all__ = ["Goal", "Judged", "Scored", "Speed", "improving_roles", "run_improvement"]
