"""Both versions of one function, each in its own tree and sandbox, on the same inputs."""

import ast
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property

from adversarial_validator.arguments.scenario import smallest_first
from adversarial_validator.commands.review.proof.changed_functions import ChangedFunction
from adversarial_validator.commands.review.proof.tree_version import TreeVersion, open_version
from adversarial_validator.commands.review.versions import Versions
from adversarial_validator.commands.workflow import WorkflowRun
from adversarial_validator.errors import OutOfTimeError
from adversarial_validator.inputs.search import Search
from adversarial_validator.oracles.versions.pair import Pair
from adversarial_validator.run.budget import Budget
from adversarial_validator.run.variability import variability_of
from adversarial_validator.spec.examples import Recorded

SEARCH_SECONDS = 12.0
MAX_SMALL_STALLS = 6


class _SearchBudget(Budget):
    """It also runs out once the function keeps stalling on small inputs, as each costs a wait."""

    def __init__(self, whole: Budget, stalled: set[str]) -> None:
        super().__init__(whole.seconds)
        self.deadline = whole.share(0.2, SEARCH_SECONDS)
        self._stalled = stalled

    def check(self) -> None:
        super().check()
        if sum(not re.search(r"\d{3}|\de", call) for call in self._stalled) >= MAX_SMALL_STALLS:
            raise OutOfTimeError("The function keeps stalling.")


class ChangedPair(Pair[TreeVersion]):
    def __init__(self, touched: ChangedFunction, old: TreeVersion, new: TreeVersion) -> None:
        super().__init__(old, new)
        self.touched = touched

    @cached_property
    def keeps_docstring(self) -> bool:
        old, new = (side.subject.original.docstring.split() for side in (self.old, self.new))
        return old == new

    @cached_property
    def keeps_contract(self) -> bool:
        """The docstring and the annotations say what they said. Parameters may be added."""
        old, new = (_annotations(side) for side in (self.old, self.new))
        return self.keeps_docstring and all(new.get(n, old[n]) == old[n] for n in old)

    @cached_property
    def variability(self) -> tuple[str | None, str | None]:
        old, new = (
            variability_of(side.subject, side.corpus.scenarios, side.runner)
            for side in (self.old, self.new)
        )
        return old, new

    def search(self, run: WorkflowRun) -> None:
        """Each version leads the search to its own branches."""
        for number, side in enumerate((self.new, self.old), 1):
            runner, budget = side.runner, side.runner.budget
            runner.budget = _SearchBudget(budget, runner.stalled_calls)
            with suppress(OutOfTimeError):
                Search(side.corpus, runner, run.asker.seed(number)).run(side.subject)
            runner.budget = budget
        domain = self.old.subject.domain
        found = filter(None, (domain.signature.input_in(s.call) for s in self.new.corpus.scenarios))
        fitting = [each for each in found if domain.fits(each) and domain.admits(each)]
        self.scenarios = smallest_first({*self.old.corpus.scenarios, *fitting})


@contextmanager
def open_pair(
    run: WorkflowRun, versions: Versions, touched: ChangedFunction, examples: Sequence[str] = ()
) -> Iterator[ChangedPair]:
    assert touched.old
    with (
        open_version(run, versions, touched.old, examples, _unjudged(touched.recorded)) as old,
        open_version(run, versions, touched.new, examples, touched.recorded) as new,
    ):
        yield ChangedPair(touched, old, new)


def _unjudged(recorded: Recorded) -> Recorded:
    """What the tests now expect says nothing about the old version."""
    return {
        name: tuple(replace(example, expected="", expectation=None) for example in examples)
        for name, examples in recorded.items()
    }


def _annotations(side: TreeVersion) -> dict[str, str]:
    written = {p.name: p.annotation for p in side.subject.domain.signature.parameters}
    written["return"] = side.subject.original.function.returns
    return {name: ast.unparse(node) if node else "" for name, node in written.items()}
