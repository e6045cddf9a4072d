"""The only code that runs a hidden test."""

from adversarial_validator.commands.bench.suites import Case
from adversarial_validator.errors import LoadError
from adversarial_validator.sandbox import Program, Sandbox, Status

TEST_SECONDS = 20.0


def passes_hidden_test(sandbox: Sandbox, source: str, case: Case) -> bool:
    overlay = f"def _hidden_test():\n    exec({case.test!r}, globals())\n"
    try:
        program = Program(source, case.entry, overlay=overlay)
        [outcome] = sandbox.run(program, ["_hidden_test()"], limit=TEST_SECONDS)
    except LoadError:
        return False
    return outcome.status is Status.RETURNED
