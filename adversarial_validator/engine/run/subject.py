"""Defines the subject: one version of one function, with what is known about its intent."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from types import MappingProxyType

from adversarial_validator.engine.arguments.classes import LiveTypes
from adversarial_validator.engine.arguments.domain import Domain
from adversarial_validator.engine.arguments.regularities import Regularities
from adversarial_validator.engine.arguments.scenario import Scenario
from adversarial_validator.engine.arguments.validity import ValidityRater
from adversarial_validator.engine.arguments.vocabulary import (
    Vocabulary,
    code_vocabulary,
    prose_vocabulary,
)
from adversarial_validator.engine.run.checks import edge_checks
from adversarial_validator.project.spec.examples import Example, Recorded
from adversarial_validator.project.spec.statement import Statement, read_statement
from adversarial_validator.records import Check
from adversarial_validator.sandbox import Program, Setup
from adversarial_validator.sandbox.values import pauses_in
from adversarial_validator.source.namespaces import Namespace
from adversarial_validator.source.outline import Outline


@dataclass(frozen=True)
class References:
    """What the model has said about the function, mostly without seeing its body."""

    written: tuple[Outline, ...] = ()
    """The model's implementations, without those that broke the user's examples."""
    asked: int = 0
    opinions: Mapping[str, str | None] = field(default_factory=dict)
    """For each call that the model was asked about, what it says the result should be."""
    tests: tuple[Check, ...] = ()
    """The assertions in the model's tests."""
    preferences: Mapping[str, tuple[float, ...]] = field(default_factory=dict)
    """For each version's source, how far the model preferred the reference that disputes it.

    Each is from -1 to 1. The first showed the reference before the code, and the second after it.
    """


@dataclass(frozen=True, eq=False)
class Subject:
    """The function under test. A repair, an answer or a model's reply makes a new subject."""

    code: Outline
    program: Program
    original: Outline
    """The code as it was given."""
    namespace: Namespace
    spec: str
    given: tuple[Example, ...]
    recorded: Recorded
    seeds: tuple[Scenario, ...]
    """Ordinary calls, which the model wrote or which were found by trial."""
    statement: Statement
    domain: Domain
    validity: ValidityRater
    stated_words: Vocabulary
    words: Vocabulary
    """The numbers and strings in the statement and in the original code."""
    trusted: Program | None = None
    """The implementation that the user supplied to compare with."""
    examples: tuple[Check, ...] = ()
    """The user's examples that can be held against the code."""
    unchecked: tuple[str, ...] = ()
    """The user's statements that cannot be checked, each with the reason."""
    references: References = References()
    model_checks: tuple[Check, ...] = ()
    """Expected values that a model stated. Only the classic preset takes them."""
    variability: str | None = None
    """Why the same call can give different results, if it can."""
    properties: tuple[str, ...] = ()
    """The user's properties, as they were passed in."""
    is_compared: bool = False
    """Whether it is compared with another version. Leading asserts are then not preconditions."""
    live: LiveTypes = field(default_factory=LiveTypes)

    @property
    def shown(self) -> list[Scenario]:
        """The scenarios that are known before any search."""
        return [*self.domain.examples, *self.domain.sketches, *self.seeds]

    @cached_property
    def regularities(self) -> Regularities:
        return Regularities(self.shown)

    @property
    def blind_source(self) -> str:
        """A phrase for messages that says what a reference is written from."""
        return f"from the {'docstring' if self.statement.text else 'name'} alone"

    def plain(self, scenarios: Iterable[Scenario]) -> list[Scenario]:
        """Return the scenarios whose validity is better than doubtful."""
        return list(filter(self.validity, scenarios))

    def stated_checks(self, scenarios: Iterable[Scenario]) -> list[Check]:
        """Return the user's examples, then their edge rules applied to the plain scenarios."""
        rules, stated = self.statement.edge_rules, {check.call for check in self.examples}
        from_rules = edge_checks(rules, self.plain(scenarios)) if rules else ()
        return [*self.examples, *(check for check in from_rules if check.call not in stated)]

    def with_code(self, code: Outline) -> "Subject":
        return replace(self, code=code, program=replace(self.program, source=code.source))

    def with_setup(self, setup: Setup | None) -> "Subject":
        return replace(self, program=replace(self.program, setup=setup))

    def sibling(self, name: str) -> "Subject":
        """Return the subject for another function in this version's module."""
        # A test is paused at a call of its own function, so no other can use that moment.
        written = tuple(e for e in self.recorded.get(name, ()) if not pauses_in(e.call))
        recorded = {**self.recorded, name: written}
        live = replace(self.live, callee="")
        other = read_subject(replace(self.program, name=name), recorded=recorded, live=live)
        imports = tuple(dict.fromkeys(self.program.imports + other.program.imports))
        return replace(other, program=replace(other.program, imports=imports))

    def told(self, given: Sequence[Example] = (), seeds: Sequence[Scenario] = ()) -> "Subject":
        """Read the subject again with more examples or seeds, which may change its domain."""
        program = replace(self.program, source=self.original.source)
        given, seeds = (*self.given, *given), (*self.seeds, *seeds)
        known = self.trusted, seeds, self.recorded, self.properties
        read = read_subject(
            program, self.spec, given, *known, is_compared=self.is_compared, live=self.live
        )
        return replace(
            read.with_code(self.code),
            examples=self.examples,
            unchecked=self.unchecked,
            references=self.references,
            model_checks=self.model_checks,
            variability=self.variability,
        )


def read_subject(
    program: Program,
    spec: str = "",
    given: Sequence[Example] = (),
    trusted: Program | None = None,
    seeds: Sequence[Scenario] = (),
    recorded: Recorded = MappingProxyType({}),
    properties: Sequence[str] = (),
    *,
    is_compared: bool = False,
    live: LiveTypes | None = None,
) -> Subject:
    """Build a subject from the source alone, without running anything."""
    code = Outline(program.source, program.name)
    is_package = program.path is not None and program.path.name == "__init__.py"
    namespace = Namespace(code.tree, program.module, program.import_root, is_package=is_package)
    examples = [*given, *recorded.get(program.name, ())]
    is_compared = is_compared or trusted is not None
    place = program.module, program.path
    statement = read_statement(
        code, spec, examples, *place, properties, asserts_are_preconditions=not is_compared
    )
    live = live or LiveTypes()
    domain = Domain(code, statement, seeds, namespace, live)
    # A sequence of calls, or a relation, uses the values that siblings were given.
    of_siblings = (pair for calls in recorded.values() for each in calls for pair in each.imports)
    domain.imports = dict(of_siblings) | domain.imports
    imports = tuple(domain.imports.values())
    stated_words = prose_vocabulary(statement.text)
    words = code_vocabulary(code) + stated_words
    return Subject(
        code=code,
        program=replace(program, imports=imports),
        original=code,
        namespace=namespace,
        spec=spec,
        given=tuple(given),
        recorded=recorded,
        seeds=tuple(seeds),
        statement=statement,
        domain=domain,
        validity=ValidityRater(domain, statement, words),
        stated_words=stated_words,
        words=words,
        trusted=trusted and replace(trusted, imports=imports),
        properties=tuple(properties),
        is_compared=is_compared,
        live=live,
    )
