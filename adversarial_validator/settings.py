"""What a user can choose about a run."""

import math
import re
from dataclasses import dataclass, field
from enum import StrEnum

from adversarial_validator.errors import InputError
from adversarial_validator.records import VALIDATOR_ROLES, Role

DEFAULT_MODEL = "qwen2.5-coder:7b"
SECONDS_WITH_MODEL = 300.0
SECONDS_TO_COMPARE = 30.0
SECONDS_WITHOUT_MODEL = 10.0
WORKFLOW_SECONDS = 1800.0
WRITING_ROUNDS = 3
IMPROVING_ITERATIONS = 5
_VARIABLE = re.compile(r"[A-Za-z_]\w*", re.ASCII)
_RESERVED_VARIABLE = re.compile(r"HOME|PATH|TMPDIR|(PYTHON(?!_)|LD_|DYLD_).*")


class Preset(StrEnum):
    FULL = "full"
    CLASSIC = "classic"


@dataclass(frozen=True, kw_only=True)
class Settings:
    model: str | None = None
    """None means the default model if it can be had, and otherwise no model."""
    generator_model: str | None = None
    adversary_model: str | None = None
    refiner_model: str | None = None
    writer_model: str | None = None
    critic_model: str | None = None
    worker_model: str | None = None
    reviewer_model: str | None = None
    judge_model: str | None = None
    host: str | None = None
    use_model: bool = True
    cache: bool = True
    project_tests: bool = True
    """Whether the project's own tests are run, for examples and to try repairs."""
    preset: str = Preset.FULL
    guided: bool = True
    threshold: float = 90.0
    seed: int = 0
    max_rounds: int = 8
    time_budget: float | None = None
    """Seconds for one function. None means 300, or 10 with no model."""
    python: str | None = None
    """The interpreter that runs the code. None means the project's own, or else ours."""
    threads: int | None = None
    """The CPU threads for the model. None leaves it to Ollama, within the cores that we may use."""
    env: dict[str, str] = field(default_factory=dict, hash=False, repr=False)
    """The environment variables that the code under test sees. It inherits none of the user's."""

    def __post_init__(self) -> None:
        if self.preset not in list(Preset):
            raise InputError(f"Unknown preset {self.preset!r}. Use {' or '.join(Preset)}.")
        if not 0 <= self.threshold <= 100:
            raise InputError(f"The threshold is {self.threshold}. Give a percentage, 0 to 100.")
        if self.time_budget is not None and not 0 < self.time_budget < math.inf:
            raise InputError(f"The time budget is {self.time_budget}. Give seconds above 0.")
        if not 0 <= self.seed < 2**31:
            raise InputError(f"The seed is {self.seed}. Give a number from 0 to {2**31 - 1}.")
        if self.max_rounds < 1:
            raise InputError(f"The round limit is {self.max_rounds}. Give 1 or more.")
        if self.threads is not None and self.threads < 1:
            raise InputError(f"The number of threads is {self.threads}. Give 1 or more.")
        for name, value in self.env.items():
            _require_usable(name, value)
        if self.preset == Preset.CLASSIC and not self.use_model:
            raise InputError("The classic preset needs a model. Drop --no-model or --preset.")

    def named_model(self, role: Role) -> str | None:
        """Return the model that the user chose for a role, if they chose one."""
        own: str | None = getattr(self, f"{role}_model")
        return own or self.model or None

    @property
    def requires_model(self) -> bool:
        """Whether the user asked for a model, so that going on without one would mislead."""
        named = map(self.named_model, VALIDATOR_ROLES)
        return self.use_model and bool(any(named) or self.host or self.preset == Preset.CLASSIC)

    def seconds_allowed(self, has_model: bool) -> float:
        return self.time_budget or (SECONDS_WITH_MODEL if has_model else SECONDS_WITHOUT_MODEL)


def _require_usable(name: object, value: object) -> None:
    """Check one entry of `env`. No message shows a value or a bad name: it may be a secret."""
    if not isinstance(name, str) or not _VARIABLE.fullmatch(name):
        raise InputError("A name in env is not a variable's. Use letters, digits and underscores.")
    if _RESERVED_VARIABLE.fullmatch(name):
        raise InputError(f"The sandbox decides {name} itself. Drop it from env.")
    if not isinstance(value, str) or re.search("[\0\ud800-\udfff]", value):
        raise InputError(f"The value of {name} in env is not plain text. Give a string, in quotes.")
