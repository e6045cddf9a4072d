"""The Generator: baseline tests, and sources of expected values that never saw the body."""

from adversarial_validator.agents.conversation import Conversation
from adversarial_validator.agents.prompts import words
from adversarial_validator.agents.reading import assertions_from, graft_from, inputs_from
from adversarial_validator.oracles.contradictions import meets_all
from adversarial_validator.records import Role
from adversarial_validator.run.asking import Asker
from adversarial_validator.run.casefile import Casefile
from adversarial_validator.source.outline import Outline

FIRST_TEMPERATURE = 0.2
LATER_TEMPERATURE = 0.7


class Generator:
    def __init__(self, case: Casefile, asker: Asker) -> None:
        self._case, self._asker = case, asker

    def prepare(self) -> None:
        case, asker = self._case, self._asker
        if case.domain.unclear and asker.has_model:
            asker.announce(Role.GENERATOR, "asking what the arguments look like")
            talk = Conversation.about(case.current, case.spec, case.namespace)
            request, opening = words("seeds", name=talk.name), case.domain.signature.opening
            tries = (talk.lines(request, opening, 3, t, asker.seed(0)) for t in (0.2, 0.7))
            case.adopt_seeds(asker.ask(Role.GENERATOR, tries, lambda r: inputs_from(r, case)) or [])

    def update(self) -> None:
        """After a repair, the known inputs become the new code's regression tests."""
        self._asker.announce(Role.GENERATOR, "running the tests on the repaired code")
        self._case.observe()

    def add_opinion(self, call: str) -> bool:
        """Ask what one call should return. False if there is no model to ask."""
        case, asker = self._case, self._asker
        asker.announce(Role.GENERATOR, f"asking what {call} should return")
        prompt = Conversation.about(case.original, case.spec, case.namespace).blind_value(call)
        stated = asker.ask(Role.GENERATOR, [prompt], lambda r: assertions_from(r, case))
        case.opinions[call] = stated[0][1] if stated else None
        return asker.has_model

    def add_reference(self) -> bool:
        """Ask for one more reference. False if there is no model to ask."""
        case, asker = self._case, self._asker
        if not asker.has_model:
            return False
        number = case.references_asked
        case.references_asked += 1
        asker.announce(Role.GENERATOR, f"writing reference {number + 1} from the docstring alone")
        temperature = LATER_TEMPERATURE if number else FIRST_TEMPERATURE
        prompt = Conversation.about(case.original, case.spec, case.namespace).blind_rewrite(
            temperature, asker.seed(number)
        )
        if written := asker.ask(Role.GENERATOR, [prompt], lambda r: graft_from(r, case.original)):
            reference = Outline(written.source, case.original.name)
            if meets_all(case, case.claims(), reference):
                case.references.append(reference)
        return True
