"""Running both versions of a function, and turning their differences into findings."""

import ast
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from adversarial_validator.commands.review.proof import differences
from adversarial_validator.commands.review.proof.growth import growth_finding
from adversarial_validator.commands.review.proof.importing import broken_import
from adversarial_validator.commands.workflow import WorkflowRun
from adversarial_validator.engine.compare.changes import all_changes
from adversarial_validator.engine.compare.differences import Aspect
from adversarial_validator.engine.run.budget import Budget
from adversarial_validator.engine.run.checks import holds
from adversarial_validator.engine.run.corpus import Corpus
from adversarial_validator.engine.run.outcomes import has_failed
from adversarial_validator.errors import LoadError, OutOfTimeError
from adversarial_validator.loop.revisions.changed_pair import ChangedPair, Known, open_pair
from adversarial_validator.loop.revisions.pair_search import PairSearch
from adversarial_validator.project.git.paired_functions import ChangedFunction
from adversarial_validator.project.git.versions import Versions
from adversarial_validator.records.reviewing import (
    BLOCKING_CONFIDENCE,
    Level,
    Proof,
    ReviewFinding,
)
from adversarial_validator.source.outline import Outline, last_name
from adversarial_validator.source.targets import Target

SECONDS_FOR_EACH = 60.0
SECONDS_IF_IT_SLEEPS = 15.0


@dataclass(frozen=True)
class Comparison:
    findings: Sequence[ReviewFinding] = ()
    note: str = ""
    """Why the function was not fully compared, if the user should know."""
    is_complete: bool = False
    """Whether every changed line ran in both versions."""


def compare(
    run: WorkflowRun,
    versions: Versions,
    touched: ChangedFunction,
    calls: Known,
    known: Sequence[ReviewFinding] = (),
    *,
    is_exact: bool = False,
    is_brief: bool = False,
    asks_model: bool = False,
) -> Comparison:
    """Compare a function with its old version, without repeating the findings in `known`.

    With `is_exact`, any difference blocks. With `is_brief`, the search makes one pass. With
    `asks_model`, a changed value is put to the model's references. `OutOfTimeError` is raised only
    when the whole run's time is up.
    """
    label, found = touched.new.label, list[ReviewFinding]()
    budget = budget_for(run, touched.new)
    try:
        with open_pair(versions, touched, budget, calls, is_exact=is_exact) as pair:
            if failure := pair.new.load_failure():
                return _unloadable(pair, failure, known)
            pair.old.runner.load(pair.old.subject.program)
            search = PairSearch(pair, run.settings.seed)
            if is_brief:
                search.brief_changes()
            else:
                search.run_fully()
            for finding in _findings(pair, run.settings.seed):
                if not _is_echo(versions, touched, finding, known):
                    found.append(finding)
            unproved = pair.unproved("the base")
            if asks_model and (disputed := _disputed_value(pair, found)):
                with run.tolerating_model_failure():
                    found[found.index(disputed)] = _put_to_references(run, pair, disputed)
    except LoadError:
        return Comparison(note=f"{label} was not compared: its previous version does not load.")
    except OutOfTimeError:
        run.budget.check()
        return Comparison(found, f"{label} is too slow to be compared in full.")
    if unproved and (touched.is_changed or is_exact):
        return Comparison(found, f"{label} was not fully compared: {unproved}.")
    return Comparison(found, is_complete=not unproved)


def budget_for(run: WorkflowRun, target: Target) -> Budget:
    """Return one function's share of the review's time."""
    run.budget.check()
    code = Outline(target.file.text, target.name)
    parts = (node for part in (code.function, *code.helpers) for node in ast.walk(part))
    sleeps = any(last_name(node) == "sleep" for node in parts)
    budget = Budget(SECONDS_IF_IT_SLEEPS if sleeps else SECONDS_FOR_EACH)
    budget.deadline = min(budget.deadline, run.budget.deadline)
    return budget


def _unloadable(pair: ChangedPair, failure: str, known: Sequence[ReviewFinding]) -> Comparison:
    target = pair.touched.new
    if not (finding := broken_import(target, pair.new, failure)):
        return Comparison(note=f"{target.file_label} does not load in the sandbox.")
    is_reported = any((each.rule, each.actual) == (finding.rule, finding.actual) for each in known)
    return Comparison([] if is_reported else [finding])


def _findings(pair: ChangedPair, seed: int) -> Iterator[ReviewFinding]:
    crash = None if pair.is_exact else differences.crash_finding(pair)
    example = None if pair.is_exact else differences.broken_example(pair)
    yield from filter(None, [crash, example])
    for change in all_changes(pair):
        is_the_crash = crash and (has_failed(change.run.after) or change.run.call == crash.call)
        is_the_example = example and change.aspect is Aspect.VALUE
        if change.inspection or not (is_the_crash or is_the_example):
            yield differences.change_finding(pair, change)
    if not (crash and crash.blocks) and (slower := growth_finding(pair, seed)):
        yield slower


def _is_echo(
    versions: Versions,
    touched: ChangedFunction,
    finding: ReviewFinding,
    known: Sequence[ReviewFinding],
) -> bool:
    """Return whether a finding in an unchanged function only repeats one in code that it uses."""
    if touched.is_changed or not touched.new.path:
        return False
    module, root = versions.project.read(touched.new.path), versions.after.resolve()
    reached = versions.project.reach(module, [touched.new.name.partition(".")[0]])
    used = {(owner.path, name) for owner, name in reached}
    causes = [
        other
        for other in known
        if other.proof in (Proof.PREVIOUS_VERSION, Proof.TIMING)
        and (root / other.file, other.function.partition(".")[0]) in used
    ]
    if finding.blocks:
        return any(other.blocks and other.rule == finding.rule for other in causes)
    # The author has not seen what the change does to a file that it does not touch.
    is_in_sight = any(file.path == finding.file for file in versions.files)
    is_repeat = is_in_sight or finding.proof is Proof.TIMING
    return is_repeat and any(other.proof is finding.proof for other in causes)


def _disputed_value(pair: ChangedPair, found: Sequence[ReviewFinding]) -> ReviewFinding | None:
    """Return the finding of a changed value, unless something blocks or the author meant it."""
    has_other_value = any(Aspect.VALUE in run.differences for run in pair.plain_runs)
    if not has_other_value or any(finding.blocks for finding in found):
        return None
    if not pair.keeps_contract or differences.is_vouched_for(pair):
        return None
    return next((each for each in found if each.rule == differences.VALUE_CHANGED), None)


def _put_to_references(
    run: WorkflowRun, pair: ChangedPair, finding: ReviewFinding
) -> ReviewFinding:
    """Make a changed value block if a believed reference gives the old value.

    This is needed because the validator may have missed the calls on which the versions differ.
    """
    old, new = pair.old, pair.new
    for side in (old, new):  # Waiting for the model must not use up the function's share.
        side.runner.budget.deadline = run.budget.deadline
    shown = filter(None, [old.subject.domain.signature.input_in(finding.call)])
    scenarios = dict.fromkeys([*shown, *(each.scenario for each in pair.plain_runs)])
    corpus = Corpus()
    corpus.add(new.subject, new.subject.shown)
    corpus.add(new.subject, filter(None, map(pair.in_new, scenarios)))
    _, judgement = run.weigh_references(new.stated, corpus, new.runner)
    believed = [c for c in judgement.checks if judgement.bugs and c.call == finding.call]
    [before], [after] = old.again([finding.call]), new.again([finding.call])
    if not any(holds(check, before) and not holds(check, after) for check in believed):
        return finding
    written = f"An implementation written {new.subject.blind_source}"
    support = f"{written} gives the old result, and is likely right."
    return replace(
        finding,
        severity=Level.HIGH,
        confidence=BLOCKING_CONFIDENCE,
        rule="value-contradicted",
        fix="Restore the old result, or say in the docstring that the new one is meant.",
        evidence=finding.evidence.removesuffix(differences.MAY_BE_MEANT) + support,
    )
