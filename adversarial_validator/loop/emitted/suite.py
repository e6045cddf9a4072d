"""Chooses the tests to emit, so that each is there for a distinct reason."""

import ast
import builtins
from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from adversarial_validator.engine.arguments.scenario import Scenario
from adversarial_validator.engine.arguments.signature import Passing
from adversarial_validator.engine.edits import Edit, mutants_of
from adversarial_validator.engine.edits.screening import MAX_DEMAND_CHARS, TIME_SHARE_OF_MUTANTS
from adversarial_validator.engine.oracles.judgement import Failure
from adversarial_validator.engine.oracles.properties.stated import property_tests
from adversarial_validator.engine.run.checks import as_test
from adversarial_validator.engine.run.outcomes import Outcomes, lines_run
from adversarial_validator.engine.run.runner import Runner
from adversarial_validator.engine.run.subject import Subject
from adversarial_validator.engine.run.variability import SURROUNDINGS, defaulted_variables
from adversarial_validator.loop.emitted.behaviours import behaviour_of
from adversarial_validator.loop.emitted.cases import (
    CandidateCase,
    asserting,
    effect_names,
    inner_checks,
    recorded_cases,
    trusted_cases,
    with_effects,
)
from adversarial_validator.loop.emitted.choosing import Chooser, Duty, killed_in, within
from adversarial_validator.loop.emitted.properties import properties_of
from adversarial_validator.loop.emitted.shortening import shortened
from adversarial_validator.loop.emitted.surroundings import with_import_facts, with_surroundings
from adversarial_validator.loop.emitted.thorough import ThoroughChoice
from adversarial_validator.records import Branch, Check, Expectation, Origin, Property, Suite
from adversarial_validator.sandbox import Status
from adversarial_validator.sandbox.masking import PART_MARK
from adversarial_validator.sandbox.values import KNOWN_CONSTRUCTORS, KNOWN_MODULES, ON_DISK
from adversarial_validator.source.files import expression_in
from adversarial_validator.source.outline import is_generator, last_name, names_used
from adversarial_validator.source.reach import reach_of

_BY_POSITION = (Passing.POSITION, Passing.EITHER)
_CALLS_LEFT_OUT = (
    "The tests leave out the calls that depend on files or the environment, or leave work "
    "running, such as {}: on your machine they may do what they did not do in the sandbox."
)
_SECRETS_LEFT_OUT = (
    "The tests leave out the calls that take or give text from a file that git ignores, "
    "or part of an --env value, such as {}."
)
_NO_HYPOTHESIS = "The tests leave out the properties, as your Python has no Hypothesis to run them."
_HAS_HYPOTHESIS = "__import__('importlib.util').util.find_spec('hypothesis') is not None"


def select_suite(
    subject: Subject,
    scenarios: Sequence[Scenario],
    runner: Runner,
    trusted: Sequence[Check],
    bugs: Sequence[Failure],
    note: Callable[[str], None],
    *,
    is_clean: bool,
    searched: bool,
    thorough: bool = False,
) -> Suite:
    """Return tests of the bugs, the examples and the properties, and enough to kill the mutants.

    `bugs` has every bug that was found, and `is_clean` says that the code now has none of them.
    """
    recorded = runner.observe(subject, scenarios) if is_clean and searched else {}
    cases = _candidates(subject, recorded, runner, trusted, thorough=thorough)
    private = [case.check.call for case in cases if _holds_secret(case.check)]
    # A trusted value stays for now, since the verdict counts the mutants that it kills.
    cases = [case for case in cases if not (case.scenario and _holds_secret(case.check))]
    if cases and subject.variability == SURROUNDINGS and _has_unseen_calls(subject, cases):
        note(_CALLS_LEFT_OUT.format(cases[0].check.call))
        cases = []
    unset = defaulted_variables(subject, runner) if thorough and cases else ()
    if unset:  # The tests can unset these variables, and then the results do not vary.
        subject = replace(subject, variability=None)

    by_call = {case.check.call: case for case in cases}
    tests = {bug.check.call: _sharpened(bug.check, by_call, is_clean) for bug in bugs}
    for check in subject.examples if searched else trusted:
        if (case := by_call.get(check.call)) and not case.scenario:
            tests.setdefault(check.call, _named(subject, case, check, "stated example"))
    is_testable = searched and subject.variability != SURROUNDINGS
    for check in property_tests(subject, scenarios, runner) if is_testable else ():
        tests.setdefault(check.call, check)
    for check in inner_checks(subject, runner) if recorded else ():
        tests.setdefault(check.call, check)

    mutants = mutants_of(subject.code) if is_clean and not subject.variability else []
    fixed = [by_call[call] for call, check in tests.items() if call in by_call and check.expected]
    others = [case for case in cases if case.check.call not in tests and searched]
    duties = _duties(subject, runner, fixed, others, mutants, thorough=thorough and is_clean)
    if cases and not (tests or duties):
        duties = {cases[0]: Duty({"": "smallest ordinary input"})}
    for case, duty in duties.items():
        for check in case.checks:
            test = _as_steady_test(subject, case, check, duty.reason)
            tests.setdefault(test.call, test)

    checks = shortened(subject, [*tests.values()], runner) if thorough else [*tests.values()]
    checks = list(asserting(subject, checks, runner))
    properties = [*properties_of(subject, scenarios, runner, guesses=thorough)] if recorded else []
    if properties and runner.run(subject.program, [_HAS_HYPOTHESIS])[0].value != "True":
        note(_NO_HYPOTHESIS)
        properties = []
    suite = suite_of(subject, checks, runner.stalled_calls, properties)
    private += [check.call for check in checks if _holds_secret(check)]
    private += [each.call for each in properties if _holds_secret(each)]
    if private:
        note(_SECRETS_LEFT_OUT.format(private[0]))

    trusted_calls = [check.call for check in trusted]
    outcomes = dict(zip(trusted_calls, runner.run_checks(subject, trusted), strict=True))
    outcomes |= {scenario.call: outcome for scenario, outcome in recorded.items()}
    if left_out := [call for call, o in outcomes.items() if o.outside_use and call not in tests]:
        note(_CALLS_LEFT_OUT.format(min(left_out, key=len)))
    suite = with_import_facts(suite, subject, runner, outcomes.values(), note)
    returned = [outcome for outcome in outcomes.values() if outcome.status is Status.RETURNED]
    if recorded and returned and all(outcome.is_iterator for outcome in returned):
        suite = replace(suite, gives_iterator=True)
    suite = with_surroundings(suite, subject, runner)
    killed = set(killed_in(duties.values())) & set(mutants)
    return replace(suite, mutants=len(mutants), mutants_killed=len(killed), unset=unset)


def _candidates(
    subject: Subject,
    recorded: Outcomes,
    runner: Runner,
    trusted: Sequence[Check],
    *,
    thorough: bool,
) -> list[CandidateCase]:
    """Return cases for the trusted values, then for the other recorded calls, valid ones first."""
    # The project's own tests need no second copy.
    theirs = {e.call for e in subject.statement.examples if thorough and ".py:" in e.place}
    vouched = [check for check in trusted if not (recorded and check.call in theirs)]
    by_call = {case.check.call: case for case in trusted_cases(subject, vouched, runner)}
    taken = {check.call for check in vouched}
    others = [s for s in recorded if s.call not in taken and not subject.domain.sets_fields(s)]
    others.sort(key=lambda scenario: not subject.validity(scenario))
    return [*by_call.values(), *recorded_cases(subject, others, runner)]


def _duties(
    subject: Subject,
    runner: Runner,
    fixed: Sequence[CandidateCase],
    others: Sequence[CandidateCase],
    mutants: Sequence[Edit],
    *,
    thorough: bool,
) -> dict[CandidateCase, Duty]:
    """Choose the cases that take a new branch or kill a new mutant, and say what each is for."""
    facts_of = partial(_branches_taken, runner.branches(subject.program))
    chooser = Chooser(subject, runner, facts_of, TIME_SHARE_OF_MUTANTS)
    if thorough and not subject.variability:
        return ThoroughChoice(subject, runner, chooser, others).duties(fixed, mutants)
    for_branches = [case for case in chooser.duties([*fixed, *others], ()) if case not in fixed]
    rest = within([case for case in others if case not in for_branches], MAX_DEMAND_CHARS)
    names = effect_names([case.outcome for case in others])
    return chooser.duties(
        [*fixed, *with_effects(subject, [*for_branches, *rest], names, runner)], mutants
    )


def _branches_taken(branches: Sequence[Branch], case: CandidateCase) -> dict[Hashable, str]:
    arcs = case.outcome.arcs
    return {b: f"takes a branch at line {b.line}" for b in branches if (b.line, b.to_line) in arcs}


def suite_of(
    subject: Subject,
    checks: Sequence[Check],
    stalled: Collection[str],
    properties: Sequence[Property] = (),
) -> Suite:
    """Return a suite of these checks. It needs no sandbox, so it works after an error too."""
    program, parameters = subject.program, subject.domain.signature.parameters
    checks = [check for check in checks if not _holds_secret(check)]
    properties = [each for each in properties if not _holds_secret(each)]
    # After a repair most calls have not run on the code as given, where they may stall too.
    guards_all = bool(stalled) and subject.code.source != subject.original.source
    written = [text for check in checks for text in (check.call, check.expected) if text]
    written += [text for each in properties for text in (each.call, *each.strategies.values())]
    imports = tuple(_imports(subject, written))
    run_as_written = {check.doctest for check in subject.examples if check.doctest_output}
    doctests = [example.doctest for example in subject.statement.examples if example.doctest]
    texts = [subject.original.source, subject.code.source, *imports]
    written += [line for each in doctests if each.source in run_as_written for line in each.lines]
    is_package = program.path is not None and program.path.name == "__init__.py"
    reach = reach_of(program.module, program.import_root, texts, written, is_package=is_package)
    return Suite(
        program.module,
        str(program.import_root) if program.import_root else None,
        imports,
        isinstance(subject.code.function, ast.AsyncFunctionDef),
        tuple(replace(check, guarded=guards_all or check.call in stalled) for check in checks),
        tuple(properties),
        project_names=reach.project_names,
        is_pure=reach.is_pure and not any(ON_DISK in text for text in written),
        omitted=program.omitted,
        is_import_plain=reach.is_import_plain,
        gives_iterator=is_generator(subject.code.function) and not subject.code.is_context_manager,
        parameters=tuple(p.name for p in parameters if p.passing in _BY_POSITION),
        is_context_manager=subject.code.is_context_manager,
        search_path=tuple(str(root) for root in program.roots if root != program.import_root),
    )


def _holds_secret(test: Check | Property) -> bool:
    """Return whether the test has part of a secret masked, which only the sandbox can restore."""
    return bool(PART_MARK.search(repr(test)))


def _has_unseen_calls(subject: Subject, cases: Sequence[CandidateCase]) -> bool:
    """Return whether a line that never ran makes a call, as it might in another environment."""
    seen = lines_run([case.outcome for case in cases])
    harmless = vars(builtins).keys() - {"open"}
    return any(
        isinstance(node, ast.Call) and last_name(node) not in harmless
        for statement in ast.walk(subject.code.function)
        if isinstance(statement, ast.Expr | ast.With) and statement.lineno not in seen
        for node in ast.walk(statement)
    )


def _as_steady_test(subject: Subject, case: CandidateCase, check: Check, reason: str) -> Check:
    """Return the check as a test. If results vary, it only asserts that the call returns."""
    if subject.variability and check.expectation is not Expectation.RAISES:
        call = (case.scenario or case.check).call
        return Check(call, Expectation.COMPLETES, "", Origin.GENERAL_RULE, reason)
    return _named(subject, case, check, reason)


def _named(subject: Subject, case: CandidateCase, check: Check, reason: str) -> Check:
    check = replace(check, reason=reason, behaviour=behaviour_of(subject, case))
    is_of_the_result = check.call == (case.scenario or case.check).call
    return as_test(check, reason, case.outcome) if is_of_the_result else check


def _sharpened(check: Check, cases: dict[str, CandidateCase], is_clean: bool) -> Check:
    """Return a bug's test, updated with what the repaired code does.

    A repair may fix a crash by refusing the input, and then the test must expect that refusal.
    """
    if not (is_clean and (case := cases.get(check.call))):
        return check
    known = case.check
    is_telling = known.expectation is Expectation.RAISES or not case.scenario
    if check.expectation is Expectation.COMPLETES and is_telling:
        return as_test(known, check.reason, case.outcome)
    return replace(check, is_loose=as_test(check, "", case.outcome).is_loose)


def _imports(subject: Subject, texts: Sequence[str]) -> Iterator[str]:
    """Yield the import statements that these expressions need."""
    nodes = [node for node in map(expression_in, texts) if node]
    called = {
        last_name(n)
        for node in nodes
        for n in ast.walk(node)
        if isinstance(n, ast.Call) and isinstance(n.func, ast.Name)
    }
    own = {subject.code.called.partition(".")[0]}
    for name in sorted(set().union(*map(names_used, nodes))):
        definition = subject.code.definitions.get(name)
        is_standard = definition is None or isinstance(definition, ast.Import | ast.ImportFrom)
        is_it = name in called or not isinstance(definition, ast.Import)
        if name in KNOWN_CONSTRUCTORS and is_standard and is_it:
            yield f"from {KNOWN_CONSTRUCTORS[name]} import {name}"
        elif name in subject.domain.imports:
            yield subject.domain.imports[name]
        elif name in KNOWN_MODULES and is_standard:
            yield f"import {KNOWN_MODULES[name]} as {name}"
        elif definition is not None:
            own.add(name)
    yield f"from {subject.program.module} import {', '.join(sorted(own))}"
