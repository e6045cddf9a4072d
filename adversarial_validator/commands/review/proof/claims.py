"""Running the call that a reviewer names. Its word on the result proves nothing."""

import ast
import re
from collections.abc import Sequence
from dataclasses import replace

from adversarial_validator.arguments import shapes
from adversarial_validator.arguments.signature import Scenario, Signature
from adversarial_validator.arguments.validity import Validity
from adversarial_validator.commands.review.proof import crashes
from adversarial_validator.commands.review.proof.blame import brief
from adversarial_validator.commands.review.proof.changed_functions import ChangedFunction
from adversarial_validator.commands.review.proof.pair import Pair, open_pair
from adversarial_validator.commands.review.proof.side import Side, open_side
from adversarial_validator.commands.review.versions import Versions
from adversarial_validator.commands.workflow import WorkflowRun
from adversarial_validator.errors import LoadError, OutOfTimeError
from adversarial_validator.records.reviewing import Concern, Level, Proof
from adversarial_validator.run.casefile import Casefile, is_telling
from adversarial_validator.run.runner import STALLS, has_failed, in_words
from adversarial_validator.run.variability import evident_variability
from adversarial_validator.sandbox import Outcome, Status, agree
from adversarial_validator.sandbox.values import Construct, Lambda, Name, is_opaque, parse, same
from adversarial_validator.source.files import expression_in
from adversarial_validator.source.outline import Outline, last_name

PROVEN = 8
MAX_CALL_CHARS = 2000
_MISUSE = ("TypeError", "AttributeError", "RecursionError")
_JSON = {"true": "True", "false": "False", "null": "None"}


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
    touched, candidate = named
    try:
        with open_side(run, versions, touched.new) as new:
            if not _is_harmless(new.case, candidate) or new.load_failure():
                return unrun
            outcome = new.patiently(candidate.call)
            if outcome.status in (Status.INVALID, Status.NOT_RUN, Status.FORBIDDEN):
                return unrun
            proof = _broken_statement(new, candidate, outcome)
            if not proof and _is_as_expected(outcome, concern.expected):
                return None
            if not proof and has_failed(outcome):
                proof = _proof_of_crash(run, touched, new, candidate, outcome)
            is_steady = not proof or agree(outcome, new.again([candidate.call])[0])
    except OutOfTimeError:
        run.budget.check()
        return unrun
    actual = brief(in_words(outcome))
    tried = replace(
        concern,
        function=touched.new.name,
        call=candidate.call,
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
        if candidate := signature.input_in(ast.unparse(node)):
            return touched, candidate
    return None


def _is_harmless(case: Casefile, candidate: Scenario) -> bool:
    parts = shapes.contents([*candidate.values.values()])
    is_data = not any(isinstance(part, Construct | Lambda | Name) for part in parts)
    return is_data or case.domain.is_well_formed(candidate)


def _is_as_expected(outcome: Outcome, expected: str) -> bool:
    """Models write a value as Python, as JSON or with no quotes, and an exception by its name."""
    text = expected.strip().strip("`")
    if outcome.status is Status.RAISED:
        # A reviewer who names an accident may be foretelling it, or saying that it must not be.
        return outcome.deliberate and bool(
            re.fullmatch(rf"(?i:raises? )?{outcome.exception}\b.*", text)
        )
    text = re.sub(r"^[Rr]eturns? ", "", text)
    readings = [repr(text), *([] if is_opaque(parse(text)) else [_JSON.get(text, text)])]
    is_value = outcome.status is Status.RETURNED and bool(text)
    return is_value and any(same(outcome.value, reading) for reading in readings)


def _broken_statement(new: Side, candidate: Scenario, outcome: Outcome) -> str:
    case = new.case
    if evident_variability(case.original) or outcome.touched_files:
        return ""
    for claim in [*new.stated, *case.claims([candidate])]:
        stated = case.domain.signature.input_in(claim.call)
        is_this_call = stated == candidate and _is_bare(claim.call, case.original)
        if is_this_call and not claim.is_met_by(outcome):
            return f"Expected: {claim.expected_in_words}. {claim.basis}"
    promise = case.statement.keeps_arguments
    if promise and outcome.changed_arguments and case.domain.fits(candidate):
        return f'The arguments become {outcome.changed_arguments}, and you wrote "{promise}".'
    return ""


def _is_bare(call: str, code: Outline) -> bool:
    node = expression_in(call)
    return node is not None and last_name(node) == code.function.name


def _proof_of_crash(
    run: WorkflowRun, touched: ChangedFunction, new: Side, candidate: Scenario, outcome: Outcome
) -> str:
    if touched.old is not None:
        try:
            with open_pair(run, new.versions, touched) as pair:
                if (proof := _proof_of_regression(run, pair, candidate.call)) is not None:
                    return proof
        except LoadError:
            pass
    case = new.case
    if outcome.exception in ("NameError", "UnboundLocalError") and case.domain.fits(candidate):
        is_plain = case.validity(candidate) or outcome.exception == "NameError"
        return "The code uses a name that is not defined." if is_plain else ""
    is_valid = case.domain.fits(candidate) and case.domain.admits(candidate)
    if not is_valid or not is_telling(candidate, outcome) or crashes.is_announced(new, outcome):
        return ""
    if candidate in case.domain.examples:
        return "The input is one of your examples."
    validity = case.validity(candidate)
    if not validity or case.domain.guessed or evident_variability(case.original):
        return ""
    if validity is Validity.STATED and case.domain.bounds:
        return "The input is inside the range that you stated."
    # A failed look-up or parse is as likely to be the input's fault.
    is_misuse = outcome.exception in _MISUSE or outcome.status in STALLS
    return "The input is ordinary, and of the annotated types." if is_misuse else ""


def _proof_of_regression(run: WorkflowRun, pair: Pair, call: str) -> str | None:
    """None if the previous version does not take this call at all."""
    candidate = pair.old.case.domain.signature.input_in(call)
    if candidate is None or pair.old.patiently(call).status is Status.INVALID:
        return None
    for both in pair.run([candidate]):
        if both.before.status is Status.RETURNED and not pair.validity(candidate):
            pair.search(run)  # An edge is judged against the ordinary inputs.
        ruling = crashes.ruling_on_crash(pair, both)
        if ruling and ruling.severity is Level.HIGH:
            return f"The previous version gave {brief(in_words(both.before))}. {ruling.reason}"
    return ""
