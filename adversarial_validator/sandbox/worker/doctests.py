"""Runs a docstring's `>>>` lines in order, as the doctest module does."""

import re
from typing import Any


def passing_doctests(docstring: str, namespace: dict[str, Any]) -> list[int]:
    """The places of the examples that print what they show."""
    import doctest  # slow to import, and needed only where an example seems broken

    test = doctest.DocTestParser().get_doctest(docstring, namespace, "", None, 0)
    passing = []

    class Runner(doctest.DocTestRunner):
        def report_success(self, out: Any, test: Any, example: Any, got: str) -> None:
            passing.append(test.examples.index(example))

    class Checker(doctest.OutputChecker):
        def check_output(self, want: str, got: str, optionflags: int) -> bool:
            matches = super().check_output
            unwrapped = re.sub(r"\s*\n\s*(?=\S)", " ", want)
            return matches(want, got, optionflags) or matches(unwrapped, got, optionflags)

    flags = doctest.ELLIPSIS | doctest.IGNORE_EXCEPTION_DETAIL
    Runner(Checker(), verbose=False, optionflags=flags).run(test, out=len)
    return passing
