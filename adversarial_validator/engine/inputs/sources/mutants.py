"""Seeks scenarios that kill the surviving mutants, each of which marks an untested condition."""

from adversarial_validator.engine.arguments.scenario import Scenario, smallest_first
from adversarial_validator.engine.edits import Edit, mutants_of
from adversarial_validator.engine.edits.screening import is_quick_answer, killing_calls
from adversarial_validator.engine.inputs.search_pass import Batches, SearchPass
from adversarial_validator.engine.run.outcomes import Outcomes
from adversarial_validator.engine.run.variability import variability_of
from adversarial_validator.sandbox import Status
from adversarial_validator.source.outline import Outline

CHILDREN = 300


class MutantKillers:
    """The source that varies scenarios, and keeps those that kill a surviving mutant."""

    def __init__(self) -> None:
        self._source = ""
        self._survivors: list[Edit] = []
        self._screened: set[str] = set()

    def has_killed_all(self, code: Outline) -> bool:
        return code.source == self._source and not self._survivors

    def __call__(self, search: SearchPass) -> Batches:
        subject, corpus = search.subject, search.corpus
        if subject.code.source != self._source:
            self._source, self._screened = subject.code.source, set()
            varies = variability_of(subject, corpus.scenarios, search.runner)
            self._survivors = [] if varies else mutants_of(subject.code)
        self._screen(search, search.plain_outcomes)
        if not self._survivors:
            return
        parents = search.rng.choices(self._reaching(search), k=search.affordable(CHILDREN))
        children = dict.fromkeys(map(search.varier.vary, parents))
        plain = smallest_first(subject.plain(c for c in children if corpus.is_new(subject, c)))
        killers = self._screen(search, search.runner.observe(subject, plain))
        yield [scenario for scenario in plain if scenario.call in killers]

    def _screen(self, search: SearchPass, outcomes: Outcomes) -> set[str]:
        """Drop the mutants that these outcomes kill, and return the calls that did it."""
        demands = [
            (scenario.call, outcome)
            for scenario, outcome in outcomes.items()
            if scenario.call not in self._screened and is_quick_answer(outcome)
        ]
        self._screened.update(call for call, _ in demands)
        killers = killing_calls(search.subject, self._survivors, demands, search.runner)
        pairs = zip(self._survivors, killers, strict=True)
        self._survivors = [mutant for mutant, killer in pairs if not killer]
        return set(filter(None, killers))

    def _reaching(self, search: SearchPass) -> list[Scenario]:
        """Return the scenarios to vary: if possible, those that run a surviving mutant's line."""
        outcomes = search.plain_outcomes
        answered = [each for each, o in outcomes.items() if o.status is Status.RETURNED]
        lines = {mutant.line for mutant in self._survivors}
        near = [each for each in answered if any(line in lines for line, _ in outcomes[each].arcs)]
        return (near if search.guided and near else answered) or search.corpus.scenarios
