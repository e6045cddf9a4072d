"""Finds working calls by trial, for a parameter whose type is unclear or that names a file."""

import json
from collections.abc import Iterator, Sequence
from itertools import product

from adversarial_validator.engine.arguments import shapes
from adversarial_validator.engine.arguments.formats import joined_texts
from adversarial_validator.engine.arguments.scenario import Scenario
from adversarial_validator.engine.arguments.signature import PAUSE
from adversarial_validator.engine.arguments.usage import keys_read
from adversarial_validator.engine.inputs.ancestry import returning
from adversarial_validator.engine.inputs.generating import draw_inputs
from adversarial_validator.engine.run.outcomes import Outcomes, has_answer, has_failed, lines_run
from adversarial_validator.engine.run.runner import Runner
from adversarial_validator.engine.run.subject import Subject
from adversarial_validator.sandbox import Status
from adversarial_validator.sandbox.values import ON_DISK, Construct, Lambda, names_in
from adversarial_validator.source.outline import strings_in, walk_body

MAX_CONTENTS = 3
OTHER_TRIES = 8
MAX_PROBED = 2
_SAMPLES: tuple[object, ...] = (
    2,
    [3, 1, 2],
    "ab cd",
    ["ab", "cd"],
    [[1, 2], [3, 4]],
    {"a": 1, "b": 2},
    [{"a": 1}, {"b": 2}],
    b"ab",
    Lambda("lambda a: a"),
)


def working_seeds(subject: Subject, runner: Runner) -> list[Scenario]:
    """Return calls with other types, if the function refuses our guess at a parameter's."""
    domain, guess = subject.domain, _simplest_values(subject)
    probed = [name for name in guess if name in domain.unclear][:MAX_PROBED]
    if not probed or not _is_refused(subject, domain.signature.input(guess), runner):
        return []
    trials = [
        domain.signature.input(guess | dict(zip(probed, values, strict=True)))
        for values in product(_SAMPLES, repeat=len(probed))
    ]
    seeds = _furthest(returning(subject, trials, runner))
    # The types of two parameters may work only together.
    return seeds[:1] if len(probed) > 1 else seeds


def file_seeds(subject: Subject, runner: Runner) -> list[Scenario]:
    """Return calls that pass real files, if the function opens a file that an argument names."""
    domain, signature = subject.domain, subject.domain.signature
    known = [each for each in subject.shown if PAUSE not in each.values]
    if any(ON_DISK in names_in([*each.values.values()]) for each in known):
        return []
    values = _simplest_values(subject) | dict(known[0].values if known else {})
    seeds: list[Scenario] = []
    for name in [each.name for each in signature.parameters if _may_be_a_path(subject, each.name)]:
        file = f"{name}.txt"
        tried = signature.input(values | {name: _as_declared(subject, name, file)})
        if not domain.admits(tried):
            continue
        outcome = runner.outcome(subject, tried)
        if has_failed(outcome) and not outcome.missing_file and not known:
            # The other arguments may have stopped it before it got to the file.
            others = [
                signature.input({**each.values, name: tried.values[name]})
                for each in draw_inputs(domain, subject.words, OTHER_TRIES, 0)
            ]
            outcomes = runner.observe(subject, list(filter(domain.admits, others)))
            tried = next((each for each in outcomes if outcomes[each].missing_file), tried)
            values, outcome = dict(tried.values), runner.outcome(subject, tried)
        if outcome.missing_file.partition("/")[0] == file:
            contents = [*_texts(subject), *_folders(subject), None]
            given = [Construct(ON_DISK, (_name_for(name, c), c)) for c in contents]
            trials = [
                signature.input(values | {name: _as_declared(subject, name, g)}) for g in given
            ]
            seeds = _furthest(runner.judged(subject, trials))[:MAX_CONTENTS]
            values |= seeds[0].values if seeds else {}
    return seeds


def _simplest_values(subject: Subject) -> dict[str, object]:
    required = [each.name for each in subject.domain.signature.parameters if not each.is_optional]
    return {name: shapes.simplest(subject.domain.shapes[name]) for name in required}


def _is_refused(subject: Subject, scenario: Scenario, runner: Runner) -> bool:
    """Tell whether the call fails on the types of its arguments.

    Any other crash may be the very bug that we seek. A comparison needs calls that work, though,
    so there every failure counts.
    """
    outcome = runner.outcome(subject, scenario)
    is_misuse = outcome.exception in ("TypeError", "AttributeError")
    return is_misuse or (subject.is_compared and has_failed(outcome))


def _may_be_a_path(subject: Subject, name: str) -> bool:
    options = shapes.options_of(subject.domain.shapes[name])
    return _takes_a_path(subject, name) or shapes.STR in options or name in subject.domain.unclear


def _takes_a_path(subject: Subject, name: str) -> bool:
    options = shapes.options_of(subject.domain.shapes[name])
    return any(shapes.builds(option, "Path") for option in options)


def _as_declared(subject: Subject, name: str, path: object) -> object:
    return Construct("Path", (path,)) if _takes_a_path(subject, name) else path


def _name_for(parameter: str, content: object) -> str:
    return parameter if isinstance(content, dict) else f"{parameter}.txt"


def _texts(subject: Subject) -> Iterator[str]:
    """Yield file contents in common formats, using the keys and patterns that the code reads."""
    code = subject.code
    keys = [*keys_read(code.function)] or ["a", "b"]
    rows = [[first + 3 * at for at in range(len(keys))] for first in (2, 5, 2)]
    rows[-1][-1] += 1
    records = [dict(zip(keys, row, strict=True)) for row in rows]
    table: list[Sequence[object]] = [keys, *rows]
    lines = subject.domain.formatted or joined_texts(code.own_parts)
    if lines:
        yield "".join(f"{line}\n" for line in lines[:3])
    yield "".join(",".join(map(str, row)) + "\n" for row in table)
    yield "apple pear\npear\n\nPlum\n"
    yield "3\n12\n7\n"
    yield json.dumps(records[0])
    yield json.dumps(records)
    settings = "".join(f"{key} = {value}\n" for key, value in records[0].items())
    yield settings
    yield f"[{keys[0]}]\n{settings}"
    yield ""


def _folders(subject: Subject) -> Iterator[dict[str, object]]:
    """Yield a folder whose file names match the names and extensions in the code."""
    texts = strings_in(walk_body(subject.code.function))
    names = [t.replace("*", "a").lstrip("/") for t in texts if "." in t[:-1] and " " not in t]
    names = [f"a{name}" if name.startswith(".") else name for name in names if "/" not in name]
    yield {**dict.fromkeys([*names[:3], "b.txt"], "3\n12\n"), "inner": {"c.txt": "7\n"}}


def _furthest(outcomes: Outcomes) -> list[Scenario]:
    """Keep the trials that each run a line that no better one does. Any answer beats a crash."""
    lines = {each: lines_run([outcome]) for each, outcome in outcomes.items()}
    seeds, seen = list[Scenario](), set[int]()
    for each in sorted(lines, key=lambda e: (not has_answer(outcomes[e]), -len(lines[e]))):
        if lines[each] - seen and outcomes[each].status in (Status.RETURNED, Status.RAISED):
            seeds.append(each)
            seen |= lines[each]
    return sorted(seeds, key=lambda each: -len(lines[each]))
