"""Short names that say what each test is about."""

import ast
from collections.abc import Iterable, Iterator, Sequence

from adversarial_validator.records import Check, Expectation, Result
from adversarial_validator.reports.python_text import asserted_in, parse, snake_case, steps_of, tidy
from adversarial_validator.source.outline import SETTER, last_name

MAX_NAME_CHARS = 72
CLAIMS = {
    Expectation.PRINTS: "prints",
    Expectation.COMPLETES: "does not crash",
    Expectation.HAS_TYPE: "returns its declared type",
    Expectation.KEEPS_ARGUMENTS: "keeps its arguments",
    Expectation.REPEATS: "repeats its result",
}


class NameGiver:
    def __init__(self, results: Sequence[Result], taken: Iterable[str]) -> None:
        self._results, self._names = results, set(taken)

    def give(
        self, result: Result, prefix: str, claim: str, *details: str, fallback: str = ""
    ) -> str:
        """Return a unique name, with the first detail that fits, else `fallback` or a number."""
        owner, _, function = own_name(result).rpartition(".")
        own = [function_name(each) for each in self._results]
        if not function.startswith("__") and own.count(function) <= 1:
            owner = ""  # The method's name is clear without its class.
        start = snake_case(f"test {prefix} {owner} {function} {claim}")
        longer = (snake_case(f"{start} {detail}") for detail in details if detail)
        fitting = [name for name in longer if len(name) <= MAX_NAME_CHARS] or [start]
        fitting.append(snake_case(f"{start} {fallback}"))
        wanted = next((name for name in fitting if name not in self._names), fitting[0])
        name, number = wanted, 1
        while name in self._names:
            number += 1
            name = f"{wanted}_{number}"
        self._names.add(name)
        return name


def own_name(result: Result) -> str:
    return result.target.rpartition("::")[2]


def function_name(result: Result) -> str:
    return own_name(result).removesuffix(SETTER).rpartition(".")[2]


def is_python(check: Check) -> bool:
    try:
        return all(tidy(text) for text in (check.call, check.expected or "None"))
    except (SyntaxError, ValueError):
        return False


def claim_of(check: Check) -> str:
    if check.expectation is Expectation.RAISES:
        return f"raises {check.expected}"
    steps = steps_of(check.call)
    if len(steps) > 1 and asserted_in(steps[-1]):
        return "keeps its property"
    return CLAIMS.get(check.expectation, "")


def outcome_of(check: Check) -> str:
    """Return words such as "returns None", for a test that nothing else tells from the others."""
    is_word = check.expected.strip("'").isalpha()
    return f"returns {check.expected}" if is_word and not claim_of(check) else ""


def optional_argument_words(result: Result, check: Check) -> str:
    """Return words that tell calls with an optional argument from those without it."""
    parameters, call = result.suite.parameters, parse(steps_of(check.call)[-1])
    if not isinstance(call, ast.Call) or len({len(c.args) for c in _last_calls(result)}) < 2:
        return ""
    return "by default" if parameters[len(call.args) :] else f"with {''.join(parameters[-1:])}"


def _last_calls(result: Result) -> Iterator[ast.Call]:
    for check in filter(is_python, result.suite.checks):
        node = parse(steps_of(check.call)[-1])
        if isinstance(node, ast.Call) and last_name(node) == function_name(result):
            yield node
