"""One version of a function, in a sandbox that sees only that version's tree."""

import ast
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from types import MappingProxyType

from adversarial_validator.arguments.scenario import Scenario
from adversarial_validator.commands.review.versions import Versions
from adversarial_validator.commands.workflow import WorkflowRun
from adversarial_validator.errors import InputError, LoadError
from adversarial_validator.oracles.recorded_calls import with_faithful_recordings
from adversarial_validator.oracles.usable_examples import with_usable_examples
from adversarial_validator.oracles.versions.pair import NO_EVIDENCE, Version
from adversarial_validator.orchestrator import program_of
from adversarial_validator.run.budget import Budget
from adversarial_validator.run.corpus import Corpus
from adversarial_validator.run.outcomes import Outcomes
from adversarial_validator.run.runner import Runner
from adversarial_validator.run.subject import Subject, read_subject
from adversarial_validator.sandbox import Outcome, Sandbox, Status
from adversarial_validator.source.outline import Outline, last_name
from adversarial_validator.source.targets import Target
from adversarial_validator.spec.examples import Example, Recorded, parse_given_example

PROJECT = "<project>"
SECONDS_FOR_EACH = 60.0
"""So that one slow function cannot take the whole review's time."""
SECONDS_IF_IT_SLEEPS = 15.0
HANG_SECONDS = 2.0
_SCRATCH = re.compile(r"/[^\s'\"]*/advval-[\w-]+")
_WHEREABOUTS = re.compile(r" at 0x[0-9a-f]+| \(/\S+\.(?:py|so)\)")


class TreeVersion(Version):
    def __init__(
        self, versions: Versions, sandbox: Sandbox, subject: Subject, budget: Budget
    ) -> None:
        super().__init__(subject, Runner(sandbox, replace(subject.program, imports=()), budget))
        self.versions, self.sandbox, self.corpus = versions, sandbox, Corpus()
        self.corpus.add(subject, subject.shown)
        trees = (versions.before, versions.after)
        self._trees = [*(str(tree.resolve()) for tree in trees), *map(str, trees)]

    @cached_property
    def stated(self) -> Subject:
        """With what the docstring and the project's tests say of particular calls."""
        return with_usable_examples(self.subject, self.runner, lambda *_: None)

    def observe(self, scenarios: Sequence[Scenario]) -> Outcomes:
        outcomes = super().observe(scenarios).items()
        return {each: self.tidied(o) for each, o in outcomes if o.status not in NO_EVIDENCE}

    def again(self, calls: Sequence[str], *, keep_state: bool = False) -> list[Outcome]:
        return [*map(self.tidied, super().again(calls, keep_state=keep_state))]

    def patiently(self, call: str) -> Outcome:
        """A call that sleeps, or waits for its turn on a busy machine, has not hung."""
        deadline = self.runner.budget.deadline
        [outcome] = self.sandbox.run(
            self.subject.program, [call], limit=HANG_SECONDS, deadline=deadline
        )
        has_waited = outcome.status is Status.HUNG and outcome.seconds < HANG_SECONDS / 2
        return Outcome(Status.NOT_RUN) if has_waited else self.tidied(outcome)

    def tidied(self, outcome: Outcome) -> Outcome:
        if "/" not in outcome.value and not outcome.message and not outcome.printed:
            return outcome
        texts = (outcome.value, outcome.message, outcome.printed)
        value, message, printed = map(self.tidy, texts)
        return replace(outcome, value=value, message=message, printed=printed)

    def tidy(self, text: str) -> str:
        """Without what differs between the two trees, or from one review to the next."""
        for tree in self._trees:
            text = text.replace(tree, PROJECT)
        return _WHEREABOUTS.sub("", _SCRATCH.sub("<scratch>", text))

    def load_failure(self) -> str:
        """Why the module does not import, if it does not."""
        try:
            self.runner.load(self.subject.program)
        except LoadError as error:
            return self.tidy(str(error))
        return ""


@contextmanager
def open_version(
    run: WorkflowRun,
    versions: Versions,
    target: Target,
    examples: Sequence[str] = (),
    recorded: Recorded = MappingProxyType({}),
) -> Iterator[TreeVersion]:
    run.budget.check()
    code = Outline(target.file.text, target.name)
    parts = (node for part in (code.function, *code.helpers) for node in ast.walk(part))
    sleeps = any(last_name(node) == "sleep" for node in parts)
    budget = Budget(SECONDS_IF_IT_SLEEPS if sleeps else SECONDS_FOR_EACH)
    budget.deadline = min(budget.deadline, run.budget.deadline)
    given: list[Example] = []
    for text in examples:
        with suppress(InputError):
            given.append(parse_given_example(text, target.name))
    roots = [target.import_root] if target.import_root else []
    with Sandbox(readable=roots, python=versions.python, env=run.settings.env) as sandbox:
        subject = read_subject(program_of(target), given=given, recorded=recorded, is_compared=True)
        with suppress(LoadError):
            subject = with_faithful_recordings(subject, Runner(sandbox, program_of(target), budget))
        yield TreeVersion(versions, sandbox, subject, budget)
