"""Everything known about one function so far. The agents share it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

from adversarial_validator.arguments import shapes
from adversarial_validator.arguments.domain import Domain
from adversarial_validator.arguments.signature import Scenario
from adversarial_validator.arguments.validity import ValidityScale
from adversarial_validator.arguments.vocabulary import code_vocabulary, prose_vocabulary
from adversarial_validator.inputs.shrinking import shrink, size_of
from adversarial_validator.oracles.usable_examples import ExampleScale
from adversarial_validator.records import Branch, Check, Coverage, Finding, Origin
from adversarial_validator.run.checks import Claim, edge_claims
from adversarial_validator.run.runner import STALLS, Runner, lines_run
from adversarial_validator.sandbox import Outcome, Program, Status
from adversarial_validator.source.namespaces import Namespace
from adversarial_validator.source.outline import Outline, body_lines
from adversarial_validator.spec.examples import Example
from adversarial_validator.spec.statement import read_statement

SMALL_NUMBER = 20
SMALL_CALL_CHARS = 80
SLOW_SECONDS = 0.01
_GROWS_WITH_INPUT = ("RecursionError", "OverflowError", "MemoryError")
Outcomes: TypeAlias = Mapping[Scenario, Outcome]


@dataclass(frozen=True)
class Exhibit:
    """A finding, and the test that fails while it stands."""

    finding: Finding
    check: Check


class Casefile:
    def __init__(
        self, runner: Runner, spec: str, given: Sequence[Example], trusted: Program | None
    ) -> None:
        self.runner = runner
        self.spec = spec
        self.trusted = trusted
        """The implementation that the user supplied to compare with."""
        self.original = Outline(runner.original.source, runner.original.name)
        self.current = self.original
        self.namespace = _namespace_of(runner.original, self.original)
        self.references: list[Outline] = []
        """What the model wrote blind, less those that broke the user's examples."""
        self.references_asked = 0
        self.opinions: dict[str, str | None] = {}
        """What the model, asked outright, says that a call should return."""
        self.example_claims: list[Claim] = []
        self.unchecked: list[str] = []
        """What the user stated that could not be held against the code, each with the reason."""
        self.unusable: list[str] = []
        """The same, for examples that were passed in directly and are wrong in their own text."""
        self.model_claims: list[Claim] = []
        """Expected values that a model stated. Only the classic preset takes them."""
        self.notes: list[str] = []
        self.variability: str | None = None
        """Why the same call can give different results, if it can."""
        self._given = list(given)
        self.seeds: list[Scenario] = []
        self._sizes: dict[Scenario, tuple[object, ...]] = {}
        self._branches: dict[Program, list[Branch]] = {}
        self._largest_number = float("inf")
        self._read()

    def _read(self) -> None:
        module, path = self.namespace.module, self.runner.original.path
        self.statement = read_statement(self.original, self.spec, self._given, module, path)
        self.domain = Domain(self.original, self.statement, self.seeds, self.namespace)
        self.runner.imports = tuple(self.domain.imports.values())
        self.stated_words = prose_vocabulary(self.statement.text)
        self.words = code_vocabulary(self.original) + self.stated_words
        self.validity = ValidityScale(self.domain, self.statement, self.words)
        self.add([*self.domain.examples, *self.domain.sketches, *self.seeds])

    def weigh_examples(self) -> None:
        scale = ExampleScale(self.runner, self.original, self.domain.imports)
        self.example_claims = scale.weigh(self.statement)
        self.unchecked, self.unusable = scale.unchecked, scale.unusable
        self.note(*scale.notes)

    def adopt_example(self, example: Example) -> None:
        self._given.append(example)
        self._read()
        self.weigh_examples()

    def adopt_seeds(self, seeds: Sequence[Scenario]) -> None:
        self.seeds += seeds
        self._read()

    def note(self, *notes: str) -> None:
        self.notes += [note for note in notes if note not in self.notes]

    def is_new(self, candidate: Scenario) -> bool:
        """Not tried yet, inside the stated limits, and smaller than what proved too slow."""
        return (
            candidate not in self._sizes
            and self.domain.admits(candidate)
            and (magnitude(candidate) < self._largest_number or candidate in self.domain.examples)
        )

    def add(self, inputs: Iterable[Scenario]) -> list[Scenario]:
        """Keep and return the new inputs that the function may be given."""
        new = [candidate for candidate in dict.fromkeys(inputs) if self.is_new(candidate)]
        self._sizes.update((candidate, size_of(candidate)) for candidate in new)
        return new

    @property
    def inputs(self) -> list[Scenario]:
        """Smallest first."""
        return sorted(self._sizes, key=self._sizes.__getitem__)

    @property
    def inputs_as_made(self) -> list[Scenario]:
        return list(self._sizes)

    @property
    def plain_inputs(self) -> list[Scenario]:
        return [candidate for candidate in self.inputs if self.validity(candidate)]

    @property
    def program(self) -> Program:
        return self.runner.version(self.current.source)

    def claims(self, inputs: Sequence[Scenario] | None = None) -> list[Claim]:
        """The user's examples, then their edge rules applied to the plain inputs."""
        stated = {claim.call for claim in self.example_claims}
        plain = self.plain_inputs if inputs is None else [i for i in inputs if self.validity(i)]
        from_rules = edge_claims(self.statement.edge_rules, plain)
        return [*self.example_claims, *(claim for claim in from_rules if claim.call not in stated)]

    def observe(
        self, inputs: Sequence[Scenario] | None = None, code: Outline | None = None
    ) -> Outcomes:
        """What the current code, or another version, does; with coverage."""
        program = self.runner.version((code or self.current).source)
        outcomes = self._run(program, self.inputs if inputs is None else inputs, measure=True)
        for candidate, outcome in outcomes.items():
            is_slow = outcome.status in STALLS or outcome.seconds > SLOW_SECONDS
            if is_slow and magnitude(candidate) > SMALL_NUMBER and self.validity(candidate):
                self._largest_number = min(self._largest_number, magnitude(candidate))
        return outcomes

    def consult(self, other: Program | Outline, inputs: Sequence[Scenario]) -> Outcomes:
        """What another implementation does."""
        program = self.runner.version(other.source) if isinstance(other, Outline) else other
        return self._run(program, inputs, measure=False)

    def _run(self, program: Program, inputs: Sequence[Scenario], *, measure: bool) -> Outcomes:
        found: dict[Scenario, Outcome] = {}
        # Apart, so that stalls on doubtful inputs do not keep plain ones from running.
        for is_plain in (True, False):
            batch = [i for i in inputs if bool(self.validity(i)) is is_plain]
            calls = [candidate.call for candidate in batch]
            found.update(zip(batch, self.runner.run(program, calls, measure=measure), strict=True))
        return {i: found[i] for i in inputs if found[i].status is not Status.NOT_RUN}

    def claim_outcomes(self, claims: Sequence[Claim], code: Outline | None = None) -> list[Outcome]:
        """Only the calls that the user wrote are waited for."""
        program = self.runner.version((code or self.current).source)
        stated = [claim.call for claim in claims if claim.origin is Origin.USER]
        self.runner.run_patiently(program, stated, measure=True)
        return self.runner.run(program, [claim.call for claim in claims], measure=True)

    def judged(self, inputs: Sequence[Scenario]) -> Outcomes:
        """What the current code does, where that can be held against it."""
        return {
            candidate: outcome
            for candidate, outcome in self.observe(inputs).items()
            if is_telling(candidate, outcome)
        }

    def smallest(
        self,
        failing: Sequence[Scenario],
        still_failing: Callable[[Sequence[Scenario]], Iterable[Scenario]],
    ) -> Scenario:
        """The surest of the failing inputs, shrunk without becoming less sure."""
        level = max(map(self.validity, failing))
        start = min((i for i in failing if self.validity(i) == level), key=size_of)

        def first_failing(smaller: Sequence[Scenario]) -> Scenario | None:
            as_sure = [candidate for candidate in smaller if self.validity(candidate) >= level]
            return next(iter(still_failing(as_sure)), None)

        shrunk = shrink(start, self.domain, first_failing)
        self.add([shrunk])
        return shrunk

    def branches(self) -> list[Branch]:
        if self.program not in self._branches:
            self._branches[self.program] = self.runner.branches(self.program)
        return self._branches[self.program]

    def coverage(self, outcomes: Sequence[Outcome]) -> Coverage:
        arcs = frozenset().union(*(outcome.arcs for outcome in outcomes))
        branches = self.branches()
        missed = tuple(branch for branch in branches if (branch.line, branch.to_line) not in arcs)
        if not branches:
            has_run = lines_run(outcomes) & body_lines(self.current.function)
            return Coverage(100.0 if has_run else 0.0)
        reached = tuple(branch for branch in branches if (branch.line, branch.to_line) in arcs)
        return Coverage(100 * len(reached) / len(branches), len(branches), missed, reached)

    def total_coverage(self) -> Coverage:
        stated = self.claim_outcomes([*self.example_claims, *self.model_claims])
        return self.coverage([*self.observe().values(), *stated])

    def exhibit(self, finding: Finding, check: Check) -> Exhibit:
        line = finding.line or self.current.function.lineno
        return Exhibit(replace(finding, line=line), check)


def _namespace_of(program: Program, outline: Outline) -> Namespace:
    is_package = program.path is not None and program.path.name == "__init__.py"
    return Namespace(outline.tree, program.module, program.import_root, is_package=is_package)


def is_telling(candidate: Scenario, outcome: Outcome) -> bool:
    """The outcome is the code's own doing, and not the sandbox's or the input's sheer size."""
    if outcome.status is Status.FORBIDDEN or outcome.touched_files:
        return False
    is_costly = outcome.status in STALLS or outcome.exception in _GROWS_WITH_INPUT
    return not is_costly or (
        magnitude(candidate) <= SMALL_NUMBER and len(candidate.call) < SMALL_CALL_CHARS
    )


def magnitude(candidate: Scenario) -> float:
    return max(map(abs, shapes.numbers_in(list(candidate.values.values()))), default=0)
