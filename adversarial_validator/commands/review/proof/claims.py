"""Running the call that a reviewer names. Its word on the result proves nothing."""

import ast
import re
from collections.abc import Sequence
from dataclasses import replace

from adversarial_validator.agents.reading import is_as_stated
from adversarial_validator.arguments import shapes
from adversarial_validator.arguments.scenario import Scenario
from adversarial_validator.arguments.signature import Signature
from adversarial_validator.arguments.validity import Validity
from adversarial_validator.commands.review.proof import crashes
from adversarial_validator.commands.review.proof.blame import brief
from adversarial_validator.commands.review.proof.pacing import budget_for
from adversarial_validator.commands.workflow import WorkflowRun
from adversarial_validator.errors import LoadError, OutOfTimeError
from adversarial_validator.git.paired_functions import ChangedFunction
from adversarial_validator.git.versions import Versions
from adversarial_validator.records.reviewing import Concern, Level, Proof
from adversarial_validator.revisions.changed_pair import ChangedPair, Known, open_pair
from adversarial_validator.revisions.tree_version import TreeVersion, open_version
from adversarial_validator.run.checks import expected_in_words, holds
from adversarial_validator.run.outcomes import STALLS, has_failed, in_words, is_telling
from adversarial_validator.run.subject import Subject
from adversarial_validator.run.variability import evident_variability
from adversarial_validator.sandbox import Outcome, Status, agree
from adversarial_validator.sandbox.values import Construct, Lambda, Name
from adversarial_validator.source.files import expression_in
from adversarial_validator.source.outline import Outline, last_name

PROVEN = 8
MAX_CALL_CHARS = 2000
_MISUSE = ("TypeError", "AttributeError", "RecursionError")


def run_claim(
    run: WorkflowRun,
    versions: Versions,
    touched_functions: Sequence[ChangedFunction],
    concern: Concern,
) -> Concern | None:
    """None if the call gives what the reviewer expects of correct code."""
    unrun = replace(concern, call="", expected="")
    if not (named := _named(touched_functions, concern)):
        return unrun
    touched, scenario = named
    try:
        with open_version(versions, touched.new, budget_for(run, touched.new)) as new:
            if not _is_harmless(new.subject, scenario) or new.load_failure():
                return unrun
            outcome = new.patiently(scenario.call)
            if outcome.status in (Status.INVALID, Status.NOT_RUN, Status.FORBIDDEN):
                return unrun
            proof = _broken_statement(new, scenario, outcome)
            if not proof and _is_as_expected(outcome, concern.expected):
                return None
            if not proof and has_failed(outcome):
                proof = _proof_of_crash(run, touched, new, scenario, outcome)
            is_steady = not proof or agree(outcome, new.again([scenario.call])[0])
    except OutOfTimeError:
        run.budget.check()
        return unrun
    actual = brief(in_words(outcome))
    tried = replace(
        concern,
        function=touched.new.name,
        call=scenario.call,
        actual=actual,
        evidence="The call was run.",
    )
    if not proof or not is_steady:
        return tried
    evidence = f"{tried.evidence} {proof}"
    return replace(tried, proof=Proof.CLAIM_RUN, confidence=PROVEN, evidence=evidence)


def _named(
    touched_functions: Sequence[ChangedFunction], concern: Concern
) -> tuple[ChangedFunction, Scenario] | None:
    text = concern.call.strip().strip("`").removeprefix(">>> ").removeprefix("assert ")
    node = expression_in(text) if len(text) <= MAX_CALL_CHARS else None
    node = node.left if isinstance(node, ast.Compare) else node
    if not isinstance(node, ast.Call | ast.Attribute):
        return None
    namesakes = [s for s in touched_functions if s.new.name.rpartition(".")[2] == last_name(node)]
    for touched in sorted(namesakes, key=lambda s: s.new.file_label != concern.file):
        signature = Signature(Outline(touched.new.file.text, touched.new.name))
        if scenario := signature.input_in(ast.unparse(node)):
            return touched, scenario
    return None


def _is_harmless(subject: Subject, scenario: Scenario) -> bool:
    parts = shapes.contents([*scenario.values.values()])
    is_data = not any(isinstance(part, Construct | Lambda | Name) for part in parts)
    return is_data or subject.domain.is_well_formed(scenario)


def _is_as_expected(outcome: Outcome, expected: str) -> bool:
    if outcome.status is not Status.RAISED:
        return is_as_stated(outcome, expected)
    # A reviewer who names an accident may be foretelling it, or saying that it must not be.
    named = re.fullmatch(rf"(?i:raises? )?{outcome.exception}\b.*", expected.strip().strip("`"))
    return outcome.deliberate and bool(named)


def _broken_statement(new: TreeVersion, scenario: Scenario, outcome: Outcome) -> str:
    subject = new.subject
    if evident_variability(subject.original) or outcome.touched_files:
        return ""
    for check in new.stated.stated_checks([scenario]):
        stated = subject.domain.signature.input_in(check.call)
        is_this_call = stated == scenario and _is_bare(check.call, subject.original)
        if is_this_call and not holds(check, outcome):
            return f"Expected: {expected_in_words(check)}. {check.basis}"
    promise = subject.statement.keeps_arguments
    if promise and outcome.changed_arguments and subject.domain.fits(scenario):
        return f'The arguments become {outcome.changed_arguments}, and you wrote "{promise}".'
    return ""


def _is_bare(call: str, code: Outline) -> bool:
    node = expression_in(call)
    return node is not None and last_name(node) == code.function.name


def _proof_of_crash(
    run: WorkflowRun,
    touched: ChangedFunction,
    new: TreeVersion,
    scenario: Scenario,
    outcome: Outcome,
) -> str:
    if touched.old is not None:
        try:
            with open_pair(new.versions, touched, budget_for(run, touched.new), Known()) as pair:
                if (proof := _proof_of_regression(run, pair, scenario.call)) is not None:
                    return proof
        except LoadError:
            pass
    subject = new.subject
    if outcome.exception in ("NameError", "UnboundLocalError") and subject.domain.fits(scenario):
        is_plain = subject.validity(scenario) or outcome.exception == "NameError"
        return "The code uses a name that is not defined." if is_plain else ""
    is_valid = subject.domain.fits(scenario) and subject.domain.admits(scenario)
    if not is_valid or not is_telling(scenario, outcome) or crashes.is_announced(new, outcome):
        return ""
    if scenario in subject.domain.examples:
        return "The input is one of your examples."
    validity = subject.validity(scenario)
    if not validity or subject.domain.guessed or evident_variability(subject.original):
        return ""
    if validity is Validity.STATED and subject.domain.bounds:
        return "The input is inside the range that you stated."
    # A failed look-up or parse is as likely to be the input's fault.
    is_misuse = outcome.exception in _MISUSE or outcome.status in STALLS
    return "The input is ordinary, and of the annotated types." if is_misuse else ""


def _proof_of_regression(run: WorkflowRun, pair: ChangedPair, call: str) -> str | None:
    """None if the previous version does not take this call at all."""
    scenario = pair.old.subject.domain.signature.input_in(call)
    if scenario is None or pair.old.patiently(call).status is Status.INVALID:
        return None
    for both in pair.run([scenario]):
        if both.before.status is Status.RETURNED and not pair.validity(scenario):
            pair.search_fully(run.settings.seed)  # An edge is judged against the ordinary inputs.
        ruling = crashes.ruling_on_crash(pair, both)
        if ruling and ruling.severity is Level.HIGH:
            return f"The previous version gave {brief(in_words(both.before))}. {ruling.reason}"
    return ""
