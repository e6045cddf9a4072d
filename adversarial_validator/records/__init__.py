"""What a validation finds, as plain data.

Calls and values are held as Python source text, which JSON stores without loss.
"""

from dataclasses import dataclass, field
from enum import StrEnum


class Verdict(StrEnum):
    PASSED = "passed"
    FIXED = "fixed"
    BUG = "bug"
    INCONCLUSIVE = "inconclusive"
    SKIPPED = "skipped"


class StopReason(StrEnum):
    PASSED = "passed"
    COVERAGE_PLATEAU = "coverage_plateau"
    NO_REPAIR = "no_repair"
    STALLED = "stalled"
    MAX_ROUNDS = "max_rounds"
    TIME_BUDGET = "time_budget"
    INTERRUPTED = "interrupted"
    ERROR = "error"


class Role(StrEnum):
    GENERATOR = "generator"
    ADVERSARY = "adversary"
    REFINER = "refiner"
    WRITER = "writer"
    CRITIC = "critic"
    WORKER = "worker"
    REVIEWER = "reviewer"
    JUDGE = "judge"


VALIDATOR_ROLES = (Role.GENERATOR, Role.ADVERSARY, Role.REFINER)


class Grade(StrEnum):
    CONFIRMED = "confirmed"
    LIKELY = "likely"
    QUESTION = "question"


class Fault(StrEnum):
    WRONG_VALUE = "wrong_value"
    CRASH = "crash"
    HANG = "hang"
    WRONG_TYPE = "wrong_type"
    CHANGED_ARGUMENT = "changed_argument"
    LEAKED_STATE = "leaked_state"
    WRONG_CALLS = "wrong_calls"


@dataclass(frozen=True)
class Finding:
    """One call on which the code is, or may be, wrong."""

    grade: Grade
    fault: Fault
    call: str
    expected: str
    """A value as source text where one is known, else words such as "a result"."""
    actual: str
    """A value as source text, else words such as "raises IndexError: ..."."""
    basis: str
    """Why we believe `expected`, as a sentence."""
    line: int | None = None
    suspicion: int = field(default=0, compare=False)
    """Ranks questions: the one with the higher value is likelier to be a bug."""
    patch: str | None = field(default=None, compare=False)
    """For a question, the repair that would follow if `expected` is right."""
    example_if_bug: str | None = field(default=None, compare=False)
    """For a question about a property, an example that demands the property of this call."""

    @property
    def is_bug(self) -> bool:
        return self.grade is not Grade.QUESTION


@dataclass(frozen=True)
class Branch:
    """A jump between two lines of the file. A negative `to_line` leaves the function."""

    line: int
    to_line: int
    description: str
    """The jump in words, such as "line 4: `n < 0` was never true"."""


@dataclass(frozen=True)
class Coverage:
    percent: float = 0.0
    branches: int = 0
    missed: tuple[Branch, ...] = ()
    reached: tuple[Branch, ...] = ()


class RepairMethod(StrEnum):
    SMALL_EDIT = "small_edit"
    ADAPTED = "adapted"
    """Only the lines of a reference that fix the bug were borrowed."""
    MODEL = "model"
    REWRITE = "rewrite"


@dataclass(frozen=True)
class Repair:
    method: RepairMethod
    description: str
    rests_on_one_sentence: bool = False
    """Whether the only evidence of the bug is one example in prose, which may itself be wrong."""


class Origin(StrEnum):
    """Where a test's expectation comes from."""

    USER = "user"
    USER_REFERENCE = "user_reference"
    MODEL_REFERENCES = "model_references"
    MODEL_CLAIM = "model_claim"
    GENERAL_RULE = "general_rule"
    CURRENT_BEHAVIOUR = "current_behaviour"


class Expectation(StrEnum):
    """What a test asserts about its call, and so what its `expected` holds."""

    EQUALS = "equals"
    """A value; floats compare approximately at any depth, and NaN equals NaN."""
    YIELDS = "yields"
    """A list of an iterator's first items. A list shorter than the sandbox draws is all of them."""
    PRINTS = "prints"
    """A string literal: standard output, without surrounding white space."""
    RAISES = "raises"
    """The name of an exception class."""
    COMPLETES = "completes"
    """Nothing: the call must return."""
    HAS_TYPE = "has_type"
    """The second argument of `isinstance`."""
    KEEPS_ARGUMENTS = "keeps_arguments"
    """Nothing: the call must leave its arguments as they were."""
    REPEATS = "repeats"
    """Nothing: the call must give the same result twice."""


@dataclass(frozen=True)
class Check:
    """What one call must do. Each check in a `Suite` becomes a test."""

    call: str
    expectation: Expectation
    expected: str
    origin: Origin
    reason: str = ""
    """Why the test is kept, in a few words, such as "exposes the bug"."""
    guarded: bool = False
    """Whether the call hung on some version of the code, so that its test needs a limit."""
    basis: str = ""
    """Why we believe `expected`, as a sentence."""
    doctest: str = ""
    """The `>>>` line that states this check, if there is one."""
    doctest_output: str = ""
    """The doctest's expected output, if `call` runs the doctest and returns True or its output."""
    behaviour: str = ""
    """Words for the test's name, such as "when amount is 0"."""
    is_loose: bool = False
    """Whether the value matches `expected` only loosely, like 1 and True, or 4.0000000001 and 4."""


@dataclass(frozen=True)
class Property:
    """One emitted Hypothesis test: `expectation` holds for `call` over `strategies`."""

    call: str
    """A call whose arguments are the keys of `strategies`."""
    strategies: dict[str, str]
    """Source text that uses `st` for `hypothesis.strategies`."""
    assumptions: tuple[str, ...]
    expectation: Expectation
    expected: str
    behaviour: str = ""
    """Words for the test's name."""


@dataclass(frozen=True)
class Suite:
    """The tests of the final code, ready to be written as a pytest file."""

    module: str = ""
    """The dotted name under which the target's file is imported."""
    import_root: str | None = None
    """The folder to put on `sys.path`. None for pasted code."""
    imports: tuple[str, ...] = ()
    """Import statements for every name that the tests use, the target's included."""
    is_async: bool = False
    checks: tuple[Check, ...] = ()
    properties: tuple[Property, ...] = ()
    mutants: int = 0
    mutants_killed: int = 0
    project_names: tuple[str, ...] = ()
    """The top-level names of the project's modules that the tests may load."""
    is_pure: bool = False
    """Whether none of the code that the tests load can act outside its process."""
    import_has_effects: bool = False
    """Whether importing the code used or looked for files, or registered exit handlers."""
    variables: tuple[str, ...] = ()
    """The `--env` variables that the code read, by name. Their values are never stored."""
    is_context_manager: bool = False
    """Whether the tests must enter what the function returns, and check the value it yields."""
    search_path: tuple[str, ...] = ()
    """More folders for `sys.path`, from pytest's `pythonpath`."""
    omitted: tuple[str, ...] = ()
    """The first lines of the top-level statements that the tests must not run."""
    is_import_plain: bool = False
    """Whether importing the code does the same on any machine."""
    parameters: tuple[str, ...] = ()
    """The names of the arguments that can be given by position."""
    gives_iterator: bool = False
    """Whether a call does its work, or fails, only as its items are drawn."""
    unset: tuple[str, ...] = ()
    """Environment variables whose defaults the tests assume. Tests are skipped if one is set."""
    warns: bool = False
    """Whether some call gives a warning, which the project's settings may turn into an error."""
    time_zone: str = ""
    """The time zone in which the expected values were seen, if some depend on it."""
    state: tuple[str, ...] = ()
    """The module's variables that each test must find as the import left them."""
    is_set_up: bool = False
    """Whether the code ran with the project's plugins, `conftest.py` or other set-up."""
    first_imports: tuple[str, ...] = ()
    """Modules that must be imported before the code is."""
    manage_script: str = ""
    """The path of Django's manage.py, if the code needs what that sets up."""


@dataclass(frozen=True)
class Message:
    role: str
    content: str


@dataclass(frozen=True)
class Prompt:
    """One request to a model."""

    messages: tuple[Message, ...]
    max_tokens: int
    temperature: float
    seed: int
    opening: str = ""
    """The start of the reply, which we write and the model continues."""
    stop: tuple[str, ...] = ()
    """Where to stop, when the model continues `opening`."""
    json_schema: str | None = None
    """The shape that the reply must have, as JSON text."""

    @property
    def text(self) -> str:
        """Everything that the model reads before it writes, without the chat template's tokens."""
        return "\n".join([*(message.content for message in self.messages), self.opening])


@dataclass(frozen=True)
class Reply:
    text: str
    """The whole reply, including the prompt's opening if the model continued it."""
    tokens: int
    seconds: float
    """How long the model took when it wrote this, even if it now comes from the cache."""
    cut_off: bool = False
    cached: bool = False
    failed: bool = False
    """Whether the reply added nothing, or the server broke it off. Such a reply is never cached."""
    only_thought: bool = False
    """Whether it failed because the model wrote only its thinking, and no answer."""
    logprobs: dict[str, float] = field(default_factory=dict, hash=False)
    """For a one-token reply, the log-probabilities of the top tokens, if the server gives them."""
    tokens_read: int = 0
    """The prompt's tokens, minus an estimate of those that the server had cached."""
    reading_seconds: float = 0.0
    """The part of `seconds` before the first token."""


@dataclass(frozen=True)
class ModelIdentity:
    name: str
    digest: str
    server_version: str


@dataclass(frozen=True)
class Result:
    """The outcome of validating one function."""

    target: str
    verdict: Verdict
    reason: str
    """The verdict explained in a sentence."""
    stop_reason: StopReason
    findings: tuple[Finding, ...] = ()
    """Bugs first, then questions."""
    notes: tuple[str, ...] = ()
    source: str = ""
    """The whole file as it was given."""
    fixed_source: str | None = None
    patch: str | None = None
    encoding: str = "utf-8"
    """The encoding in which `fixed_source` and `patch` must be written."""
    repairs: tuple[Repair, ...] = ()
    first_line: int = 0
    last_line: int = 0
    """The function's lines in the final code, which `missed_branches` also refers to."""
    guided: bool = True
    branch_coverage: float = 0.0
    branches: int = 0
    missed_branches: tuple[Branch, ...] = ()
    inputs_tried: int = 0
    inputs_until_bug: int | None = None
    """How many inputs had been made when one first showed the bug."""
    trusted_values: int = 0
    suite: Suite = Suite()
    models: dict[str, ModelIdentity] = field(default_factory=dict)
    """The model of each role. Empty for a run with no model."""
    model_calls: dict[str, int] = field(
        default_factory=lambda: {role.value: 0 for role in VALIDATOR_ROLES}
    )
    cached_calls: int = 0
    unusable_replies: int = 0
    tokens_generated: int = 0
    tokens_read: int = 0
    model_seconds: float = 0.0
    """The part of `seconds` spent waiting for the model."""
    seconds: float = 0.0
    cut_short: bool = False
    """Whether the clock or a failure stopped some work, so that another run could find more."""
    reused: bool = False
    """Whether this comes from an earlier run, since nothing that the function needs has changed."""

    @property
    def has_bug(self) -> bool:
        return self.verdict in (Verdict.BUG, Verdict.FIXED)
