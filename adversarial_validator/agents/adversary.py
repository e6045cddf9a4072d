"""The Adversary, which looks for a scenario on which the code fails."""

from collections.abc import Sequence
from dataclasses import replace
from difflib import unified_diff

from adversarial_validator.agents.conversation import conversation_on
from adversarial_validator.agents.model_tests import ModelTests, read_model_tests
from adversarial_validator.agents.prompts import render_prompt
from adversarial_validator.agents.retrying import ask_with_retry
from adversarial_validator.engine.arguments.scenario import Scenario
from adversarial_validator.engine.inputs.ancestry import sample_calls
from adversarial_validator.engine.inputs.search import Search
from adversarial_validator.engine.oracles.judgement import Judgement
from adversarial_validator.engine.oracles.judging import all_oracles, judge
from adversarial_validator.engine.run.asking import Asker
from adversarial_validator.engine.run.corpus import Corpus
from adversarial_validator.engine.run.coverage import total_coverage
from adversarial_validator.engine.run.runner import Runner
from adversarial_validator.engine.run.subject import Subject
from adversarial_validator.engine.run.variability import variability_of
from adversarial_validator.events import InputsTried
from adversarial_validator.records import Branch, Coverage, Role
from adversarial_validator.source.outline import Outline

TEMPERATURE = 0.7
MAX_BRANCHES_NAMED = 4
MAX_NEAR_MISSES = 2
MAX_SAMPLE_CHARS = 80
SETUP_LINES = 3
LOGGED_INPUTS = 20


class Adversary:
    def __init__(
        self, corpus: Corpus, runner: Runner, asker: Asker, seed: int, *, guided: bool
    ) -> None:
        self._corpus, self._runner, self._asker, self._guided = corpus, runner, asker, guided
        self._search = Search(corpus, runner, seed, guided=guided)
        self._oracles = all_oracles()
        self._writes_calls = True

    def search(self, subject: Subject) -> Subject:
        """Run the search, which needs no model, and note whether the results vary between runs."""
        self._asker.announce(Role.ADVERSARY, "searching for a failing input")
        self._report(subject, [scenario.call for scenario in self._search.run(subject)])
        variability = variability_of(subject, self._corpus.scenarios, self._runner)
        return replace(subject, variability=variability)

    def attack(self, subject: Subject, round_number: int) -> Subject | None:
        """Add the model's attack to the corpus. Return None if there is nothing new to judge."""
        if not self._asker.has_model or not self._writes_calls:
            return None
        request = self._attack_request(subject, "attack", needs_setup=_needs_setup(subject))
        written = _ask_for_attack(self._asker, subject, request, round_number)
        # A model that twice failed to build the arguments will not manage it next round.
        self._writes_calls = written is not None
        new = self._corpus.add(subject, written.scenarios if written else [])
        if new:  # Even a call that passes may be a starting point that the search lacked.
            new += self._search.refine(subject, new)
        self._report(subject, [scenario.call for scenario in new])
        return subject if new else None

    def is_thorough_on(self, subject: Subject) -> bool:
        """Return whether the search has killed every mutant, and knows of no missed branch."""
        has_killed_all = self._search.killers.has_killed_all(subject.code)
        return has_killed_all and not self._missed_branches(subject)

    def judge(self, subject: Subject) -> Judgement:
        return judge(self._oracles, subject, self._corpus, self._runner)

    def _attack_request(self, subject: Subject, template: str, *, needs_setup: bool = False) -> str:
        missed = self._missed_branches(subject)
        aim = f"aiming at line {missed[0].line}" if missed else "writing an attack"
        self._asker.announce(Role.ADVERSARY, aim)
        lines = {branch.line for branch in missed}
        near = [each for each in self._search.climber.near_misses if each.nearest.line in lines]
        # With no call to go by, a model attacks with arguments of the wrong types.
        samples = sample_calls(subject, self._corpus.scenarios, self._runner)
        calls = [each.call for each in samples if len(each.call) <= MAX_SAMPLE_CHARS]
        return render_prompt(
            template,
            name=subject.code.function.name,
            missed=missed,
            near=near[:MAX_NEAR_MISSES],
            needs_setup=needs_setup,
            sample=max(calls, key=len, default=""),
        )

    def _missed_branches(self, subject: Subject) -> tuple[Branch, ...]:
        """Return the missed branches to show the model, or none if coverage guidance is off."""
        return self._coverage(subject).missed[:MAX_BRANCHES_NAMED] if self._guided else ()

    def _report(self, subject: Subject, tried: Sequence[str]) -> None:
        sample = tuple(tried[:: len(tried) // LOGGED_INPUTS + 1])
        self._asker.emit(InputsTried(Role.ADVERSARY, len(tried), sample, self._coverage(subject)))

    def _coverage(self, subject: Subject) -> Coverage:
        return total_coverage(subject, self._corpus.scenarios, self._runner)


def separating_attack(
    asker: Asker, subject: Subject, earlier: Outline, number: int
) -> list[Scenario]:
    """Show the model the diff, and return its calls that should tell the versions apart."""
    asker.announce(Role.ADVERSARY, "reading the diff for a call that tells the versions apart")
    old, new = (
        "".join(map(code.whole_lines, (*code.helpers, code.function))).splitlines()
        for code in (earlier, subject.code)
    )
    diff = "\n".join(list(unified_diff(old, new, n=1, lineterm=""))[2:])
    name, needs_setup = subject.code.function.name, _needs_setup(subject)
    request = render_prompt("separate", diff=diff, name=name, needs_setup=needs_setup)
    written = _ask_for_attack(asker, subject, request, number) if diff else None
    return written.scenarios if written else []


def _needs_setup(subject: Subject) -> bool:
    """Return whether a call needs an object to be built first, and so takes several lines."""
    shapes = subject.domain.shapes.values()
    takes_instance = any(getattr(shape, "class_name", None) for shape in shapes)
    return bool(subject.domain.signature.receiver) or takes_instance


def _ask_for_attack(asker: Asker, subject: Subject, request: str, number: int) -> ModelTests | None:
    signature = subject.domain.signature
    opening, lines = ("", SETUP_LINES) if _needs_setup(subject) else (signature.opening, 1)
    if signature.receiver:  # Left to itself, a model often begins by writing the class again.
        opening = f"{signature.variable} = {signature.opening}"
    conversation = conversation_on(subject)
    prompt = conversation.lines(request, opening, lines, TEMPERATURE, asker.seed(2 * number))
    return ask_with_retry(
        asker, Role.ADVERSARY, prompt, lambda reply: read_model_tests(reply, subject)
    )
