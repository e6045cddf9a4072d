"""`review --fix`: finding repairs that remove a blocking finding and add no other."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from adversarial_validator.agents.refiner import fixes_for
from adversarial_validator.commands.review.evidence import ReviewEvidence
from adversarial_validator.commands.workflow import WorkflowRun
from adversarial_validator.errors import ExampleError, InputError, ModelError
from adversarial_validator.project.git.change import FileChange
from adversarial_validator.project.git.versions import Versions
from adversarial_validator.project.spec.examples import parse_given_example
from adversarial_validator.records.reviewing import Proof, ReviewFinding, ReviewRepair
from adversarial_validator.source.files import SourceFile
from adversarial_validator.source.outline import Outline
from adversarial_validator.source.patches import as_saved, make_patch
from adversarial_validator.source.targets import Target

_RUN = (Proof.PREVIOUS_VERSION, Proof.CLAIM_RUN)
_Key = tuple[str, str, str]


def repairs_for(
    run: WorkflowRun,
    versions: Versions,
    evidence: ReviewEvidence,
    blockers: Sequence[ReviewFinding],
) -> Iterator[ReviewRepair]:
    """Yield repairs that build on each other. The copy in `versions.after` keeps them all."""
    # Locate the functions first, because a repair moves the lines below it.
    places = [(finding, _function_at(versions, finding)) for finding in blockers]
    standing = {_key(finding) for finding in evidence.findings if finding.blocks}
    was_proven = set(standing)
    for finding, name in places:
        if _key(finding) in was_proven - standing:
            continue  # An earlier repair fixed this too.
        path = versions.after / finding.file
        target = versions.project.read(path).target(name, finding.file) if name else None
        for source in _candidates(run, evidence, finding, target) if target else ():
            assert target
            tried = _with_source(versions, target, source)
            check = ReviewEvidence(run, tried, with_model=False, is_exact=evidence.is_exact)
            check.gather()
            left = {_key(each) for each in check.findings if each.blocks}
            if left <= standing - {_key(finding)}:
                patch = make_patch(target.file.text, source, finding.file)
                yield ReviewRepair(finding.file, finding.problem, patch, source)
                versions, standing = tried, left
                break
            _with_source(versions, target, target.file.text)
        else:
            run.note(f"No trustworthy repair was found for {finding.id}.")


def _candidates(
    run: WorkflowRun, evidence: ReviewEvidence, finding: ReviewFinding, target: Target
) -> Iterator[str]:
    """Yield repaired sources: the validator's, if a call shows the fault, then the Refiner's."""
    if finding.proof is Proof.VALIDATOR or (finding.proof in _RUN and finding.call):
        result = evidence.results.get(target.label)
        if finding.proof in _RUN or not result or result.source != target.file.saved_text:
            try:
                result = evidence.validate(target, *_as_example(finding, target))
            except ExampleError:  # The previous version's call may not fit this one.
                result = evidence.validate(target)
        if result.fixed_source:
            yield SourceFile(result.fixed_source).text
    if run.asker.has_model and finding.proof is not Proof.VALIDATOR:
        try:
            yield from fixes_for(run.asker, Outline(target.file.text, target.name), finding)
        except ModelError as error:
            run.note(f"The Refiner failed. {error}")


def _as_example(finding: ReviewFinding, target: Target) -> list[str]:
    """Return the finding as an example, if its value is the old version's and not a reviewer's."""
    example = f"{finding.call} == {finding.expected}"
    try:
        parse_given_example(example, target.name)
    except InputError:
        return []
    return [example] if finding.proof is Proof.PREVIOUS_VERSION else []


def _key(finding: ReviewFinding) -> _Key:
    return finding.file, finding.function, finding.rule


def _function_at(versions: Versions, finding: ReviewFinding) -> str | None:
    """Return the function to repair. There is none for a failing test or an unmet criterion."""
    is_code = finding.file.endswith(".py") and finding.proof not in (Proof.TESTS, Proof.AUDIT)
    module = versions.project.usable(versions.after / finding.file) if is_code else None
    functions = module.functions.items() if module else ()
    return next((n for n, f in functions if f.first_line <= finding.line <= f.last_line), None)


def _with_source(versions: Versions, target: Target, source: str) -> Versions:
    label, file = target.file_label, target.file
    content = as_saved(file, source).encode(file.encoding)
    (versions.after / label).write_bytes(content)
    unchanged = FileChange(label, file.saved_text.encode(file.encoding), None)
    files = {label: unchanged} | {each.path: each for each in versions.files}
    files[label] = replace(files[label], after=content)
    return replace(versions, files=tuple(files.values()))
