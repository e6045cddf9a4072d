"""Choosing the tests to emit: one for each distinct reason."""

import ast
import builtins
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from typing import TypeAlias

from adversarial_validator.arguments.scenario import Scenario
from adversarial_validator.conclusion.properties import properties_of
from adversarial_validator.edits import mutants_of
from adversarial_validator.edits.screening import is_quick_answer, killing_calls
from adversarial_validator.oracles.effects import as_value, calls_to, effects_of
from adversarial_validator.oracles.judgement import Failure
from adversarial_validator.oracles.properties.stated import property_tests
from adversarial_validator.records import Check, Expectation, Origin, Suite
from adversarial_validator.run.checks import as_test, check_from, demand_of, holds
from adversarial_validator.run.outcomes import Outcomes, has_answer, lines_run
from adversarial_validator.run.runner import Runner
from adversarial_validator.run.subject import Subject
from adversarial_validator.run.variability import SURROUNDINGS, seeded_checks
from adversarial_validator.sandbox import MAX_FAKE_CALLS, Outcome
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

EFFECTS_ON_EACH_PATH = 3
MAX_EXPECTED_CHARS = 400
_CALLS_LEFT_OUT = (
    "The tests leave out the calls that depend on files or the environment, such as {}: "
    "on your machine they may do what they did not do in the sandbox."
)
_IMPORT_HAS_EFFECTS = (
    "Importing {} uses files, or leaves work for the exit. "
    "The tests import it in a temporary folder, and refuse changes outside that."
)
_NEEDS_VARIABLES = (
    "The tests take {} from [tool.advval.env] or else from the environment, "
    "and are skipped if one is missing."
)


_Options: TypeAlias = dict[str, tuple[Check, Outcome]]
"""The calls that could become passing tests, most trusted first."""


def select_suite(
    subject: Subject,
    scenarios: Sequence[Scenario],
    runner: Runner,
    trusted: Sequence[Check],
    bugs: Sequence[Failure],
    note: Callable[[str], None],
    *,
    is_mended: bool,
    searched: bool,
) -> Suite:
    """`bugs` are all that were found; `is_mended` says that none of them still stands."""
    recorded = runner.observe(subject, scenarios) if is_mended and searched else {}
    options = _trusted_options(subject, trusted, runner)
    options |= _recorded_options(subject, recorded, {check.call for check in trusted})
    options |= _effect_options(subject, recorded)
    if options and subject.variability == SURROUNDINGS and _has_unseen_calls(subject, options):
        note(_CALLS_LEFT_OUT.format(next(iter(options))))
        options = {}
    tests = {bug.check.call: _sharpened(bug.check, options, is_mended) for bug in bugs}
    for check in subject.examples if searched else trusted:
        if check.call in options:
            tests.setdefault(check.call, as_test(check, "stated example", options[check.call][1]))

    def keep(call: str, reason: str) -> None:
        tests.setdefault(call, _as_steady_test(subject, *options[call], reason))

    is_testable = searched and subject.variability != SURROUNDINGS
    for check in property_tests(subject, scenarios, runner) if is_testable else ():
        tests.setdefault(check.call, check)
    for branch in runner.branches(subject.program):
        reaching = [
            call for call, (_, o) in options.items() if (branch.line, branch.to_line) in o.arcs
        ]
        if reaching and not tests.keys() & reaching:
            keep(reaching[0], f"takes a branch at line {branch.line}")
    if options and not tests:
        keep(next(iter(options)), "smallest ordinary input")

    mutants = mutants_of(subject.code) if is_mended and not subject.variability else []
    pinned = [call for call, check in tests.items() if call in options and check.expected]
    ordered = dict.fromkeys([*pinned, *(options if searched else ())])
    demands = [demand_of(options[call][0]) for call in ordered if is_quick_answer(options[call][1])]
    killers = killing_calls(subject, mutants, demands, runner)
    for mutant, killer in zip(mutants, killers, strict=True):
        if killer:
            keep(killer, f"guards line {mutant.line} against a small slip")
    suite = suite_of(subject, list(tests.values()), runner.stalled_calls)
    properties = tuple(properties_of(subject, scenarios, runner)) if recorded else ()
    outcomes = dict(
        zip((c.call for c in trusted), runner.run_checks(subject, trusted), strict=True)
    )
    outcomes |= {scenario.call: outcome for scenario, outcome in recorded.items()}
    if left_out := [call for call, o in outcomes.items() if o.touched_files and call not in tests]:
        note(_CALLS_LEFT_OUT.format(min(left_out, key=len)))
    tried = runner.run(subject.program, list(tests)[:1], measure=True)
    if any(outcome.import_has_effects for outcome in tried):
        suite = replace(suite, import_has_effects=True)
        note(_IMPORT_HAS_EFFECTS.format(suite.module))
    if read := {name for outcome in (*outcomes.values(), *tried) for name in outcome.variables}:
        suite = replace(suite, variables=tuple(sorted(read)))
        note(_NEEDS_VARIABLES.format(", ".join(suite.variables)))
    return replace(
        suite, properties=properties, mutants=len(mutants), mutants_killed=sum(map(bool, killers))
    )


def suite_of(subject: Subject, checks: Sequence[Check], stalled: Collection[str]) -> Suite:
    """Needs no sandbox, so it also serves when a run is cut short."""
    program = subject.program
    # After a repair most calls have not run on the code as given, where they may stall too.
    guards_all = bool(stalled) and subject.code.source != subject.original.source
    imports = tuple(_imports(subject, checks))
    run_as_written = {check.doctest for check in subject.examples if check.doctest_output}
    doctests = [example.doctest for example in subject.statement.examples if example.doctest]
    texts = [subject.original.source, subject.code.source, *imports]
    texts += [text for check in checks for text in (check.call, check.expected)]
    texts += [line for each in doctests if each.source in run_as_written for line in each.lines]
    is_package = program.path is not None and program.path.name == "__init__.py"
    reach = reach_of(program.module, program.import_root, texts, is_package=is_package)
    return Suite(
        program.module,
        str(program.import_root) if program.import_root else None,
        imports,
        isinstance(subject.code.function, ast.AsyncFunctionDef),
        tuple(replace(check, guarded=guards_all or check.call in stalled) for check in checks),
        project_names=reach.project_names,
        is_pure=reach.is_pure,
        omitted=program.omitted,
        is_context_manager=subject.code.is_context_manager,
        search_path=tuple(str(root) for root in program.roots if root != program.import_root),
    )


def _trusted_options(subject: Subject, checks: Sequence[Check], runner: Runner) -> _Options:
    seeded = seeded_checks(subject, runner)
    return {
        check.call: (check, outcome)
        for check, outcome in zip(checks, runner.run_checks(subject, checks), strict=True)
        if holds(check, outcome)
        and (not subject.variability or check in seeded)
        and _is_writable(subject, check, outcome)
    }


def _recorded_options(subject: Subject, outcomes: Outcomes, trusted: set[str]) -> _Options:
    options = {}
    for scenario in sorted(outcomes, key=lambda each: not subject.validity(each)):
        outcome = outcomes[scenario]
        if scenario.call not in trusted and has_answer(outcome) and not outcome.touched_files:
            check = check_from(scenario.call, outcome, Origin.CURRENT_BEHAVIOUR)
            if not _is_writable(subject, check, outcome):
                check = replace(check, expectation=Expectation.COMPLETES, expected="")
            if check.expected or not outcome.exception:
                options[scenario.call] = (check, outcome)
    return options


def _effect_options(subject: Subject, outcomes: Outcomes) -> _Options:
    """What a few calls of each path do to their fakes."""
    options, paths = {}, Counter[object]()
    for scenario in subject.plain(each for each in outcomes if outcomes[each].fake_calls):
        outcome = outcomes[scenario]
        effects, path = effects_of(outcome), (outcome.arcs, len(outcome.fake_calls))
        if not effects or not has_answer(outcome) or paths[path] >= EFFECTS_ON_EACH_PATH:
            continue
        call = calls_to((each.name for each in effects), scenario.call)
        check = Check(call, Expectation.EQUALS, as_value(effects), Origin.CURRENT_BEHAVIOUR)
        if _is_writable(subject, check, outcome) and len(outcome.fake_calls) < MAX_FAKE_CALLS:
            options[call] = (check, replace(outcome, is_iterator=False))
            paths[path] += 1
    return options


def _has_unseen_calls(subject: Subject, options: _Options) -> bool:
    """A constant from the environment may lead to lines that did not run here, and that act."""
    seen = lines_run([outcome for _, outcome in options.values()])
    harmless = vars(builtins).keys() - {"open"}
    return any(
        isinstance(node, ast.Call) and last_name(node) not in harmless
        for statement in ast.walk(subject.code.function)
        if isinstance(statement, ast.Expr | ast.With) and statement.lineno not in seen
        for node in ast.walk(statement)
    )


def _is_writable(subject: Subject, check: Check, outcome: Outcome) -> bool:
    is_long = len(check.expected) > MAX_EXPECTED_CHARS and not check.doctest
    if outcome.touched_files or is_long:
        return False
    known = {
        *subject.code.definitions,
        *subject.domain.imports,
        *KNOWN_CONSTRUCTORS,
        *KNOWN_MODULES,
    }
    if check.expectation is Expectation.RAISES:
        return check.expected in known or hasattr(builtins, check.expected)
    value = parse(check.expected)
    return not is_opaque(value) and names_in(value) <= known | {"range"}


def _as_steady_test(subject: Subject, check: Check, outcome: Outcome, reason: str) -> Check:
    if subject.variability and check.expectation is not Expectation.RAISES:
        return Check(check.call, Expectation.COMPLETES, "", Origin.GENERAL_RULE, reason)
    return as_test(check, reason, outcome)


def _sharpened(check: Check, options: _Options, is_mended: bool) -> Check:
    """A repair may mend a crash by refusing the input, and then the test must expect that."""
    if is_mended and check.expectation is Expectation.COMPLETES and check.call in options:
        known, outcome = options[check.call]
        if known.expectation is Expectation.RAISES or known.origin is not Origin.CURRENT_BEHAVIOUR:
            return as_test(known, check.reason, outcome)
    return check


def _imports(subject: Subject, checks: Sequence[Check]) -> Iterator[str]:
    texts = [text for check in checks for text in (check.call, check.expected) if text]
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
        if name in KNOWN_CONSTRUCTORS and is_standard and (name in called or not definition):
            yield f"from {KNOWN_CONSTRUCTORS[name]} import {name}"
        elif name in subject.domain.imports:
            yield subject.domain.imports[name]
        elif name in KNOWN_MODULES and is_standard:
            yield f"import {KNOWN_MODULES[name]} as {name}"
        elif definition is not None:
            own.add(name)
    yield f"from {subject.program.module} import {', '.join(sorted(own))}"
