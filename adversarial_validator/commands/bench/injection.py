"""Making cases from correct functions, by seeded mutation."""

import random
from collections.abc import Iterator
from itertools import islice

from adversarial_validator.commands.bench.scoring import passes_hidden_test
from adversarial_validator.commands.bench.suites import Case
from adversarial_validator.engine.arguments.scenario import smallest_first
from adversarial_validator.engine.edits import mutants_of
from adversarial_validator.engine.edits.screening import is_quick_answer, killing_calls
from adversarial_validator.engine.inputs.search import Search
from adversarial_validator.engine.run.budget import Budget
from adversarial_validator.engine.run.corpus import Corpus
from adversarial_validator.engine.run.runner import Runner
from adversarial_validator.engine.run.subject import read_subject
from adversarial_validator.engine.run.variability import variability_of
from adversarial_validator.errors import InputError, OutOfTimeError
from adversarial_validator.sandbox import Outcome, Program, Sandbox, Status
from adversarial_validator.sandbox.values import KNOWN_CONSTRUCTORS, is_opaque, parse
from adversarial_validator.source.targets import Target

SECONDS = 30.0
TESTED_INPUTS = 100

_TEST_HEAD = """\
def _same(got, want):
    if isinstance(want, float) and isinstance(got, (int, float)):
        return got == want or got != got and want != want or abs(got - want) <= 1e-9 * abs(want)
    if isinstance(want, (list, tuple)) and type(got) is type(want):
        return len(got) == len(want) and all(map(_same, got, want))
    if isinstance(want, dict) and isinstance(got, dict):
        return got.keys() == want.keys() and all(_same(got[key], want[key]) for key in want)
    return got == want


def _raised(call):
    try:
        call()
    except Exception as error:
        return type(error).__name__


"""


def inject(target: Target, seed: int, count: int) -> list[Case]:
    """Return up to `count` cases. Raise `InputError` with the reason if there are none."""
    with Sandbox() as sandbox:
        try:
            cases = list(islice(_cases(sandbox, target, seed), count))
        except OutOfTimeError:
            raise InputError("It is too slow to test.") from None
    if not cases:
        raise InputError("No input that we could build shows any of its mutants to be wrong.")
    return cases


def _cases(sandbox: Sandbox, target: Target, seed: int) -> Iterator[Case]:
    program = Program(target.file.text, target.name)
    subject, runner = read_subject(program), Runner(sandbox, program, Budget(SECONDS))
    scenarios = smallest_first(Search(Corpus(), runner, seed).run(subject))
    if cause := variability_of(subject, scenarios, runner):
        raise InputError(f"Its results depend on {cause}.")
    outcomes = runner.observe(subject, subject.plain(scenarios))
    known = {scenario.call: o for scenario, o in outcomes.items() if _is_testable(o)}
    mutants = mutants_of(subject.code)
    random.Random(seed).shuffle(mutants)
    killers = killing_calls(subject, mutants, list(known.items()), runner)
    tested = [*filter(None, killers), *list(known)[:: len(known) // TESTED_INPUTS + 1]]
    test = _hidden_test({call: known[call] for call in tested})
    number = 0
    for mutant in (mutant for mutant, killer in zip(mutants, killers, strict=True) if killer):
        buggy, correct = mutant.applied_to(subject.code), subject.code.source
        case_id = f"{target.module}/{target.name}-{number + 1}"
        case = Case(case_id, target.name, buggy, correct, test)
        if passes_hidden_test(sandbox, correct, case):
            number += 1
            yield case


def _is_testable(outcome: Outcome) -> bool:
    is_value = not outcome.is_iterator and not is_opaque(parse(outcome.value or "None"))
    return is_quick_answer(outcome) and is_value and not outcome.outside_use


def _hidden_test(outcomes: dict[str, Outcome]) -> str:
    lines = [
        f"assert _same({call}, {outcome.value})"
        if outcome.status is Status.RETURNED
        else f"assert _raised(lambda: {call}) == {outcome.exception!r}"
        for call, outcome in outcomes.items()
    ]
    text = "\n".join(lines)
    imports = [
        f"from {m} import {name}" for name, m in KNOWN_CONSTRUCTORS.items() if f"{name}(" in text
    ]
    # The test is a function, so that an import cannot rebind a name that the tested code uses.
    body = "".join(f"    {line}\n" for line in (*imports, *lines))
    return f"{_TEST_HEAD}def _test():\n{body}\n\n_test()\n"
