"""Finds by trial which parameters name files, and contents that the function can read."""

import json
from collections.abc import Iterator, Sequence

from adversarial_validator.engine.arguments import shapes
from adversarial_validator.engine.arguments.formats import joined_texts
from adversarial_validator.engine.arguments.scenario import Scenario
from adversarial_validator.engine.arguments.signature import PAUSE
from adversarial_validator.engine.arguments.usage import keys_read
from adversarial_validator.engine.run.outcomes import has_answer, has_failed, lines_run
from adversarial_validator.engine.run.runner import Runner
from adversarial_validator.engine.run.subject import Subject
from adversarial_validator.sandbox import Status
from adversarial_validator.sandbox.values import ON_DISK, Construct, names_in
from adversarial_validator.source.outline import strings_in, walk_body

MAX_CONTENTS = 3
OTHER_TRIES = 8


def file_seeds(subject: Subject, runner: Runner) -> list[Scenario]:
    """Return calls that pass real files, if the function opens a file that an argument names."""
    from adversarial_validator.engine.inputs.strategies import draw_inputs  # Slow to import.

    domain, signature = subject.domain, subject.domain.signature
    known = [each for each in subject.shown if PAUSE not in each.values]
    if any(ON_DISK in names_in([*each.values.values()]) for each in known):
        return []
    required = [each.name for each in signature.parameters if not each.is_optional]
    values = {name: shapes.simplest(domain.shapes[name]) for name in required}
    values |= known[0].values if known else {}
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
            seeds = _best(subject, trials, runner)
            values |= seeds[0].values if seeds else {}
    return seeds


def _may_be_a_path(subject: Subject, name: str) -> bool:
    options = shapes.options_of(subject.domain.shapes[name])
    return _takes_a_path(subject, name) or shapes.STR in options or name in subject.domain.unclear


def _takes_a_path(subject: Subject, name: str) -> bool:
    options = shapes.options_of(subject.domain.shapes[name])
    return any(getattr(option, "class_name", None) == "Path" for option in options)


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


def _best(subject: Subject, trials: list[Scenario], runner: Runner) -> list[Scenario]:
    """Keep the trials that get furthest. A crash is kept only if it runs a line no other does."""
    outcomes = runner.judged(subject, trials)
    lines = {each: lines_run([outcome]) for each, outcome in outcomes.items()}
    seeds, seen = list[Scenario](), set[int]()
    for each in sorted(lines, key=lambda e: (not has_answer(outcomes[e]), -len(lines[e]))):
        if lines[each] - seen and outcomes[each].status in (Status.RETURNED, Status.RAISED):
            seeds.append(each)
            seen |= lines[each]
    return sorted(seeds, key=lambda each: -len(lines[each]))[:MAX_CONTENTS]
