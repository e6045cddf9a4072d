"""One version of a function, in a sandbox that sees only that version's tree."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from types import MappingProxyType
from typing import Any

from adversarial_validator.engine.arguments.scenario import Scenario
from adversarial_validator.engine.compare.pair import NO_EVIDENCE, Version
from adversarial_validator.engine.inputs.seeds import file_seeds, working_seeds
from adversarial_validator.engine.oracles.loading import loaded
from adversarial_validator.engine.oracles.recorded_calls import with_faithful_recordings
from adversarial_validator.engine.oracles.usable_examples import with_usable_examples
from adversarial_validator.engine.run.budget import Budget
from adversarial_validator.engine.run.corpus import Corpus
from adversarial_validator.engine.run.outcomes import Outcomes
from adversarial_validator.engine.run.programs import program_of
from adversarial_validator.engine.run.runner import Runner
from adversarial_validator.engine.run.subject import Subject, read_subject
from adversarial_validator.errors import InputError, LoadError
from adversarial_validator.project.git.versions import Versions
from adversarial_validator.project.spec.examples import Example, Recorded, parse_given_example
from adversarial_validator.sandbox import Outcome, Sandbox, Status
from adversarial_validator.source.targets import Target

PROJECT = "<project>"
HANG_SECONDS = 2.0
_TEXTS = ("value", "message", "printed", "changed_arguments")
_WHEREABOUTS = re.compile(r" at 0x[0-9a-f]+| \(/\S+\.(?:py|so)\)")


class TreeVersion(Version):
    def __init__(
        self, versions: Versions, sandbox: Sandbox, subject: Subject, budget: Budget
    ) -> None:
        super().__init__(
            subject, Runner(sandbox, replace(subject.program, imports=(), setup=None), budget)
        )
        self.versions, self.sandbox, self.corpus = versions, sandbox, Corpus()
        self.corpus.add(subject, subject.shown)
        trees = (versions.before, versions.after)  # The copy may lie inside the working tree.
        self._trees = [*(str(tree.resolve()) for tree in trees), *map(str, trees)]

    @cached_property
    def stated(self) -> Subject:
        """The subject with checks for the examples in its docstring and in the project's tests."""
        return with_usable_examples(self.subject, self.runner, lambda *_: None)

    def observe(self, scenarios: Sequence[Scenario]) -> Outcomes:
        outcomes = ((each, self.tidied(o)) for each, o in super().observe(scenarios).items())
        return {each: outcome for each, outcome in outcomes if outcome.status not in NO_EVIDENCE}

    def again(
        self, calls: Sequence[str], *, keep_state: bool = False, elsewhere: bool = False
    ) -> list[Outcome]:
        outcomes = super().again(calls, keep_state=keep_state, elsewhere=elsewhere)
        return [*map(self.tidied, outcomes)]

    def patiently(self, call: str) -> Outcome:
        """Run the call with a long limit. One that only sleeps or waits counts as not run."""
        deadline = self.runner.budget.deadline
        [outcome] = self.sandbox.run(
            self.subject.program, [call], limit=HANG_SECONDS, deadline=deadline
        )
        has_waited = outcome.status is Status.HUNG and outcome.seconds < HANG_SECONDS / 2
        return Outcome(Status.NOT_RUN) if has_waited else self.tidied(outcome)

    def tidied(self, outcome: Outcome) -> Outcome:
        is_unbound = f"{self.subject.code.function.name}() " in outcome.message
        if outcome.status is Status.INVALID and outcome.exception == "TypeError" and is_unbound:
            outcome = replace(outcome, status=Status.RAISED)  # The other version may take it.
        texts = {field: text for field in _TEXTS if (text := getattr(outcome, field))}
        tidied: dict[str, Any] = {
            field: self.tidy(text) for field, text in texts.items() if "/" in text or "0x" in text
        }
        if any("/" in call.arguments for call in outcome.fake_calls):
            tidied["fake_calls"] = tuple(
                call._replace(arguments=self.tidy(call.arguments)) for call in outcome.fake_calls
            )
        return replace(outcome, **tidied) if tidied else outcome

    def tidy(self, text: str) -> str:
        """Remove the paths and addresses that differ between the trees, or between runs."""
        for tree in self._trees:
            text = text.replace(tree, PROJECT)
        return _WHEREABOUTS.sub("", text)

    def load_failure(self) -> str:
        """Return why the module does not import, or "" if it does."""
        try:
            self.runner.load(self.subject.program)
        except LoadError as error:
            return self.tidy(str(error)).replace(f"{PROJECT}/", "")
        return ""


@contextmanager
def open_version(
    versions: Versions,
    target: Target,
    budget: Budget,
    examples: Sequence[str] = (),
    recorded: Recorded = MappingProxyType({}),
) -> Iterator[TreeVersion]:
    """Start a sandbox for the target's tree, and yield the version with seeds for its search."""
    budget.check()
    given: list[Example] = []
    for text in examples:
        with suppress(InputError):
            given.append(parse_given_example(text, target.name))
    program = program_of(target)
    workspace = versions.workspace_of(target.path) if target.path else ()
    program = replace(program, search_path=(*program.search_path, *workspace))
    roots = [target.import_root] if target.import_root else []
    # Both versions must mask the same texts, or a mask would look like a change.
    public: list[str | Path] = [versions.before, versions.after, *examples]
    with Sandbox(
        readable=roots, python=versions.python, env=versions.env, public=public
    ) as sandbox:
        subject = read_subject(program, given=given, recorded=recorded, is_compared=True)
        with suppress(LoadError):
            runner = Runner(sandbox, program, budget)
            subject = with_faithful_recordings(loaded(subject, runner), runner)
            for source in (file_seeds, working_seeds):
                if seeds := source(subject, runner):
                    subject = subject.told(seeds=seeds)
        yield TreeVersion(versions, sandbox, subject, budget)
