"""Finding the sibling that undoes a function, by trying the likeliest."""

import ast
import re
import string
from collections.abc import Iterator, Sequence

from adversarial_validator.arguments.scenario import Scenario
from adversarial_validator.arguments.shapes import STR
from adversarial_validator.arguments.signature import Signature
from adversarial_validator.arguments.small_changes import Change, Licence
from adversarial_validator.inputs.ancestry import known_calls
from adversarial_validator.oracles.properties.evaluating import Assertion, truth_of
from adversarial_validator.oracles.properties.guessing import Relation, guessed
from adversarial_validator.run.runner import Runner
from adversarial_validator.run.subject import Subject
from adversarial_validator.sandbox import Outcome, Status
from adversarial_validator.sandbox.values import Construct, parse, render
from adversarial_validator.source.outline import Outline, functions_in, parameters_of
from adversarial_validator.spec.properties import RESULT

MAX_SIBLINGS = 8
MAX_TRIED = 3
_SERIAL = (str, bytes, dict, list, tuple)


def round_trips(
    subject: Subject, scenarios: Sequence[Scenario], runner: Runner
) -> Iterator[Relation]:
    calls = known_calls(subject, runner) or subject.plain(scenarios)[: MAX_TRIED * 5]
    # A function that changes nothing is undone by anything that changes nothing.
    telling = {
        scenario: outcome
        for scenario, outcome in runner.judged(subject, calls).items()
        if outcome.status is Status.RETURNED
        and not outcome.is_iterator
        and outcome.value not in ("None", "True", "False", *map(render, scenario.values.values()))
    }
    tried = list(telling)[:MAX_TRIED]
    for name in _siblings(subject.code) if tried else ():
        are_opposites = _are_opposites(subject.code.function.name, name.rpartition(".")[2])
        for parameter, assertion in _undoings(subject, name):
            # Steps forth and back may meet on most values, and not be meant to on all.
            steps = [s for s in tried if _is_alike(s.values.get(parameter), telling[s])]
            if steps == tried and not are_opposites:
                continue
            undone = [
                s for s, holds in truth_of(subject, assertion, tried, runner).items() if holds
            ]
            if not undone:
                continue
            given, result = undone[0].values.get(parameter), telling[undone[0]]
            if undone[0] in steps:
                if are_opposites:
                    yield from _from_the_encoder(subject, name, assertion, runner)
            elif isinstance(given, _SERIAL) and not isinstance(parse(result.value), str | bytes):
                # Many texts stand for one value, so only the other direction is owed.
                encoder = subject.sibling(name)
                for _, back in _undoings(encoder, subject.code.name):
                    yield _relation(encoder, back, subject.code.name, runner)
            else:
                yield _relation(subject, assertion, name, runner)


def _from_the_encoder(
    subject: Subject, name: str, assertion: Assertion, runner: Runner
) -> Iterator[Relation]:
    if subject.code.function.name.startswith(("un", "de")):
        encoder = subject.sibling(name)
        yield from (
            _relation(encoder, back, subject.code.name, runner)
            for _, back in _undoings(encoder, subject.code.name)
        )
    else:
        yield _relation(subject, assertion, name, runner)


def _relation(encoder: Subject, assertion: Assertion, decoder: str, runner: Runner) -> Relation:
    functions = functions_in(encoder.code.tree)
    text = "\n".join(ast.unparse(each) for each in (encoder.code.function, functions[decoder]))

    def is_owed(change: Change) -> bool:
        """A field that neither of the two names is left out on purpose."""
        fields = re.findall(r"\.([A-Za-z_]\w*)", change.words.split("`")[-2])
        is_named = not fields or re.search(rf"\b{fields[-1]}\b", text)
        return bool(is_named) and change.licence is not Licence.UNSURE

    return Relation(encoder, assertion, is_owed=is_owed, cases=_with_own_marks(encoder, runner))


def _with_own_marks(encoder: Subject, runner: Runner) -> tuple[Scenario, ...]:
    """A function that escapes text must also escape the marks that it does it with."""
    if list(encoder.domain.shapes.values()) != [STR]:
        return ()
    [name], signature, marks = encoder.domain.shapes, encoder.domain.signature, set[str]()
    probes = [signature.input({name: f"a{mark}b"}) for mark in string.punctuation + " \n"]
    for probe, outcome in runner.judged(encoder, probes).items():
        written = parse(outcome.value) if outcome.status is Status.RETURNED else None
        # A code or a cipher replaces the letters too, and may take nothing else.
        if isinstance(written, str) and re.fullmatch(r"\W*a.+b\W*", written, re.S):
            marks |= {*written} & {*string.punctuation} - {*str(probe.values[name])}
    return tuple(signature.input({name: f"a{mark}b"}) for mark in sorted(marks))


def _undoings(subject: Subject, name: str) -> Iterator[tuple[str, Assertion]]:
    """The sibling takes the result first, and any other argument by the subject's name for it."""
    signature = Signature(Outline(subject.code.source, name))
    if not signature.parameters:
        return
    first, *others = signature.parameters
    own = [parameter.name for parameter in subject.domain.signature.parameters]
    shared = {other.name: other.name for other in others if other.name in own}
    if all(other.is_optional or other.name in shared for other in others):
        call = signature.call({first.name: RESULT, **shared})
        for parameter in [each for each in own if each not in shared][:1]:
            basis = f"`{name}` undoes `{subject.code.name}`."
            yield parameter, guessed(f"{call} == {parameter}", basis, f"is undone by {name}")


def _siblings(code: Outline) -> list[str]:
    """The public ones whose types mirror the function's, then those with most of its name."""
    own = code.function

    def likeness(name: str) -> tuple[bool, int]:
        other = functions[name]
        takes = [ast.unparse(p.annotation) for p in parameters_of(other) if p.annotation]
        mirrors = own.returns is not None and ast.unparse(own.returns) in takes[:1]
        common = set(re.split(r"[._]", code.name)) & set(re.split(r"[._]", name))
        return _are_opposites(own.name, other.name), mirrors + len(common - {""})

    functions = functions_in(code.tree)
    names = [n for n, f in functions.items() if n != code.name and not f.name.startswith("_")]
    names = [name for name in names if isinstance(functions[name], ast.FunctionDef)]
    return sorted(names, key=likeness, reverse=True)[:MAX_SIBLINGS]


def _are_opposites(one: str, other: str) -> bool:
    """As `escape` and `unescape`, or `encode` and `decode`."""
    return any(
        second in (f"un{first}", f"de{first.removeprefix('en')}")
        for first, second in ((one, other), (other, one))
    )


def _is_alike(given: object, result: Outcome) -> bool:
    kind = given.name if isinstance(given, Construct) else type(given).__name__
    return kind == result.type_names[0]
