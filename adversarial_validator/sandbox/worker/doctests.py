"""Runs a `>>>` example after the lines that come before it.

The functions here are also copied, as text, into the emitted test files that use them.
"""

import ast
import re
from collections.abc import Sequence
from contextlib import redirect_stdout, suppress
from importlib import import_module
from io import StringIO
from typing import Any


def run_doctest(
    module: str,
    lines: Sequence[str],
    shows: str | None = None,
    raises: str = "",
    flags: Sequence[str] = (),
) -> bool | str:
    """Return True if the last of `lines` does what is stated, and otherwise what it printed."""
    names = dict(vars(import_module(module)))
    errors: list[BaseException] = []
    for line in lines[:-1]:
        try:
            output_of(line, names)
        except Exception as error:  # As in doctest, the later lines still run.
            errors.append(error)
    try:
        printed = output_of(lines[-1], names)
    except BaseException as error:
        if raises in [kind.__name__ for kind in type(error).__mro__]:
            return True
        errors.append(error)
        raise errors[0] from None
    if not raises and (shows is None or output_matches(shows, printed, flags)):
        return True
    if errors:
        raise errors[0]
    return printed


def output_of(line: str, names: dict[str, Any]) -> str:
    """Return what the line prints at Python's prompt."""
    code = compile(ast.Interactive(ast.parse(line, "<doctest>").body), "<doctest>", "single")
    with redirect_stdout(StringIO()) as output:
        exec(code, names)
    return output.getvalue().removesuffix("\n")


def output_matches(shown: str, printed: str, flags: Sequence[str]) -> bool:
    """Return whether the texts match by doctest's rules and pytest's flags, or as literals."""
    import doctest  # slow to import, and seldom needed

    with suppress(SyntaxError, ValueError, TypeError):
        if ast.literal_eval(shown) == ast.literal_eval(printed):
            return True
    ignored = [r"(?<= at 0x)[0-9a-fA-F]+"]
    ignored += [r"\b[uU](?=['\"])"] * ("ALLOW_UNICODE" in flags)
    ignored += [r"\b[bB](?=['\"])"] * ("ALLOW_BYTES" in flags)
    shown, printed = (re.sub("|".join(ignored), "", text) for text in (shown, printed))
    if "NUMBER" in flags:
        printed = rounded_as(shown, printed)
    options = sum(doctest.OPTIONFLAGS_BY_NAME.get(flag, 0) for flag in flags)
    return any(
        doctest.OutputChecker().check_output(f"{text}\n", f"{printed}\n", options)
        for text in (shown, re.sub(r"\s*\n\s*", " ", shown))
    )


def rounded_as(shown: str, printed: str) -> str:
    """Rewrite each float in `printed` as in `shown`, if they agree to the last digit shown."""
    number = re.compile(r"[+-]?(?:\d*\.(\d+)|\d+\.|\d+(?=[eE][+-]?\d))(?:[eE]([+-]?\d+))?")
    stated = list(number.finditer(shown))

    def rounded(found: re.Match[str]) -> str:
        wanted = stated.pop(0)
        last_digit = float(f"1e{int(wanted[2] or 0) - len(wanted[1] or '')}")
        return wanted[0] if abs(float(wanted[0]) - float(found[0])) <= last_digit else found[0]

    return number.sub(rounded, printed) if len(stated) == len(number.findall(printed)) else printed
