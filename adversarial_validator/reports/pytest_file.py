"""A result's tests, as a pytest file that needs nothing of advval's to run."""

import ast
import os
import re
from collections.abc import Sequence
from pathlib import Path

from adversarial_validator.records import Check, Expectation, Origin, Property, Result
from adversarial_validator.reports.pytest_body import BodyWriter
from adversarial_validator.reports.pytest_scope import Scope
from adversarial_validator.reports.python_text import (
    INDENT,
    WIDTH,
    asserted_in,
    comment,
    parse,
    steps_of,
    tidy,
    wrapped,
)
from adversarial_validator.reports.text import shortened

MARK = "# Written by advval, which may replace this file. Delete this line to keep your edits."

_DOCTEST_CALL = "_advval_run_doctest(__name__, "
_GROUPS = {
    Origin.USER: ("user", "From you: your examples, and what your docstring or spec states."),
    Origin.USER_REFERENCE: ("trusted", "From the reference implementation that you supplied."),
    Origin.MODEL_REFERENCES: (
        "reference",
        "From references: implementations that a model wrote without seeing your code.",
    ),
    Origin.MODEL_CLAIM: ("claim", "On a model's word alone. Check these values yourself."),
    Origin.GENERAL_RULE: ("rule", "From rules that hold for nearly any function."),
    Origin.CURRENT_BEHAVIOUR: (
        "current",
        "Only today's behaviour: these notice a change, and do not show that it is right.",
    ),
}
_PROPERTY_NAMES = {
    Expectation.EQUALS: "gives_the_expected_value",
    Expectation.YIELDS: "yields_the_expected_items",
    Expectation.PRINTS: "prints_the_expected_text",
    Expectation.RAISES: "raises",
    Expectation.COMPLETES: "always_returns",
    Expectation.HAS_TYPE: "returns_its_declared_type",
    Expectation.KEEPS_ARGUMENTS: "keeps_its_arguments",
    Expectation.REPEATS: "repeats_its_result",
}
_FLOAT_ARITHMETIC = re.compile(r"float|math|statistics|\d\.\d|\de-?\d|\*\*\s*-|(?<!/)/(?!/)")
_STRING = re.compile(r"""b?(?:"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')""")
_ARRAYS = re.compile(r"\b(?:numpy|pandas|np\.|pd\.)")


def has_tests(result: Result) -> bool:
    return bool(result.suite.checks or result.suite.properties)


def is_ours(content: bytes) -> bool:
    return content.startswith(MARK.encode())


def render_tests(result: Result, destination: Path | None) -> str:
    """The tests of one function. With no destination, they are for the current folder."""
    return render_module_tests([result], destination)


def render_module_tests(results: Sequence[Result], destination: Path | None) -> str:
    """One file for several functions of one module."""
    header = "\n".join([MARK, *comment(f"Tests of {', '.join(r.target for r in results)}.")])
    results = [result for result in results if has_tests(result)]
    if not results:
        return f"{header}\n# The run found nothing to assert.\n"
    imports = [line for result in results for line in result.suite.imports]
    parameters = [name for r in results for p in r.suite.properties for name in p.strategies]
    calls = [check.call for result in results for check in result.suite.checks]
    parameters += re.findall(r"(\w+) := ", "\n".join(calls))
    scope = Scope(imports, parameters)
    suites = [result.suite for result in results]
    names = sorted({n for s in suites for n in (s.module.partition(".")[0], *s.project_names)})
    import_has_effects = any(suite.import_has_effects for suite in suites)
    is_confined = import_has_effects or not all(suite.is_pure for suite in suites)
    if import_has_effects:  # Its constants may name the temporary folder.
        scope.substitutes["own_modules"] = "private_modules"
    scope.use("the_code")
    contexts = [f"{scope.use('own_modules')}()"]
    if paths := [_path(scope, folder, destination) for folder in suites[0].search_path]:
        scope.use("the_search_path")
        contexts.append(f"{scope.use('search_path')}()")
    if variables := sorted({name for suite in suites for name in suite.variables}):
        scope.use("the_variables")
        contexts.insert(0, f"{scope.use('variables')}()")
    if import_has_effects:
        contexts.append(f"{scope.use('confined_import')}()")
    elif is_confined:
        contexts.append(f"{scope.use('confined')}({scope.use('warnings')}.warn, move=False)")
    writer = _TestWriter(scope, is_confined=is_confined)
    tests = [block for result in results for block in writer.blocks(result)]
    constants = [
        *wrapped(
            f"{scope.use('CODE')} = ", _path(scope, suites[0].import_root, destination), depth=0
        ),
        *wrapped(f"{scope.use('MODULES')} = ", tidy(repr(names)), depth=0),
    ]
    if paths:
        constants += wrapped(f"{scope.use('PATHS')} = ", f"[{', '.join(paths)}]", depth=0)
    if variables:
        constants += wrapped(f"{scope.use('VARIABLES')} = ", tidy(repr(variables)), depth=0)
    script = []
    if omitted := list(dict.fromkeys(line for suite in suites for line in suite.omitted)):
        arguments = ", ".join(map(repr, [suites[0].module, *omitted]))
        script = wrapped("", tidy(f"{scope.use('import_script')}({arguments})"), depth=0)
    standard, packages, project = scope.import_blocks(imports, names)
    project = script + [line for each in project for line in _import_lines(each, 1 + is_confined)]
    project += [
        f"{name}.__test__ = False  # pytest would take it for a test"
        for name in scope.their_names
        if name.startswith(("test", "Test"))
    ]
    loading = [f"with {', '.join(contexts)}:", *_indented(project or ["pass"])]
    if is_confined:  # An error here would stop the whole pytest run.
        skip = f'{scope.use("pytest")}.skip(f"on import, {{refusal}}", allow_module_level=True)'
        loading = ["try:", *_indented(loading), "except PermissionError as refusal:", INDENT + skip]
    top = "\n\n".join([header, *("\n".join(b) for b in (standard, packages, constants) if b)])
    return "\n\n\n".join([top, *scope.helpers(), "\n".join(loading), *tests]) + "\n"


def _import_lines(statement: str, depth: int) -> list[str]:
    start, _, names = statement.partition(" import ")
    if not names or len(INDENT * depth + statement) <= WIDTH:
        return [statement]
    return [f"{start} import (", *(f"{INDENT}{name}," for name in names.split(", ")), ")"]


def _indented(lines: list[str]) -> list[str]:
    return [INDENT + line for line in lines]


def _path(scope: Scope, import_root: str | None, destination: Path | None) -> str:
    """Find the code relative to the test file, so that both can move together."""
    folder = (destination.resolve().parent if destination else Path.cwd()).resolve()
    root = Path(import_root).resolve() if import_root else folder
    try:
        steps = Path(os.path.relpath(root, folder)).parts
    except ValueError:  # On another drive.
        steps = (str(root),)
    up = steps.count("..")
    path = f"{scope.use('Path')}(__file__).resolve()" + (f".parents[{up}]" if up else ".parent")
    if steps[up:]:
        path += f" / {tidy(repr('/'.join(steps[up:])))}"
    return path


class _TestWriter:
    def __init__(self, scope: Scope, *, is_confined: bool) -> None:
        self._scope = scope
        self._decorators = [f"@{scope.use('confined')}()"] if is_confined else []
        self._names = set(scope.their_names)

    def blocks(self, result: Result) -> list[str]:
        blocks = []
        for origin, (prefix, heading) in _GROUPS.items():
            if checks := [check for check in result.suite.checks if check.origin is origin]:
                blocks.append("\n".join(comment(heading)))
                blocks += [self._check(result, check, prefix) for check in checks]
        if result.suite.properties:
            blocks.append("# Properties, tried on many inputs: the same inputs in every run.")
            blocks += [self._property(result, property_) for property_ in result.suite.properties]
        return blocks

    def _check(self, result: Result, check: Check, prefix: str) -> str:
        if check.call.startswith(_DOCTEST_CALL):
            return self._doctest(result, check)
        was_observed = check.origin is Origin.CURRENT_BEHAVIOUR
        code = f"{result.fixed_source or result.source}\n{check.call}"
        writer = BodyWriter(
            self._scope,
            result.suite.is_async,
            integers_are_exact=was_observed or not _FLOAT_ARITHMETIC.search(code),
            may_give_numbers=not was_observed,
            is_guarded=check.guarded,
            may_give_arrays=bool(_ARRAYS.search(code)),
            is_context_manager=result.suite.is_context_manager,
        )
        try:
            call, expected = (self._unmasked(t, result) for t in (check.call, check.expected))
            body = writer.write(call, check.expectation, expected)
        except (SyntaxError, ValueError):
            return _left_out(check.call)
        last = steps_of(check.call)[-1]
        name = self._unique(f"test_{prefix}_{_in_words(asserted_in(last) or last)}")
        reason = check.reason[:1].upper() + check.reason[1:]
        marks = list(self._decorators)
        if "Fake(" in check.call and "sleep" in code:
            marks.append(f'@{self._scope.use("no_waiting")}("{result.suite.module}")')
        return "\n".join([*marks, f"def {name}():", *comment(reason, depth=1), *body])

    def _doctest(self, result: Result, check: Check) -> str:
        arguments = check.call.removeprefix(_DOCTEST_CALL)
        call = f"{self._scope.use('run_doctest')}({result.suite.module!r}, {arguments}"
        writer = BodyWriter(self._scope, False, True, False, check.guarded)
        body = writer.write(call, check.expectation, check.expected)
        words = _in_words(result.target.rpartition("::")[2])
        name = self._unique(f"test_user_doctest_of_{words}")
        return "\n".join(
            [
                *self._decorators,
                f"def {name}():",
                *comment(check.reason.capitalize(), depth=1),
                *body,
            ]
        )

    def _property(self, result: Result, property_: Property) -> str:
        use = self._scope.use
        is_guarded = any(check.guarded for check in result.suite.checks)
        is_async, enters = result.suite.is_async, result.suite.is_context_manager
        writer = BodyWriter(self._scope, is_async, False, True, is_guarded, False, enters)
        try:
            strategies = [f"{name}={tidy(text)}" for name, text in property_.strategies.items()]
            assumptions = [tidy(text) for text in property_.assumptions]
            body = writer.write(property_.call, property_.expectation, property_.expected)
        except (SyntaxError, ValueError):
            return _left_out(property_.call)
        choices = ["derandomize=True", "database=None", "deadline=None"]
        choices.append(f"suppress_health_check={use('list')}({use('HealthCheck')})")
        if is_guarded:  # Shrinking a hang would wait out the limit at every step.
            choices.append(f"phases=[{use('Phase')}.generate]")
        use("st")
        function = _in_words(result.target.rpartition("::")[2])
        stated = asserted_in(steps_of(property_.call)[-1])
        claim = _in_words(stated) if stated else _PROPERTY_NAMES[property_.expectation]
        name = self._unique(f"test_property_{function}_{claim}")
        lines = wrapped("@", f"{use('settings')}({', '.join(choices)})", depth=0)
        lines += wrapped("@", f"{use('given')}({', '.join(strategies)})", depth=0)
        lines += self._decorators
        lines += wrapped("def ", f"{name}({', '.join(property_.strategies)})", ":", depth=0)
        lines += [f"{INDENT}{use('assume')}({assumption})" for assumption in assumptions]
        return "\n".join(lines + body)

    def _unmasked(self, source: str, result: Result) -> str:
        """The sandbox gives `${NAME}` for a variable's value, which the test must put back."""
        marks = [f"${{{name}}}" for name in result.suite.variables]

        def expanded(string: re.Match[str]) -> str:
            is_masked = any(mark in string[0] for mark in marks)
            return f"{self._scope.use('expandvars')}({string[0]})" if is_masked else string[0]

        return _STRING.sub(expanded, source)

    def _unique(self, wanted: str) -> str:
        name, number = wanted, 1
        while name in self._names:
            number += 1
            name = f"{wanted}_case_{number}"
        self._names.add(name)
        return name


def _left_out(call: str) -> str:
    return "\n".join(comment(f"Left out, as it is not valid Python: {shortened(call, 120)}"))


def _in_words(call: str) -> str:
    """`clip([], -1)` becomes `clip_empty_minus_1`."""
    node = parse(call)
    text = tidy(call)
    if isinstance(node, ast.Call) and (node.args or node.keywords):
        text = re.sub(r'\[\]|\{\}|""|(?<!\w)\(\)', " empty ", text)
    text = re.sub(r"-(?=\d)", " minus ", text)
    words = "_".join(re.findall(r"[a-z0-9]+", text.lower()))
    return words[:50].rstrip("_") or "call"
