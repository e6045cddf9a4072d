"""Tells whether a function can give different results for the same call."""

import ast
from collections.abc import Collection, Sequence
from dataclasses import replace

from adversarial_validator.engine.arguments import shapes
from adversarial_validator.engine.arguments.scenario import Scenario
from adversarial_validator.engine.run.outcomes import has_answer
from adversarial_validator.engine.run.runner import Runner
from adversarial_validator.engine.run.subject import Subject
from adversarial_validator.records import Check
from adversarial_validator.sandbox import Status, agree
from adversarial_validator.source.outline import Outline, dotted_name, last_name

CHANCE = "chance or the clock"
SURROUNDINGS = "the machine that runs it"
SET_ORDER = "the order of a set"
SAMPLE_SIZE = 60
REPEATS = 30
_DAYS_MOVED = [step * 1234.3 for step in range(-7, 8) if step]
"""Offsets that together reach other years, months, weekdays and hours."""
_CLOCKS = {"now", "utcnow", "today", "time", "time_ns", "monotonic", "perf_counter"}
_TIME_NAMES = {"self", "cls", "date", "datetime", "time", *_CLOCKS}
"""These names may mean the real clock, even if some function has a parameter so named."""
_CHANCE_MODULES = {"random", "secrets", "uuid"}
_SURROUNDINGS = {
    *("environ", "getenv", "getcwd", "cwd", "home", "expanduser", "expandvars", "which"),
    *("gethostname", "getuser", "getpid", "cpu_count", "get_terminal_size", "setlocale"),
}
_SYSTEM_MODULES = {"getpass", "locale", "os", "pathlib", "platform", "shutil", "socket"}


def evident_variability(code: Outline, given: Collection[str] = ()) -> str | None:
    """Return a cause of variability that the source shows. The `given` variables are fixed."""
    nodes = _nodes(code)
    if _modules_imported(nodes) & _CHANCE_MODULES or _clock_reads(nodes):
        return CHANCE
    fixed = {part for node in nodes if _variable_in(node) in given for part in _lookup_of(node)}
    names = {last_name(node) for node in nodes if node not in fixed}
    if _modules_imported(nodes) & _SYSTEM_MODULES and _SURROUNDINGS & names:
        return SURROUNDINGS
    return None


def variability_of(subject: Subject, scenarios: Sequence[Scenario], runner: Runner) -> str | None:
    """Return why results vary, from the source or from running a sample of calls again."""
    if cause := evident_variability(subject.code, runner.variables):
        return cause
    answered = [pair for pair in runner.observe(subject, scenarios).items() if has_answer(pair[1])]
    sample = answered[:: len(answered) // SAMPLE_SIZE + 1]
    conditions = [(CHANCE, False)]
    containers = {part.container for part in subject.domain.parts if isinstance(part, shapes.Many)}
    if containers & {set, frozenset} or any(map(_makes_set, _nodes(subject.code))):
        conditions.append((SET_ORDER, True))
    for cause, other_hash_seed in conditions:
        calls = [scenario.call for scenario, _ in sample]
        again = runner.run_again(subject.program, calls, other_hash_seed=other_hash_seed)
        pairs = zip(sample, again, strict=True)
        if any(has_answer(second) and not agree(first, second) for (_, first), second in pairs):
            return cause
    return None


def defaulted_variables(subject: Subject, runner: Runner) -> tuple[str, ...]:
    """Return the unset environment variables that it reads, if nothing else makes it vary."""
    if subject.variability != SURROUNDINGS:
        return ()
    lookups = (node for node in _nodes(subject.code) if _lookup_of(node))
    names = {name for name in map(_variable_in, lookups) if isinstance(name, str)}
    is_all = evident_variability(subject.code, names) is None
    return tuple(sorted(names - {*runner.variables})) if is_all else ()


def is_repeatable(subject: Subject, runner: Runner) -> bool:
    """Tell whether a call always ends alike, as it does if it reads only unset variables."""
    return not subject.variability or bool(defaulted_variables(subject, runner))


def steady_checks(subject: Subject, runner: Runner) -> list[Check]:
    """Return the examples that end alike however often they run, and whatever the time is."""
    if subject.variability != CHANCE:
        return []
    reads = _clock_reads(_nodes(subject.code))
    sources = [_with_clocks_moved(subject.code, reads, days) for days in _DAYS_MOVED if reads]
    calls = [check.call for check in subject.examples]
    at_other_times = [runner.run(replace(subject.program, source=each), calls) for each in sources]
    steady = []
    for check, *others in zip(subject.examples, *at_other_times, strict=True):
        first, *rest = runner.run_again(subject.program, [check.call] * REPEATS, keep_state=True)
        if first.status is not Status.NOT_RUN and all(agree(first, o) for o in (*rest, *others)):
            steady.append(check)
    return steady


def _with_clocks_moved(code: Outline, reads: Sequence[ast.Call], days: float) -> str:
    """Return the source with each reading of the clock, a number or a date, moved by `days`."""
    moved = f"(lambda t: t + type(t - t)({days} * (86400 if isinstance(t, int | float) else 1)))"
    source = code.source
    for start, stop in sorted({*map(code.span, reads)}, reverse=True):
        source = f"{source[:start]}{moved}({source[start:stop]}){source[stop:]}"
    return source


def _nodes(code: Outline) -> list[ast.AST]:
    return [node for part in (*code.own_parts, *code.dependencies) for node in ast.walk(part)]


def _modules_imported(nodes: list[ast.AST]) -> set[str]:
    names = [node.module or "" for node in nodes if isinstance(node, ast.ImportFrom)]
    names += [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    return {name.partition(".")[0] for name in names}


def _variable_in(node: ast.AST) -> object:
    """Return the name in `environ["A"]`, `environ.get("A")`, `getenv("A")` or `"A" in environ`."""
    match node:
        case (
            ast.Subscript(slice=ast.Constant(value=name), ctx=ast.Load())
            | ast.Call(args=[ast.Constant(value=name), *_])
            | ast.Compare(left=ast.Constant(value=name))
        ):
            return name
    return None


def _lookup_of(node: ast.AST) -> list[ast.AST]:
    """Return the parts of a lookup that name the environment, leaving out those of a default."""
    parts = [node, *ast.walk(getattr(node, "func", node))]
    return [part for part in parts if last_name(part) in ("environ", "getenv")]


def _clock_reads(nodes: list[ast.AST]) -> list[ast.Call]:
    """Return the calls that read the real clock, and not one that is passed in."""
    given = {node.arg for node in nodes if isinstance(node, ast.arg)} - _TIME_NAMES
    return [
        node
        for node in nodes
        if isinstance(node, ast.Call) and last_name(node) in _CLOCKS
        if last_name(node) == "now" or not (node.args or node.keywords)
        if (name := dotted_name(node.func)) and _is_a_real_clock(name.split("."), given)
    ]


def _is_a_real_clock(path: list[str], parameters: set[str]) -> bool:
    """Tell a real clock, like `datetime.datetime.now`, from a given one like `self._clock.now`."""
    return path[0] not in parameters and (len(path) < 3 or path[-2] in ("date", "datetime"))


def _makes_set(node: ast.AST) -> bool:
    is_literal = isinstance(node, ast.Set | ast.SetComp)
    return is_literal or last_name(node) in ("set", "frozenset", "hash")
