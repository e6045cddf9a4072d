"""The Refiner, which repairs a bug and tries the cheapest kind of repair first.

The order is: small edits, lines borrowed from a reference, the model's fix, a whole rewrite.
"""

from collections.abc import Callable, Iterable, Iterator

from adversarial_validator.agents.conversation import Conversation, conversation_on
from adversarial_validator.agents.generator import Generator
from adversarial_validator.agents.prompts import render_prompt
from adversarial_validator.agents.proposals import graft_from
from adversarial_validator.engine.edits.scope import Rank
from adversarial_validator.engine.oracles.judgement import Judgement
from adversarial_validator.engine.oracles.references.oracle import MAX_REFERENCES
from adversarial_validator.engine.repair.adapting import adaptations, trimmed
from adversarial_validator.engine.repair.rivals import Candidate, choose, small_edit_candidates
from adversarial_validator.engine.repair.trial import RepairTrial
from adversarial_validator.engine.run.asking import Asker
from adversarial_validator.engine.run.corpus import Corpus
from adversarial_validator.engine.run.runner import Runner
from adversarial_validator.engine.run.subject import Subject
from adversarial_validator.records import Origin, RepairMethod, Role
from adversarial_validator.records.reviewing import ReviewFinding
from adversarial_validator.source.outline import Outline

FIX_TEMPERATURES = (0.2, 0.7)


class Refiner:
    def __init__(
        self,
        corpus: Corpus,
        runner: Runner,
        asker: Asker,
        generator: Generator,
        keeps_tests: Callable[[str], bool] = lambda _source: True,
    ) -> None:
        """`keeps_tests` says whether the project's tests still pass on a version of the module."""
        self._corpus, self._runner = corpus, runner
        self._asker, self._generator = asker, generator
        self._keeps_tests = keeps_tests
        self.open_call: str | None = None
        """After a failed repair, a call whose right result would decide between candidates."""

    def repair(self, subject: Subject, judgement: Judgement) -> tuple[Subject, RepairMethod] | None:
        """Return the repaired subject and the method used, or None if no repair can be trusted."""
        self._asker.announce(Role.REFINER, "trying small edits")
        trial = RepairTrial(subject, self._corpus.scenarios, self._runner, judgement)
        chosen = self._first_trusted(trial, self._candidates(trial, may_ask=self._asker.has_model))
        if not chosen and (informed := self._with_believed_values(trial, judgement)):
            trial = informed
            chosen = self._first_trusted(trial, self._candidates(trial, may_ask=False))
        return (trial.subject.with_code(chosen.code), chosen.method) if chosen else None

    def propose(self, subject: Subject, judgement: Judgement) -> Candidate | None:
        """Return the repair that would follow if a question were a bug. No model is asked."""
        trial = RepairTrial(subject, self._corpus.scenarios, self._runner, judgement)
        return self._first_trusted(trial, self._candidates(trial, may_ask=False))

    def _candidates(self, trial: RepairTrial, *, may_ask: bool) -> Iterator[list[Candidate]]:
        """Yield batches of candidate repairs. Each costlier step runs only when it is needed."""
        edits = small_edit_candidates(trial)
        yield [each for each in edits if each.rank is Rank.COMMON] if trial.donors else edits
        while True:
            adapted = adaptations(trial)
            partial = [each for each in adapted if each.method is not RepairMethod.REWRITE]
            # A reference's own lines come before unusual edits, which may match it by chance.
            yield partial
            yield edits + partial
            if not may_ask or not (extended := self._with_another_reference(trial)):
                break
            trial.subject = extended
            edits = small_edit_candidates(trial)
        fixes: list[Candidate] = []
        for attempt in range(len(FIX_TEMPERATURES) if may_ask else 0):
            if fix := self._model_fix(trial, attempt):
                fixes += fix
                yield edits + partial + fixes
        yield edits + fixes + adapted

    def _first_trusted(
        self, trial: RepairTrial, batches: Iterable[list[Candidate]]
    ) -> Candidate | None:
        """Return the first repair that the evidence singles out and the project's tests accept."""
        refused: set[str] = set()
        for candidates in batches:
            while True:
                choice = choose(trial, [c for c in candidates if c.code.source not in refused])
                chosen, self.open_call = choice.candidate, choice.open_call
                if not chosen:
                    break
                if self._keeps_tests(chosen.code.source):
                    return chosen
                refused.add(chosen.code.source)
        return None

    def _with_believed_values(self, trial: RepairTrial, judgement: Judgement) -> RepairTrial | None:
        """Return a trial that also has the references' values, if they too convict the code.

        A crash or one broken example may leave open what a repair should give on other calls.
        """
        if any(bug.check.origin is Origin.MODEL_REFERENCES for bug in judgement.bugs):
            return None
        subject, believed = self._generator.weigh_references(trial.subject)
        if not believed.bugs:
            return None
        return RepairTrial(subject, self._corpus.scenarios, self._runner, judgement + believed)

    def _with_another_reference(self, trial: RepairTrial) -> Subject | None:
        subject = trial.subject
        is_wanted = not subject.trusted and subject.references.asked < MAX_REFERENCES
        return self._generator.add_reference(subject) if is_wanted else None

    def _model_fix(self, trial: RepairTrial, attempt: int) -> list[Candidate]:
        subject, asker = trial.subject, self._asker
        asker.announce(Role.REFINER, "asking for the smallest fix")
        request = render_prompt("repair", finding=trial.bugs[0].finding)
        conversation = conversation_on(subject)
        prompt = conversation.revision(request, FIX_TEMPERATURES[attempt], asker.seed(attempt))
        fix = asker.ask(Role.REFINER, [prompt], lambda reply: graft_from(reply, subject.code))
        if not fix or not fix.hunks or not trial.admits(Outline(fix.source, subject.code.name)):
            return []
        code = Outline(trimmed(fix, trial).source, subject.code.name)
        is_minimal = trial.keeps_untested_code(code)
        return [Candidate(code, RepairMethod.MODEL)] if is_minimal else []


def fixes_for(asker: Asker, code: Outline, finding: ReviewFinding) -> Iterator[str]:
    """Yield untested versions of the module that may fix a finding which has no failing call."""
    conversation = Conversation.about(code, "")
    for attempt, temperature in enumerate(FIX_TEMPERATURES):
        asker.announce(Role.REFINER, f"asking for the smallest fix of {code.name}")
        request = render_prompt("mend", finding=finding)
        prompt = conversation.revision(request, temperature, asker.seed(attempt))
        fix = asker.ask(Role.REFINER, [prompt], lambda reply: graft_from(reply, code))
        if fix and fix.hunks:
            yield fix.source
