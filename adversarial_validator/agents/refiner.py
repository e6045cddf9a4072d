"""The Refiner: small edits first, then the model's fix, and a whole rewrite as the last resort."""

from collections.abc import Callable, Iterator

from adversarial_validator.agents.conversation import Conversation, conversation_on
from adversarial_validator.agents.generator import Generator
from adversarial_validator.agents.prompts import words
from adversarial_validator.agents.reading import graft_from
from adversarial_validator.oracles.judgement import Judgement
from adversarial_validator.records import RepairMethod, Role
from adversarial_validator.records.reviewing import Concern
from adversarial_validator.repair.rivals import Candidate, choose, small_edit_candidates
from adversarial_validator.repair.trial import Trial
from adversarial_validator.run.asking import Asker
from adversarial_validator.run.corpus import Corpus
from adversarial_validator.run.runner import Runner
from adversarial_validator.run.subject import Subject
from adversarial_validator.source.graft import Graft
from adversarial_validator.source.outline import Outline

MAX_REFERENCES = 3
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
        """After a repair that failed, a call whose right result could have singled one out."""

    def repair(self, subject: Subject, judgement: Judgement) -> tuple[Subject, RepairMethod] | None:
        self._asker.announce(Role.REFINER, "trying small edits")
        trial = Trial(subject, self._corpus.scenarios, self._runner, judgement)
        edits = small_edit_candidates(trial)
        fixes: list[Candidate] = []
        refused: set[str] = set()

        def best() -> Candidate | None:
            while True:
                choice = choose(
                    trial, [c for c in (*edits, *fixes) if c.code.source not in refused]
                )
                chosen, self.open_call = choice.candidate, choice.open_call
                if not chosen or self._keeps_tests(chosen.code.source):
                    return chosen
                refused.add(chosen.code.source)

        chosen = best()
        while not chosen and (told := self._with_another_reference(trial)):
            is_usable = told.references.written != trial.subject.references.written
            trial.subject = told
            if is_usable:
                edits = small_edit_candidates(trial)
                chosen = best()
        for attempt in range(len(FIX_TEMPERATURES) if self._asker.has_model else 0):
            if not chosen and (fix := self._model_fix(trial, attempt)):
                fixes += fix
                chosen = best()
        if not chosen and (rewrites := [*filter(trial.admits, trial.subject.references.written)]):
            fixes += [Candidate(code, RepairMethod.REWRITE) for code in rewrites]
            chosen = best()
        return (trial.subject.with_code(chosen.code), chosen.method) if chosen else None

    def _with_another_reference(self, trial: Trial) -> Subject | None:
        subject = trial.subject
        is_wanted = not subject.trusted and subject.references.asked < MAX_REFERENCES
        return self._generator.add_reference(subject) if is_wanted else None

    def _model_fix(self, trial: Trial, attempt: int) -> list[Candidate]:
        subject, asker = trial.subject, self._asker
        asker.announce(Role.REFINER, "asking for the smallest fix")
        request = words("repair", finding=trial.bugs[0].finding)
        talk = conversation_on(subject)
        prompt = talk.revision(request, FIX_TEMPERATURES[attempt], asker.seed(attempt))
        fix = asker.ask(Role.REFINER, [prompt], lambda reply: graft_from(reply, subject.code))
        if not fix or not fix.hunks or not trial.admits(Outline(fix.source, subject.code.name)):
            return []
        code = _trimmed(fix, trial)
        is_minimal = trial.keeps_untested_code(code)
        return [Candidate(code, RepairMethod.MODEL)] if is_minimal else []


def _trimmed(fix: Graft, trial: Trial) -> Outline:
    """Without the changes that make no difference."""
    name = trial.subject.code.name
    for hunk in fix.hunks:
        smaller = fix.without(hunk)
        if (
            smaller.hunks
            and smaller.parses
            and trial.is_equivalent(Outline(smaller.source, name), Outline(fix.source, name))
        ):
            fix = smaller
    return Outline(fix.source, name)


def rewrite_for(asker: Asker, code: Outline, finding: Concern) -> Iterator[str]:
    """Versions of the module that may mend a fault which no call shows. None has been tried."""
    talk = Conversation.about(code, "")
    for attempt, temperature in enumerate(FIX_TEMPERATURES):
        asker.announce(Role.REFINER, f"asking for the smallest fix of {code.name}")
        prompt = talk.revision(words("mend", finding=finding), temperature, asker.seed(attempt))
        fix = asker.ask(Role.REFINER, [prompt], lambda reply: graft_from(reply, code))
        if fix and fix.hunks:
            yield fix.source
