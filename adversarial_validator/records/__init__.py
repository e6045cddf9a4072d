"""What a validation finds, as plain data.

Calls and values are held as Python source text, which survives JSON whole.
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
    """Of two questions, the one with more is likelier to be a bug."""
    patch: str | None = field(default=None, compare=False)
    """For a question, the repair that would follow if `expected` is right."""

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
    """The lines of a reference that make the difference."""
    MODEL = "model"
    REWRITE = "rewrite"


@dataclass(frozen=True)
class Repair:
    method: RepairMethod
    description: str
    rests_on_one_sentence: bool = False
    """The only evidence of the bug is one example in prose, which may itself be the mistake."""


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
    """A list of an iterator's first items. If fewer than the sandbox draws, it ends there."""
    PRINTS = "prints"
    """A string literal: standard output, less surrounding white space."""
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
    """What one call must do. Those of a `Suite` are its tests."""

    call: str
    expectation: Expectation
    expected: str
    origin: Origin
    reason: str = ""
    """Why the test is kept, in a few words, such as "exposes the bug"."""
    guarded: bool = False
    """The call ran without end on some version of the code, so it needs a limit."""
    basis: str = ""
    """Why we believe `expected`, as a sentence."""
    doctest: str = ""
    """The `>>>` line that states it, if one does."""
    doctest_output: str = ""
    """What that line should show, if `call` runs it and so gives True or else what it printed."""
    behaviour: str = ""
    """For the test's name, such as "when amount is 0"."""
    is_loose: bool = False
    """The code's value only counts as `expected`, as 1 does for True or 4.000000000000001 for 4."""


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
    """For the test's name."""


@dataclass(frozen=True)
class Suite:
    """The tests of the final code, ready to be written as a pytest file."""

    module: str = ""
    """The dotted name under which the target's file is imported."""
    import_root: str | None = None
    """The folder to put on `sys.path`. None for a paste."""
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
    """None of that code has a means of acting outside its process."""
    import_has_effects: bool = False
    """On import, it used or looked for files, or left work for the exit."""
    variables: tuple[str, ...] = ()
    """The names of the given variables that the code read. Their values are never stored."""
    is_context_manager: bool = False
    """The tests enter and leave what the function returns, and its value is what it yields."""
    search_path: tuple[str, ...] = ()
    """More folders for `sys.path`, from pytest's `pythonpath`."""
    omitted: tuple[str, ...] = ()
    """The first lines of the top-level statements that the tests must not run."""
    is_import_plain: bool = False
    """Importing it takes the same course on any machine."""
    parameters: tuple[str, ...] = ()
    """The names of the arguments that can be given by position."""
    gives_iterator: bool = False
    """So a call does its work, or fails, only as its items are drawn."""
    unset: tuple[str, ...] = ()
    """Variables whose defaults the tests rest on. They are skipped where one is set."""
    warns: bool = False
    """Some call gives a warning, which the project's settings may turn into an error."""
    time_zone: str = ""
    """The one in which the values were seen, if some depend on it."""
    state: tuple[str, ...] = ()
    """The module's variables that each test must find as the import left them."""
    is_set_up: bool = False
    """The code ran with the project's plugins, `conftest.py` or other set-up."""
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
    """The start of the reply, written for the model."""
    stop: tuple[str, ...] = ()
    """Where to stop, when the model continues `opening`."""
    json_schema: str | None = None
    """The shape that the reply must have, as JSON text."""

    @property
    def text(self) -> str:
        """All that the model must have read before it writes, less the template's own tokens."""
        return "\n".join([*(message.content for message in self.messages), self.opening])


@dataclass(frozen=True)
class Reply:
    text: str
    """The whole reply: with the prompt's opening, if the model continued it."""
    tokens: int
    seconds: float
    """How long the model took when it wrote this, even if it now comes from the cache."""
    cut_off: bool = False
    cached: bool = False
    failed: bool = False
    """It added nothing to its opening, or the server broke it off. It is never stored."""
    only_thought: bool = False
    """It failed because the model thought and gave no answer."""
    logprobs: dict[str, float] = field(default_factory=dict, hash=False)
    """For a reply of one token, the likeliest tokens. Empty if the server does not tell."""
    tokens_read: int = 0
    """The prompt's tokens, less an estimate of those that the server had from the last request."""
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
    """By role. Empty for a run with no model."""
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
    """The clock or a failure stopped some of the work, so another run could find more."""
    reused: bool = False
    """Taken from an earlier run, as nothing that the function depends on has changed."""

    @property
    def has_bug(self) -> bool:
        return self.verdict in (Verdict.BUG, Verdict.FIXED)
