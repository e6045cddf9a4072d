"""The Adversary: looks for an input on which the code fails."""

from collections.abc import Sequence

from adversarial_validator.agents.conversation import Conversation
from adversarial_validator.agents.prompts import words
from adversarial_validator.agents.reading import inputs_from
from adversarial_validator.events import InputsTried
from adversarial_validator.inputs.search import Search
from adversarial_validator.oracles.grading import Assessment, Grader
from adversarial_validator.records import Branch, Prompt, Role
from adversarial_validator.run.asking import Asker
from adversarial_validator.run.casefile import Casefile
from adversarial_validator.run.variability import variability_of

TEMPERATURE = 0.7
MAX_BRANCHES_NAMED = 4
LOGGED_INPUTS = 20


class Adversary:
    def __init__(self, case: Casefile, asker: Asker, seed: int, *, guided: bool) -> None:
        self._case, self._asker, self._guided = case, asker, guided
        self._search = Search(case, seed, guided=guided)
        self._grader = Grader(case)

    def search(self) -> None:
        self._asker.announce(Role.ADVERSARY, "searching for a failing input")
        tried = self._search.run()
        self._case.variability = variability_of(self._case)
        if not self._case.variability:
            tried += self._search.aim_at_mutants()
        self._report([candidate.call for candidate in tried])

    def attack(self, round_number: int) -> bool:
        """One call written by the model. False if it added no input."""
        case = self._case
        if not self._asker.has_model:
            return False
        tries = self._attack_prompts("attack", case.domain.signature.opening, round_number)
        new = case.add(self._asker.ask(Role.ADVERSARY, tries, lambda r: inputs_from(r, case)) or [])
        self._report([candidate.call for candidate in new])
        return bool(new)

    def assess(self) -> Assessment:
        return self._grader.assess()

    def _attack_prompts(self, template: str, opening: str, round_number: int) -> list[Prompt]:
        missed: Sequence[Branch] = ()
        if self._guided:
            missed = self._case.total_coverage().missed[:MAX_BRANCHES_NAMED]
        aim = f"aiming at line {missed[0].line}" if missed else "writing an attack"
        self._asker.announce(Role.ADVERSARY, aim)
        talk = Conversation.about(self._case.current, self._case.spec, self._case.namespace)
        request = words(template, name=talk.name, missed=missed)
        seeds = (self._asker.seed(2 * round_number + attempt) for attempt in range(2))
        return [talk.lines(request, opening, 1, TEMPERATURE, seed) for seed in seeds]

    def _report(self, tried: Sequence[str]) -> None:
        sample = tuple(tried[:: len(tried) // LOGGED_INPUTS + 1])
        self._asker.emit(
            InputsTried(Role.ADVERSARY, len(tried), sample, self._case.total_coverage())
        )
