"""Writes the test functions of one file."""

import ast
import re
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace

from adversarial_validator.records import Check, Expectation, Origin, Property, Result
from adversarial_validator.reports.pytest_file.body import BodyWriter, assertion_for, within
from adversarial_validator.reports.pytest_file.builders import Builders
from adversarial_validator.reports.pytest_file.naming import (
    CLAIMS,
    NameGiver,
    claim_of,
    function_name,
    is_python,
    optional_argument_words,
    outcome_of,
)
from adversarial_validator.reports.pytest_file.scope import FileScope
from adversarial_validator.reports.pytest_file.tables import form_of, table_of
from adversarial_validator.reports.python_text import comment, indented, parse, steps_of, tidy
from adversarial_validator.reports.text import shortened
from adversarial_validator.sandbox.model import MAX_ITEMS
from adversarial_validator.sandbox.values import CALLS_TO, LIVE, WRITTEN_BY, pauses_in
from adversarial_validator.source.outline import last_name

PREFIXES = {
    Origin.USER: ("user", "values from your examples, docstring or spec"),
    Origin.USER_REFERENCE: ("trusted", "values from the reference that you supplied"),
    Origin.MODEL_REFERENCES: ("reference", "values from a model's own implementations"),
    Origin.MODEL_CLAIM: ("claim", "a model's word alone, so check these values"),
    Origin.GENERAL_RULE: ("rule", "rules that hold for nearly any function"),
    Origin.CURRENT_BEHAVIOUR: ("current", "today's behaviour, which may not be right"),
}
_DOCTEST_CALL = "_advval_run_doctest(__name__, "
_STRING = re.compile(r"""b?(?:"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')""")
_ARRAYS = re.compile(r"\b(?:numpy|pandas|np\.|pd\.)")


class FunctionWriter:
    def __init__(
        self, scope: FileScope, results: Sequence[Result], kept: Iterable[str], *, is_confined: bool
    ) -> None:
        """`kept` are the names of the file's other tests."""
        self._scope = scope
        self._decorators = [f"@{scope.use('confined')}()"] if is_confined else []
        self._names = NameGiver(results, [*scope.their_names, *kept])
        texts = [
            text
            for result in results
            for check in result.suite.checks
            if is_python(check) and not result.suite.variables
            for text in (check.expected, *([] if _recorded_in(check) else [check.call]))
        ]
        self.builders = Builders(scope, map(parse, filter(None, texts)))

    def blocks(self, result: Result) -> Iterator[str]:
        checks = result.suite.checks
        yield from (_left_out(check.call) for check in checks if not is_python(check))
        yield from self._tests(result, [self._edited(result, c) for c in checks if is_python(c)])
        yield from (self._property(result, each) for each in result.suite.properties)

    def _edited(self, result: Result, check: Check) -> Check:
        """Apply the builders, and expand the `${NAME}` with which the sandbox masks a variable."""
        marks = [f"${{{name}}}" for name in result.suite.variables]

        def expanded(string: re.Match[str]) -> str:
            is_masked = any(mark in string[0] for mark in marks)
            return f"{self._scope.use('expandvars')}({string[0]})" if is_masked else string[0]

        call, expected = (
            text and self.builders.applied_to(_STRING.sub(expanded, tidy(text)))
            for text in (check.call, check.expected)
        )
        return replace(check, call=call, expected=expected)

    def _tests(self, result: Result, checks: Sequence[Check]) -> Iterator[str]:
        calls = {check.call for check in checks}
        effects = {
            found[1]: check
            for check in checks
            if (found := _recorded_in(check)) and found[1] in calls and not _remark(check)
        }
        groups: dict[Hashable, list[Check]] = {}
        for check in checks:
            if check not in effects.values():
                form = None if check.call in effects else self._form(result, check)
                groups.setdefault(form or check, []).append(check)
        for group in sorted(groups.values(), key=_sort_key):
            if len(group) > 1:
                yield self._table(result, group)
                continue
            try:
                yield self._single(result, group[0], effects.get(group[0].call))
            except ValueError:
                yield _left_out(group[0].call)

    def _form(self, result: Result, check: Check) -> Hashable | None:
        if _remark(check) or result.suite.variables or not check.expected:
            return None
        items = getattr(parse(check.expected), "elts", ())
        if check.expectation is Expectation.YIELDS and len(items) >= MAX_ITEMS:
            return None
        return form_of(check, function_name(result))

    def _marks(self, result: Result) -> list[str]:
        use, suite = self._scope.use, result.suite
        skips = [
            f"@{use('pytest')}.mark.skipif({name!r} in {use('os')}.environ, reason='not default')"
            for name in result.suite.unset
        ]
        marks = [*skips, *self._decorators]
        if suite.warns:
            marks.insert(0, f"@{use('pytest')}.mark.filterwarnings('ignore')")
        if suite.time_zone:
            marks.append(f"@{use('time_zone')}({suite.time_zone!r})")
        if suite.state:
            arguments = ", ".join(map(repr, (suite.module, *suite.state)))
            marks.append(f"@{use('fresh_state')}({arguments})")
        return marks

    def _writer(self, result: Result, check: Check | None = None) -> BodyWriter:
        suite, code = result.suite, f"{result.fixed_source or result.source}\n{check}"
        arrays = bool(_ARRAYS.search(code))
        writer = BodyWriter(self._scope, suite.is_async, suite.is_context_manager, arrays)
        if not check:
            return writer
        is_own = last_name(parse(steps_of(check.call)[-1])) == function_name(result)
        return replace(
            writer,
            is_loose=check.is_loose,
            gives_iterator=suite.gives_iterator and is_own,
            may_not_end=bool(_remark(check)) or check.expectation is Expectation.COMPLETES,
        )

    def _single(self, result: Result, check: Check, effects: Check | None) -> str:
        """Write one test. `effects` checks the calls that the same call makes to its fakes."""
        use, writer, call = self._scope.use, self._writer(result, check), check.call
        claim = "writes" if f"{WRITTEN_BY}(" in call else claim_of(check)
        if pauses := pauses_in(call):
            call = f"({', '.join(steps_of(call)[1:])},)[-1]"
        if call.startswith(_DOCTEST_CALL):
            rest = call.removeprefix(_DOCTEST_CALL)
            call = f"{use('run_doctest')}({result.suite.module!r}, {rest}"
            writer, claim = BodyWriter(self._scope), "doctest"
        if effects and (recorded := _recorded_in(effects)):
            claim = claim if check.expectation is Expectation.RAISES else ""
            body = self._recording(writer, replace(check, call=call), recorded[0], effects.expected)
        else:
            body = writer.write(call, check.expectation, check.expected)
        details = check.behaviour, "" if effects else outcome_of(check)
        prefix, fallback = PREFIXES[check.origin][0], optional_argument_words(result, check)
        name = self._names.give(result, prefix, claim, *details, fallback=fallback)
        marks = self._marks(result)
        has_fakes = any("Fake(" in each.call for each in result.suite.checks)
        if has_fakes and "sleep" in (result.fixed_source or result.source):
            marks.append(f"@{use('no_waiting')}({result.suite.module!r})")
        body = within(f"{use('limits')}()", body) if check.guarded else body
        for pause in pauses:  # The project's test decides on the surroundings.
            function = pause.inner or function_name(result)
            place = f"{pause.test!r}, {result.suite.module!r}, {function!r}"
            marks = [f"@{use('during')}({place}, call={pause.number})"]
        header = f"def {name}({LIVE if pauses else ''}):"
        return "\n".join([*marks, header, *indented([*_remark(check), *body])])

    def _recording(self, writer: BodyWriter, check: Check, methods: str, made: str) -> list[str]:
        """Write the check, and assert that its calls to the fakes' `methods` are those `made`."""
        says_nothing = check.expected == "None" and check.origin is Origin.CURRENT_BEHAVIOUR
        expectation = Expectation.COMPLETES if says_nothing else check.expectation
        calls, each = self._scope.free("calls"), self._scope.free("each")
        context = f"{self._scope.use('recording')}({methods}) as {calls}"
        inner = replace(writer, depth=2).write(check.call, expectation, check.expected)
        body, expected = within(context, inner), _flattened(made)
        if len(expected) > 1 and len(set(expected)) == 1:
            body.append(f"{each} = {expected[0]}")
            expected = [each] * len(expected)
        assertion = assertion_for(made, is_loose=False, may_give_arrays=False)
        return body + replace(writer, assertion=assertion).equal(calls, f"[{', '.join(expected)}]")

    def _table(self, result: Result, checks: Sequence[Check]) -> str:
        first, writer = checks[0], self._writer(result, checks[0])
        call, columns = table_of(checks, result.suite.parameters, self._scope.local)
        expected = first.expected
        if first.expectation is not Expectation.RAISES:
            writer = writer.for_all(checks)
            expected = self._scope.free("expected")
            columns[expected] = [check.expected for check in checks]
        rows = [", ".join(row) for row in zip(*columns.values(), strict=True)]
        rows = [f"({row})" for row in rows] if len(columns) > 1 else rows
        names = repr(tuple(columns) if len(columns) > 1 else "".join(columns))
        behaviour = first.behaviour if len({check.behaviour for check in checks}) == 1 else ""
        claim = claim_of(first) if first.expectation is Expectation.RAISES else ""
        prefix, fallback = PREFIXES[first.origin][0], optional_argument_words(result, first)
        name = self._names.give(result, prefix, claim, behaviour, fallback=fallback)
        lines = [
            f"@{self._scope.use('pytest')}.mark.parametrize({names}, [{', '.join(rows)}])",
            *self._marks(result),
            f"def {name}({', '.join(columns)}):",
        ]
        return "\n".join([*lines, *indented(writer.write(call, first.expectation, expected))])

    def _property(self, result: Result, property_: Property) -> str:
        use = self._scope.use
        try:
            strategies = [f"{name}={tidy(text)}" for name, text in property_.strategies.items()]
            body = [f"{use('assume')}({tidy(text)})" for text in property_.assumptions]
            writer = self._writer(result)
            claim = writer.write(property_.call, property_.expectation, property_.expected)
        except (SyntaxError, ValueError):
            return _left_out(property_.call)
        choices = ["derandomize=True", "deadline=None"]
        choices.append(f"suppress_health_check={use('list')}({use('HealthCheck')})")
        if any(check.guarded for check in result.suite.checks):
            # Shrinking a hang would wait out the limit at every step.
            choices.append(f"phases=[{use('Phase')}.generate]")
            claim = within(f"{use('limits')}()", claim)
        use("st")
        words = property_.behaviour or CLAIMS.get(property_.expectation, "holds")
        name = self._names.give(result, "property", words)
        lines = [
            f"@{use('settings')}({', '.join(choices)})",
            f"@{use('given')}({', '.join(strategies)})",
            *self._marks(result),
            f"def {name}({', '.join(property_.strategies)}):",
        ]
        return "\n".join([*lines, *indented(body + claim)])


def _sort_key(group: Sequence[Check]) -> tuple[int, bool, int]:
    """Order tests by how trusted their origin is, with results before expected errors."""
    first = group[0]
    return list(PREFIXES).index(first.origin), first.expectation is Expectation.RAISES, -len(group)


def _recorded_in(check: Check) -> tuple[str, str] | None:
    """Return the methods and the call of a `calls_to([...], lambda: ...)` check, or None."""
    match parse(check.call):
        case ast.Call(ast.Name(id=name), [ast.List(elts=methods), ast.Lambda(body=call)]):
            if name == CALLS_TO:
                return ", ".join(map(ast.unparse, methods)), ast.unparse(call)
    return None


def _flattened(expected: str) -> list[str]:
    """Convert expected calls from the form that `calls_to` gives to that of `recording`."""
    return [
        ast.unparse(ast.Tuple([method, *arguments.values]))
        for method, arguments in (each.elts for each in getattr(parse(expected), "elts", ()))
    ]


def _remark(check: Check) -> list[str]:
    return ["# Exposes the bug."] if check.reason == "exposes the bug" else []


def _left_out(call: str) -> str:
    return "\n".join(comment(f"Left out, as it is not valid Python: {shortened(call, 120)}"))
