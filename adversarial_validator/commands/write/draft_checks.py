"""The checks that one draft must pass, cheapest first."""

from collections.abc import Iterator
from dataclasses import replace

from adversarial_validator.agents.critic import criticise
from adversarial_validator.commands.workflow import WorkflowRun
from adversarial_validator.commands.write.description import WriteRequest, with_imports_on_top
from adversarial_validator.commands.write.draft_run import DraftRun
from adversarial_validator.engine.run.programs import program_of
from adversarial_validator.engine.run.runner import Runner
from adversarial_validator.engine.run.subject import read_subject
from adversarial_validator.errors import InputError, LoadError
from adversarial_validator.events import CritiqueMade, FindingMade
from adversarial_validator.loop.orchestrator import Brief
from adversarial_validator.project.spec.examples import parse_given_example
from adversarial_validator.records import Fault, Result
from adversarial_validator.records.writing import Draft
from adversarial_validator.sandbox import Sandbox
from adversarial_validator.source.files import SourceFile
from adversarial_validator.source.outline import Outline
from adversarial_validator.source.targets import Target

MAX_FINDINGS = 3
ENOUGH_EXAMPLES = 5
"""With this many examples, a draft needs no independent implementation that agrees with it."""
_FAILURES = (Fault.CRASH, Fault.HANG)
_NO_REVIEW = "The Critic gave no usable review. Try another --critic-model."


class DraftChecks:
    def __init__(
        self, request: WriteRequest, run: WorkflowRun, sandbox: Sandbox, stub: Target
    ) -> None:
        self.file_label = stub.file_label
        self._run, self._sandbox, self._stub = run, sandbox, stub
        reference = request.reference
        self._brief = Brief(examples=request.examples, reference=reference, wants_tests=True)
        self._given = [parse_given_example(text, stub.name) for text in request.examples]
        self._draft_runs: dict[str, DraftRun] = {}
        self._reference = program_of(reference, called=stub.name) if reference else None
        if error := self._load_error(stub.file.text):
            raise InputError(
                f"The signature cannot be used. {error} "
                "Give one with standard types in the description, as in `def f(n: int) -> str`."
            )

    def draft_run(self, source: str) -> DraftRun:
        if source not in self._draft_runs:
            program = program_of(self._target(source))
            draft = read_subject(program, given=self._given, trusted=self._reference)
            runner = Runner(self._sandbox, program, self._run.budget)
            self._draft_runs[source] = DraftRun(self._run, draft, runner)
        return self._draft_runs[source]

    def tidied(self, code: Outline) -> Outline:
        """Move the imports to the top, unless one fails. In the body that is an ordinary bug."""
        tidy = with_imports_on_top(code)
        return code if self._load_error(tidy.source) else tidy

    def stages(self, draft: Draft) -> Iterator[Draft]:
        """Run the checks, and yield the updated draft after each stage."""
        draft, validation = self._attacked(draft, with_model=False)
        yield draft
        if not draft.bugs:
            draft, validation = self._attacked(draft, with_model=True)
            yield draft
        draft_run = self.draft_run(draft.source)
        critique = criticise(self._run.asker, Outline(draft.source, self._stub.name))
        doubt = None
        if self._reference:
            doubt = None if validation.trusted_values else "Your reference gave no value to check."
        elif not draft.bugs:
            draft, doubt = self._weighed(draft, validation)
        if critique:
            critique = replace(critique, issues=tuple(map(draft_run.tried, critique.issues)))
            self._run.emit(CritiqueMade(critique))
        yield replace(draft, critique=critique, doubt=doubt if critique else _NO_REVIEW)

    def _attacked(self, draft: Draft, *, with_model: bool) -> tuple[Draft, Result]:
        result = self._run.validate(self._target(draft.source), self._brief, with_model=with_model)
        bugs = [finding for finding in result.findings if finding.is_bug]
        if result.fixed_source:
            draft = replace(
                draft,
                source=result.fixed_source,
                repairs=draft.repairs + result.repairs,
                mended=draft.mended or tuple(bugs),
            )
            bugs = []
        draft_run = self.draft_run(draft.source)
        broken = draft_run.broken_examples()
        standing = {finding.call: finding for finding in (*bugs, *broken)}
        attacked = replace(
            draft,
            findings=tuple(standing.values())[:MAX_FINDINGS],
            questions=tuple(f for f in result.findings if not f.is_bug and f.fault in _FAILURES),
            examples=draft_run.examples,
            examples_met=draft_run.examples - len(broken),
            suite=result.suite,
        )
        return attacked, result

    def _weighed(self, draft: Draft, validation: Result) -> tuple[Draft, str | None]:
        """Compare the draft with references, and return it with any reason for doubt.

        Meeting a few examples is easy, so approval needs a second source of right answers.
        """
        draft_run = self.draft_run(draft.source)
        if cause := draft_run.variability:
            return draft, f"Its results depend on {cause}, so there is no fixed value to check."
        poll, disputes = draft_run.weigh([finding.call for finding in validation.findings])
        for dispute in disputes:
            if dispute not in validation.findings:
                self._run.emit(FindingMade(dispute))
        questions = tuple(each for each in draft.questions if each not in disputes)
        draft = replace(draft, poll=poll, findings=tuple(disputes), questions=questions)
        if poll.agreeing or draft.examples >= ENOUGH_EXAMPLES:
            return draft, None
        return draft, (
            "No independent implementation bears it out. "
            f"Give at least {ENOUGH_EXAMPLES} examples, or --reference."
        )

    def _target(self, source: str) -> Target:
        return replace(self._stub, file=SourceFile(source))

    def _load_error(self, source: str) -> str | None:
        try:
            self._sandbox.run(program_of(self._target(source)), [])
        except LoadError as error:
            return str(error)
        return None
