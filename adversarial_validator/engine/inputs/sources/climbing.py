"""Reaches missed branches by a search in the sandbox, guided by the conditions on the way."""

import ast
from collections.abc import Sequence
from typing import NamedTuple

from adversarial_validator.engine.arguments.scenario import Scenario
from adversarial_validator.engine.inputs.ancestry import by_path
from adversarial_validator.engine.inputs.forms import Forms
from adversarial_validator.engine.inputs.search_pass import Batches, SearchPass
from adversarial_validator.engine.run.coverage import total_coverage
from adversarial_validator.engine.run.outcomes import STALLS
from adversarial_validator.records import Branch
from adversarial_validator.sampling import interleaved, spread
from adversarial_validator.sandbox import Status, agree
from adversarial_validator.sandbox.climb import Climb, Nearest
from adversarial_validator.source.outline import first_line, last_line

MAX_STARTS = 28
TYPICAL_STARTS = 24
MAX_SPARES = 1200


class NearMiss(NamedTuple):
    """A scenario that came close to taking a missed branch."""

    scenario: Scenario
    nearest: Nearest


class Climber:
    """The source that runs that search, and remembers its progress from one pass to the next."""

    def __init__(self) -> None:
        self.near_misses: list[NearMiss] = []
        """The scenarios at which the last search stalled."""
        self._source = ""
        self._opened: dict[Branch, None] = {}
        """The branches that only climbing reached. Each pass needs fresh inputs for them too."""
        self._is_done = False

    def __call__(self, search: SearchPass) -> Batches:
        return self.starting_from((), search)

    def starting_at(self, proposed: Sequence[Scenario], search: SearchPass) -> Batches:
        """Try the scenarios themselves, and then climb from them."""
        yield proposed
        yield from self.starting_from(proposed, search)

    def starting_from(self, proposed: Sequence[Scenario], search: SearchPass) -> Batches:
        subject, runner = search.subject, search.runner
        if not search.guided or not subject.domain.shapes:
            return
        if subject.code.source != self._source:
            self._source, self._is_done = subject.code.source, False
            self._opened, self.near_misses = {}, []
        missed = total_coverage(subject, search.corpus.scenarios, runner).missed
        is_finished = not missed if proposed else self._is_done
        if is_finished:
            return
        nearer = [each.scenario for each in self.near_misses]
        of_paths, typical = _starts(search)
        starts = list(dict.fromkeys([*proposed, *nearer, *of_paths]))[:MAX_STARTS]
        forms = Forms(subject, runner, [*starts, *typical])
        wanted = [*missed, *self._opened]
        climbed = runner.climb(subject.program, _climb(search, forms, wanted, len(typical)))
        pairs = ((forms.scenario(each.values), each) for each in climbed.nearest)
        self.near_misses = [NearMiss(scenario, each) for scenario, each in pairs if scenario]
        yield filter(None, map(forms.scenario, climbed.found))
        yield _disputed(search, list(filter(None, map(forms.scenario, climbed.spares))))
        left = total_coverage(subject, search.corpus.scenarios, runner).missed
        self._opened |= dict.fromkeys(branch for branch in missed if branch not in left)
        self._is_done = not self._opened


def _disputed(search: SearchPass, spares: Sequence[Scenario]) -> list[Scenario]:
    """Return the spare scenarios on which the trusted implementation behaves differently."""
    subject, runner = search.subject, search.runner
    if not subject.trusted:
        return []
    ours, theirs = (runner.consult(subject, p, spares) for p in (subject.program, subject.trusted))
    return [each for each in ours if each in theirs and not agree(ours[each], theirs[each])]


def _starts(search: SearchPass) -> tuple[list[Scenario], list[Scenario]]:
    """Return a small and a large input for each path, plain if possible, and a random sample."""
    subject = search.subject
    outcomes = search.runner.observe(subject, search.corpus.scenarios)
    usable = {s: o for s, o in outcomes.items() if o.status not in (*STALLS, Status.FORBIDDEN)}
    paths = by_path(usable)
    longest_first = (paths[arcs] for arcs in sorted(paths, key=len, reverse=True))
    of_paths = interleaved(spread(subject.plain(each) or each, 2) for each in longest_first)
    typical = search.rng.sample(list(usable), min(len(usable), TYPICAL_STARTS))
    return [*(each for each in subject.shown[:4] if each in usable), *of_paths], typical


def _climb(search: SearchPass, forms: Forms, missed: Sequence[Branch], typical: int) -> Climb:
    subject, code, domain = search.subject, search.subject.code, search.subject.domain
    watched: list[ast.stmt] = [code.holder, *code.dependencies]
    return Climb(
        missed=[(branch.line, branch.to_line) for branch in missed],
        lines=[(first_line(node), last_line(node)) for node in watched],
        starts=forms.starts,
        typical=typical,
        form=forms.whole,
        conditions=[*map(str, domain.bounds), *subject.statement.preconditions],
        variable=domain.signature.variable,
        words=[*search.words.strings, *domain.formatted],
        numbers=list(search.words.numbers),
        formatted=domain.formatted,
        seed=search.rng.getrandbits(32),
        spares=MAX_SPARES if subject.trusted else 0,
    )
