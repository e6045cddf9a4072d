"""Choosing the tests to emit: one for each distinct reason."""

import ast
import builtins
from collections.abc import Iterator, Sequence
from dataclasses import replace

from adversarial_validator.conclusion.properties import properties_of
from adversarial_validator.edits import mutants_of
from adversarial_validator.edits.mutation import is_quick_answer, killing_calls
from adversarial_validator.records import Check, Expectation, Origin, Suite
from adversarial_validator.run.casefile import Casefile, Exhibit
from adversarial_validator.run.checks import Claim, claim_from
from adversarial_validator.run.runner import has_answer, lines_run
from adversarial_validator.run.variability import SURROUNDINGS, seeded_claims
from adversarial_validator.sandbox import Outcome
from adversarial_validator.sandbox.values import (
    KNOWN_CONSTRUCTORS,
    KNOWN_MODULES,
    is_opaque,
    names_in,
    parse,
)
from adversarial_validator.source.files import expression_in
from adversarial_validator.source.outline import last_name, names_used
from adversarial_validator.source.reach import reach_of

MAX_EXPECTED_CHARS = 400
_CALLS_LEFT_OUT = (
    "The tests leave out the calls that depend on files or the environment, such as {}: "
    "on your machine they may do what they did not do in the sandbox."
)
_IMPORT_HAS_EFFECTS = (
    "Importing {} uses files, or leaves work for the exit. "
    "The tests import it in a temporary folder, and refuse changes outside that."
)


def select_suite(
    case: Casefile,
    claims: Sequence[Claim],
    bugs: Sequence[Exhibit],
    *,
    is_mended: bool,
    searched: bool,
) -> Suite:
    """`bugs` are all that were found; `is_mended` says that none of them still stands."""
    options = dict(_options(case, claims, records_behaviour=is_mended and searched))
    if options and case.variability == SURROUNDINGS and _has_unseen_calls(case, options):
        case.note(_CALLS_LEFT_OUT.format(next(iter(options))))
        options = {}
    checks = {bug.check.call: _sharpened(bug.check, options, is_mended) for bug in bugs}
    for claim in case.example_claims if searched else claims:
        if claim.call in options:
            checks.setdefault(claim.call, claim.check("stated example", options[claim.call][1]))

    def keep(call: str, reason: str) -> None:
        claim, outcome = options[call]
        checks.setdefault(call, _as_check(case, claim, outcome, reason))

    for branch in case.branches():
        reaching = [
            call for call, (_, o) in options.items() if (branch.line, branch.to_line) in o.arcs
        ]
        if reaching and not checks.keys() & reaching:
            keep(reaching[0], f"takes a branch at line {branch.line}")
    if options and not checks:
        keep(next(iter(options)), "smallest ordinary input")

    mutants = mutants_of(case.current) if is_mended and not case.variability else []
    pinned = [call for call, check in checks.items() if call in options and check.expected]
    ordered = dict.fromkeys([*pinned, *(options if searched else ())])
    demands = [options[call][0].demand for call in ordered if is_quick_answer(options[call][1])]
    killers = killing_calls(case, mutants, demands)
    for mutant, killer in zip(mutants, killers, strict=True):
        if killer:
            keep(killer, f"guards line {mutant.line} against a small slip")
    suite = suite_of(case, list(checks.values()))
    properties = tuple(properties_of(case)) if is_mended and searched else ()
    outcomes = dict(zip((claim.call for claim in claims), case.claim_outcomes(claims), strict=True))
    if is_mended and searched:
        outcomes |= {candidate.call: outcome for candidate, outcome in case.observe().items()}
    if left_out := [call for call, o in outcomes.items() if o.touched_files and call not in checks]:
        case.note(_CALLS_LEFT_OUT.format(min(left_out, key=len)))
    tried = case.runner.run(case.program, list(checks)[:1], measure=True)
    if any(outcome.import_has_effects for outcome in tried):
        suite = replace(suite, import_has_effects=True)
        case.note(_IMPORT_HAS_EFFECTS.format(suite.module))
    return replace(
        suite, properties=properties, mutants=len(mutants), mutants_killed=sum(map(bool, killers))
    )


def suite_of(case: Casefile, checks: Sequence[Check]) -> Suite:
    """Needs no sandbox, so it also serves when a run is cut short."""
    program, stalled = case.runner.original, case.runner.stalled_calls
    # After a repair most calls have not run on the code as given, where they may stall too.
    guards_all = bool(stalled) and case.current is not case.original
    imports = tuple(_imports(case, checks))
    texts = [case.original.source, case.current.source, *imports]
    texts += [text for check in checks for text in (check.call, check.expected)]
    texts += [line for c in case.example_claims if c.doctest for line in c.doctest.lines]
    is_package = program.path is not None and program.path.name == "__init__.py"
    reach = reach_of(program.module, program.import_root, texts, is_package=is_package)
    return Suite(
        program.module,
        str(program.import_root) if program.import_root else None,
        imports,
        isinstance(case.current.function, ast.AsyncFunctionDef),
        tuple(replace(check, guarded=guards_all or check.call in stalled) for check in checks),
        project_names=reach.project_names,
        is_pure=reach.is_pure,
    )


def _options(
    case: Casefile, claims: Sequence[Claim], *, records_behaviour: bool
) -> Iterator[tuple[str, tuple[Claim, Outcome]]]:
    """The calls that could become passing tests, most trusted first."""
    trusted = set()
    seeded = seeded_claims(case)
    for claim, outcome in zip(claims, case.claim_outcomes(claims), strict=True):
        trusted.add(claim.call)
        is_steady = not case.variability or claim in seeded
        if claim.is_met_by(outcome) and is_steady and _is_writable(case, claim, outcome):
            yield claim.call, (claim, outcome)
    outcomes = case.observe() if records_behaviour else {}
    for candidate in sorted(outcomes, key=lambda i: not case.validity(i)):
        outcome = outcomes[candidate]
        if candidate.call not in trusted and has_answer(outcome):
            claim = claim_from(candidate.call, outcome, "", Origin.CURRENT_BEHAVIOUR)
            if not _is_writable(case, claim, outcome):
                claim = replace(claim, expectation=Expectation.COMPLETES, expected="")
            is_pinned = claim.expected or not outcome.exception
            if is_pinned and not outcome.touched_files:
                yield candidate.call, (claim, outcome)


def _has_unseen_calls(case: Casefile, options: dict[str, tuple[Claim, Outcome]]) -> bool:
    """A constant from the environment may lead to lines that did not run here, and that act."""
    seen = lines_run([outcome for _, outcome in options.values()])
    harmless = vars(builtins).keys() - {"open"}
    return any(
        isinstance(node, ast.Call) and last_name(node) not in harmless
        for statement in ast.walk(case.current.function)
        if isinstance(statement, ast.Expr | ast.With) and statement.lineno not in seen
        for node in ast.walk(statement)
    )


def _is_writable(case: Casefile, claim: Claim, outcome: Outcome) -> bool:
    is_long = len(claim.expected) > MAX_EXPECTED_CHARS and not claim.is_doctest
    if outcome.touched_files or is_long:
        return False
    known = {*case.current.definitions, *case.domain.imports, *KNOWN_CONSTRUCTORS, *KNOWN_MODULES}
    if claim.expectation is Expectation.RAISES:
        return claim.expected in known or hasattr(builtins, claim.expected)
    value = parse(claim.expected)
    return not is_opaque(value) and names_in(value) <= known | {"range"}


def _as_check(case: Casefile, claim: Claim, outcome: Outcome, reason: str) -> Check:
    if case.variability and claim.expectation is not Expectation.RAISES:
        return Check(claim.call, Expectation.COMPLETES, "", Origin.GENERAL_RULE, reason)
    return claim.check(reason, outcome)


def _sharpened(check: Check, options: dict[str, tuple[Claim, Outcome]], is_mended: bool) -> Check:
    """A repair may mend a crash by refusing the input, and then the test must expect that."""
    if is_mended and check.expectation is Expectation.COMPLETES and check.call in options:
        claim, outcome = options[check.call]
        if claim.expectation is Expectation.RAISES or claim.origin is not Origin.CURRENT_BEHAVIOUR:
            return claim.check(check.reason, outcome)
    return check


def _imports(case: Casefile, checks: Sequence[Check]) -> Iterator[str]:
    texts = [text for check in checks for text in (check.call, check.expected) if text]
    nodes = [node for node in map(expression_in, texts) if node]
    called = {
        last_name(n)
        for node in nodes
        for n in ast.walk(node)
        if isinstance(n, ast.Call) and isinstance(n.func, ast.Name)
    }
    own = {case.current.name.partition(".")[0]}
    for name in sorted(set().union(*map(names_used, nodes))):
        definition = case.current.definitions.get(name)
        is_standard = definition is None or isinstance(definition, ast.Import | ast.ImportFrom)
        if name in called and name in KNOWN_CONSTRUCTORS and is_standard:
            yield f"from {KNOWN_CONSTRUCTORS[name]} import {name}"
        elif name in case.domain.imports:
            yield case.domain.imports[name]
        elif name in KNOWN_MODULES and is_standard:
            yield f"import {KNOWN_MODULES[name]} as {name}"
        elif definition is not None:
            own.add(name)
    yield f"from {case.runner.original.module} import {', '.join(sorted(own))}"
