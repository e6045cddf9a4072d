"""Reads the examples in a module's own code, such as `print(f(2))  # 4` or an `assert`."""

import ast
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import dropwhile
from pathlib import Path

from adversarial_validator.project.spec.doctest_variables import Variables
from adversarial_validator.project.spec.examples import (
    Example,
    LeftOut,
    example_from_assertion,
    mentions,
)
from adversarial_validator.project.spec.literals import as_value, leading_value
from adversarial_validator.project.spec.prose_examples import example_ending_with
from adversarial_validator.records import Expectation
from adversarial_validator.source.outline import (
    Function,
    Outline,
    has_assertion,
    last_name,
    only_prints,
    returns_value,
)
from adversarial_validator.source.scripts import (
    OUTPUT_LABEL,
    ScriptStep,
    changing_state,
    scripts_in,
)

# Text with brackets, a number among words or a second line may only describe the output.
_LOOSE_OUTPUT = re.compile(r"\s\(|\d.*\s|\s.*\d|\n")


def read_script_examples(code: Outline, path: Path | None) -> Iterator[Example | LeftOut]:
    for script in scripts_in(code.tree, code.source):
        statements = [step.statement for step in script]
        later = list(dropwhile(lambda each: not mentions(each, code.called), statements))
        if not later:
            continue
        state, variables = changing_state(code, later, path), Variables()
        for step in script:
            is_about = variables.lead_to(step.statement, code.called)
            example = _example(step, variables, code) if is_about else None
            if example and (not state or example.expectation is None):
                # A method may share its name with another class's, so running it must decide.
                yield replace(example, is_borrowed="." in code.name)
            elif is_about and (example or has_assertion(step.statement)):
                reason = f"{state} changes between calls" if example else "it is no plain `assert`"
                yield LeftOut(f"the example on line {step.statement.lineno}", reason)
            variables.follow(step.statement)


def _example(step: ScriptStep, variables: Variables, code: Outline) -> Example | None:
    match step.statement:
        case ast.Assert(test=test) if claim := variables.standalone(test):
            example = example_from_assertion(claim, code.called)
            is_plain = example and "approx(" not in example.expected
            return example if is_plain else Example(f"bool({ast.unparse(claim)})", "True")
        case ast.With([ast.withitem(ast.Call(args=[error, *_]) as manager)], [ast.Expr(value)]) if (
            last_name(manager) == "raises" and (call := variables.standalone(value))
        ):
            return Example(ast.unparse(call), last_name(error), Expectation.RAISES)
        case ast.Expr(ast.Call(func=ast.Name("print")) as printing):
            return _printed(printing, step.comment, variables, code.called)
        case ast.Expr(ast.Call() as value) | ast.Assign(value=ast.Call() as value):
            if last_name(value) == code.function.name and (call := variables.standalone(value)):
                return _called(call, step, code.function) or _input(call)
    return None


def _called(call: ast.expr, step: ScriptStep, function: Function) -> Example | None:
    if only_prints(function):
        return _output(ast.unparse(call), step.comment)
    example = _with_value(call, step.comment)
    # In `LIMIT = kilobytes(10)  # 10`, a bare value need not be the result.
    is_bare = isinstance(step.statement, ast.Assign) and bool(leading_value(step.comment))
    return replace(example, is_tentative=is_bare) if example and returns_value(function) else None


def _printed(printing: ast.Call, comment: str, variables: Variables, name: str) -> Example | None:
    """Read the comment as the one value that is printed, or else as the whole output."""
    parts = [part for each in printing.args for part in getattr(each, "values", [each])]
    shown = [part for part in parts if variables.lead_to(part, name)]
    whole = variables.standalone(printing)
    if not whole or len(shown) != 1 or getattr(shown[0], "format_spec", None):
        return _output(ast.unparse(whole), comment) if whole else None
    [part] = shown
    call = variables.standalone(part.value if isinstance(part, ast.FormattedValue) else part)
    assert call
    # With `print("Median:", f(xs))`, the comment may repeat the caption.
    caption = parts[0].value if isinstance(parts[0], ast.Constant) else ""
    result = comment.replace(str(caption).strip(), "", 1)
    example = _with_value(call, result)
    is_whole = len(parts) == 1 or result != comment
    printed = ast.unparse(whole) if is_whole else f"print({ast.unparse(call)})"
    return example or _output(printed, comment) or _input(call)


def _with_value(call: ast.expr, comment: str) -> Example | None:
    return example_ending_with(ast.unparse(call), "# " + comment.replace("\n", " "))


def _output(call: str, comment: str) -> Example | None:
    label = OUTPUT_LABEL.match(comment)
    text = comment[label.end() if label else 0 :].strip()
    is_tentative = not label or bool(_LOOSE_OUTPUT.search(text))
    example = Example(call, repr(text), Expectation.PRINTS, is_prose=True)
    return replace(example, is_tentative=is_tentative) if text else None


def _input(call: ast.expr) -> Example | None:
    """Return a literal call with no stated result, which still shows what the function takes."""
    calls = [part for part in ast.walk(call) if isinstance(part, ast.Call)]
    is_literal = calls == [call] and calls[0].args and as_value(call)
    return Example(ast.unparse(call), expectation=None) if is_literal else None
