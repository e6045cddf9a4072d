"""The only code that runs a hidden test."""

from collections.abc import Iterable

from adversarial_validator.commands.bench.suites import Case
from adversarial_validator.errors import LoadError
from adversarial_validator.sandbox import Program, Sandbox, Status

TEST_SECONDS = 20.0


def hidden_test_results(case: Case, sources: Iterable[str]) -> dict[str, bool]:
    """Return whether each of the sources passes. An empty one does not."""
    with Sandbox() as sandbox:
        return {s: bool(s) and passes_hidden_test(sandbox, s, case) for s in set(sources)}


def passes_hidden_test(sandbox: Sandbox, source: str, case: Case) -> bool:
    overlay = f"def _hidden_test():\n    exec({case.test!r}, globals())\n"
    try:
        program = Program(source, case.entry, overlay=overlay)
        [outcome] = sandbox.run(program, ["_hidden_test()"], limit=TEST_SECONDS)
    except LoadError:
        return False
    return outcome.status is Status.RETURNED
