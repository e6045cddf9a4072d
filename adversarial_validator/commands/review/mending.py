"""`--fix`: the Refiner's repairs, each kept only if the evidence against the change shrinks."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from adversarial_validator.agents.refiner import rewrite_for
from adversarial_validator.commands.review.evidence import ReviewEvidence
from adversarial_validator.commands.workflow import WorkflowRun
from adversarial_validator.errors import ExampleError, InputError, ModelError
from adversarial_validator.project.git.change import FileChange
from adversarial_validator.project.git.versions import Versions
from adversarial_validator.project.spec.examples import parse_given_example
from adversarial_validator.records.reviewing import Mend, Proof, ReviewFinding
from adversarial_validator.source.files import SourceFile
from adversarial_validator.source.outline import Outline
from adversarial_validator.source.patches import as_saved, make_patch
from adversarial_validator.source.targets import Target

_RUN = (Proof.PREVIOUS_VERSION, Proof.CLAIM_RUN)
_Key = tuple[str, str, str]


def mends_for(
    run: WorkflowRun,
    versions: Versions,
    evidence: ReviewEvidence,
    blockers: Sequence[ReviewFinding],
) -> Iterator[Mend]:
    """Each builds on those before it. `stage` is left holding them all."""
    # Found first, as a repair moves the lines below it.
    places = [(concern, _function_at(versions, concern)) for concern in blockers]
    standing = {_key(concern) for concern in evidence.concerns if concern.blocks}
    was_proven = set(standing)
    for concern, name in places:
        if _key(concern) in was_proven - standing:
            continue  # An earlier repair mended this too.
        path = versions.after / concern.file
        target = versions.project.read(path).target(name, concern.file) if name else None
        for source in _candidates(run, evidence, concern, target) if target else ():
            assert target
            tried = _with_source(versions, target, source)
            check = ReviewEvidence(run, tried, with_model=False, is_exact=evidence.is_exact)
            check.gather()
            left = {_key(each) for each in check.concerns if each.blocks}
            if left <= standing - {_key(concern)}:
                patch = make_patch(target.file.text, source, concern.file)
                yield Mend(concern.file, concern.problem, patch, source)
                versions, standing = tried, left
                break
            _with_source(versions, target, target.file.text)
        else:
            run.note(f"No trustworthy repair was found for {concern.id}.")


def _candidates(
    run: WorkflowRun, evidence: ReviewEvidence, concern: ReviewFinding, target: Target
) -> Iterator[str]:
    """Where a call shows the fault, the validator's own loop repairs it."""
    if concern.proof is Proof.VALIDATOR or (concern.proof in _RUN and concern.call):
        result = evidence.results.get(target.label)
        if concern.proof in _RUN or not result or result.source != target.file.saved_text:
            try:
                result = evidence.validate(target, *_as_example(concern, target))
            except ExampleError:  # The previous version's call may not fit this one.
                result = evidence.validate(target)
        if result.fixed_source:
            yield SourceFile(result.fixed_source).text
    if run.asker.has_model and concern.proof is not Proof.VALIDATOR:
        try:
            yield from rewrite_for(run.asker, Outline(target.file.text, target.name), concern)
        except ModelError as error:
            run.note(f"The Refiner failed. {error}")


def _as_example(concern: ReviewFinding, target: Target) -> list[str]:
    """Only the previous version's value is trusted, never a reviewer's."""
    example = f"{concern.call} == {concern.expected}"
    try:
        parse_given_example(example, target.name)
    except InputError:
        return []
    return [example] if concern.proof is Proof.PREVIOUS_VERSION else []


def _key(concern: ReviewFinding) -> _Key:
    return concern.file, concern.function, concern.rule


def _function_at(versions: Versions, concern: ReviewFinding) -> str | None:
    """A failing test or an unmet criterion is never mended by rewriting the test."""
    is_code = concern.file.endswith(".py") and concern.proof not in (Proof.TESTS, Proof.AUDIT)
    module = versions.project.usable(versions.after / concern.file) if is_code else None
    functions = module.functions.items() if module else ()
    return next((n for n, f in functions if f.first_line <= concern.line <= f.last_line), None)


def _with_source(versions: Versions, target: Target, source: str) -> Versions:
    label, file = target.file_label, target.file
    content = as_saved(file, source).encode(file.encoding)
    (versions.after / label).write_bytes(content)
    unchanged = FileChange(label, file.saved_text.encode(file.encoding), None)
    files = {label: unchanged} | {each.path: each for each in versions.files}
    files[label] = replace(files[label], after=content)
    return replace(versions, files=tuple(files.values()))
