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

CLEAR_SHARE = 0.85
"""A repair this far ahead of its rivals needs no word from the model."""
TRUSTED_SHARE = 0.55
MAX_REFERENCES = 3
FIX_TEMPERATURES = (0.2, 0.7)
MODEL_FIX_WEIGHT = 0.5
REWRITE_WEIGHT = 0.1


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

    def repair(self, subject: Subject, judgement: Judgement) -> tuple[Subject, RepairMethod] | None:
        self._asker.announce(Role.REFINER, "trying small edits")
        trial = Trial(subject, self._corpus.scenarios, self._runner, judgement)
        edits = small_edit_candidates(trial)
        fixes: list[Candidate] = []
        refused: set[str] = set()

        def best(share: float) -> Candidate | None:
            while True:
                rivals = [each for each in (*edits, *fixes) if each.code.source not in refused]
                choice = choose(trial, rivals)
                if not choice or choice.share < share:
                    return None
                if self._keeps_tests(choice.candidate.code.source):
                    return choice.candidate
                refused.add(choice.candidate.code.source)

        while not best(CLEAR_SHARE) and not trial.is_fully_specified:
            known = trial.subject.references
            told = known.asked < MAX_REFERENCES and self._generator.add_reference(trial.subject)
            if not told:
                break
            trial.subject = told
            if told.references.written != known.written:
                edits = small_edit_candidates(trial)
        for attempt in range(len(FIX_TEMPERATURES)):
            if not best(CLEAR_SHARE) and self._asker.has_model:
                fixes += self._model_fix(trial, attempt)
        if not best(TRUSTED_SHARE):
            rewrites = filter(trial.admits, trial.subject.references.written)
            fixes += [Candidate(code, RepairMethod.REWRITE, REWRITE_WEIGHT) for code in rewrites]
        chosen = best(TRUSTED_SHARE)
        return (trial.subject.with_code(chosen.code), chosen.method) if chosen else None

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
        return [Candidate(code, RepairMethod.MODEL, MODEL_FIX_WEIGHT)] if is_minimal else []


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
