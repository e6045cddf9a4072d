"""Runs a docstring's `>>>` lines in order, as the doctest module does."""

from typing import Any


def passing_doctests(docstring: str, namespace: dict[str, Any]) -> list[int]:
    """The places of the examples that print what they show."""
    import doctest  # slow to import, and needed only where an example seems broken

    test = doctest.DocTestParser().get_doctest(docstring, namespace, "", None, 0)
    passing = []

    class Runner(doctest.DocTestRunner):
        def report_success(self, out: Any, test: Any, example: Any, got: str) -> None:
            passing.append(test.examples.index(example))

    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE | doctest.IGNORE_EXCEPTION_DETAIL
    Runner(verbose=False, optionflags=flags).run(test, out=len)
    return passing
