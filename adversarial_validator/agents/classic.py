"""The `classic` preset, kept as the baseline to measure against.

The model states expected values with the body in view, and its word is taken. There is no
search, no reference and no small edit.
"""

from adversarial_validator.agents.adversary import Adversary
from adversarial_validator.agents.conversation import Conversation
from adversarial_validator.agents.generator import Generator
from adversarial_validator.agents.prompts import words
from adversarial_validator.agents.reading import assertions_from, graft_from
from adversarial_validator.oracles.contradictions import broken_claims, contradiction
from adversarial_validator.oracles.grading import Assessment
from adversarial_validator.records import Expectation, Grade, Origin, RepairMethod, Reply, Role
from adversarial_validator.repair.rivals import Candidate
from adversarial_validator.run.asking import Asker
from adversarial_validator.run.casefile import Casefile
from adversarial_validator.run.checks import Claim
from adversarial_validator.source.graft import Graft
from adversarial_validator.source.outline import Outline

TEMPERATURES = (0.2, 0.7)
TESTS_ASKED = 5
MAX_FINDINGS = 3
_BASIS = "The model says so, with the code in view. The classic preset takes its word."


def _claims_from(reply: Reply, case: Casefile) -> list[Claim]:
    return [
        Claim(candidate.call, Expectation.EQUALS, value, _BASIS, Origin.MODEL_CLAIM)
        for candidate, value in assertions_from(reply, case)
    ]


class ClassicGenerator(Generator):
    def prepare(self) -> None:
        case, asker = self._case, self._asker
        asker.announce(Role.GENERATOR, "writing tests")
        talk = Conversation.about(case.current, case.spec, case.namespace)
        request, opening = words("classic_tests", name=talk.name), f"assert {case.current.name}("
        tries = (talk.lines(request, opening, TESTS_ASKED, t, asker.seed(0)) for t in TEMPERATURES)
        case.model_claims += asker.ask(Role.GENERATOR, tries, lambda r: _claims_from(r, case)) or []

    def update(self) -> None:
        """Tests that the new code fails are out of date, and the model writes new ones."""
        outdated = [claim for claim, _ in broken_claims(self._case, self._case.model_claims)]
        self._case.model_claims = [c for c in self._case.model_claims if c not in outdated]
        self.prepare()


class ClassicAdversary(Adversary):
    def search(self) -> None:
        """This preset has none."""

    def attack(self, round_number: int) -> bool:
        case = self._case
        tries = self._attack_prompts("classic_attack", f"assert {case.current.name}(", round_number)
        new = self._asker.ask(Role.ADVERSARY, tries, lambda r: _claims_from(r, case)) or []
        case.model_claims += new
        self._report([claim.call for claim in new])
        return bool(new)

    def assess(self) -> Assessment:
        case = self._case
        claims = {
            claim.call: claim for claim in reversed([*case.example_claims, *case.model_claims])
        }
        exhibits = [
            contradiction(
                case,
                claim,
                outcome,
                Grade.CONFIRMED if claim.origin is Origin.USER else Grade.LIKELY,
            )
            for claim, outcome in broken_claims(case, list(claims.values()))[:MAX_FINDINGS]
        ]
        return Assessment(tuple(exhibits), tuple(claims.values()))


class ClassicRefiner:
    def __init__(self, case: Casefile, asker: Asker) -> None:
        self._case, self._asker = case, asker

    def repair(self, assessment: Assessment) -> Candidate | None:
        case, asker = self._case, self._asker

        def changed(reply: Reply) -> Graft | None:
            rewrite = graft_from(reply, case.current)
            return rewrite if rewrite and rewrite.hunks else None

        asker.announce(Role.REFINER, "rewriting the function")
        request = words("classic_repair", findings=[bug.finding for bug in assessment.bugs])
        talk = Conversation.about(case.current, case.spec, case.namespace)
        tries = (talk.revision(request, temperature, asker.seed(0)) for temperature in TEMPERATURES)
        rewrite = asker.ask(Role.REFINER, tries, changed)
        if rewrite is None:
            return None
        return Candidate(Outline(rewrite.source, case.current.name), RepairMethod.MODEL, 1.0)
