"""What kept the previous version running well when something around it was slow or failing."""

import ast
import re

from adversarial_validator.commands.review.proof.safeguards.reach import Loss, Reach, quoted
from adversarial_validator.records.reviewing import Seat
from adversarial_validator.source.outline import dotted_name, last_name, names_used

_ANY_ERROR = ("", "Exception", "BaseException")
_RELEASES = ("close", "release", "rollback", "unlock", "putconn", "shutdown")
_COMPREHENSIONS = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
_BATCHES = re.compile(r"chunk|batch|page|shard|table|retr|attempt|\brange\(|^[A-Z_]+$|^[(\[]")


def lost_timeout(old: Reach, new: Reach) -> Loss | None:
    had = {last_name(call): call for call in old.calls if _has_timeout(call)}
    lacked = {last_name(call) for call in old.calls if not _has_timeout(call)}
    elsewhere = any(re.search("timeout|deadline|wait_for", n, re.I) for n in new.names - old.names)
    moved = any(_has_timeout(call) and last_name(call) not in had for call in new.calls)
    for call in () if elsewhere or moved else new.calls:
        before = had.get(name := last_name(call))
        # It may be among `**options`, be positional now, or have a default in the project's code.
        is_unclear = any(k.arg is None for k in call.keywords) or call.func in new.callees
        if before and name not in lacked and not _has_timeout(call) and not is_unclear:
            is_same_call = dotted_name(call.func) == dotted_name(before.func)
            if is_same_call and len(call.args) <= len(before.args):
                return Loss(
                    Seat.OPERATIONAL,
                    f"calls `{name}` with no timeout, so it can wait for ever.",
                    f"It had {quoted(before)}.",
                    "Pass the timeout again.",
                    call,
                )
    return None


def _has_timeout(call: ast.Call) -> bool:
    values = (keyword.value for keyword in call.keywords if keyword.arg == "timeout")
    return any(ast.unparse(value) != "None" for value in values)


def swallowed_error(old: Reach, new: Reach) -> Loss | None:
    """Only where the same call used to let its error be known."""
    hidden = {ast.dump(call.func) for _, call in _silenced_calls(old)}
    loud = {ast.dump(call.func) for call in old.calls} - hidden
    for handler, call in _silenced_calls(new):
        if ast.dump(call.func) in loud:
            return Loss(
                Seat.OPERATIONAL,
                f"now hides every failure of {quoted(call)}, and goes on as if it had worked.",
                "Its errors were not hidden before. The handler neither raises nor reports.",
                "Catch only what you expect, and report the rest.",
                handler,
            )
    return None


def _silenced_calls(reach: Reach) -> list[tuple[ast.AST, ast.Call]]:
    found: list[tuple[ast.AST, ast.Call]] = []
    for node in reach.nodes:
        if isinstance(node, ast.Try):
            silent = [handler for handler in node.handlers if _is_silent(handler)]
            place: ast.AST | None = next(iter(silent), None)
        elif isinstance(node, ast.With):
            manager = node.items[0].context_expr
            caught = map(last_name, getattr(manager, "args", ()))
            place = node if last_name(manager) == "suppress" and {*caught} & {*_ANY_ERROR} else None
        else:
            continue
        if place and not any(_is_cleaning_up(outer, node) for outer in reach.above(node)):
            calls = (n for part in node.body for n in ast.walk(part) if isinstance(n, ast.Call))
            found += [(place, call) for call in calls if last_name(call) not in _RELEASES]
    return found


def _is_silent(handler: ast.ExceptHandler) -> bool:
    is_broad = (last_name(handler.type) if handler.type else "") in _ANY_ERROR
    is_broad &= not isinstance(handler.type, ast.Tuple)
    return is_broad and all(isinstance(part, ast.Pass | ast.Continue) for part in handler.body)


def _is_cleaning_up(outer: ast.AST, node: ast.AST) -> bool:
    return isinstance(outer, ast.ExceptHandler) or node in getattr(outer, "finalbody", ())


def lost_cleanup(old: Reach, new: Reach) -> Loss | None:
    def guarantees(reach: Reach) -> list[ast.AST]:
        blocks = [n for n in reach.nodes if isinstance(n, ast.With | ast.AsyncWith)]
        return [*blocks, *(part for n in reach.nodes for part in getattr(n, "finalbody", ()))]

    released = [n for n in old.within(guarantees(old)) if last_name(n) in _RELEASES]
    in_finally = [n for n in released if isinstance(n, ast.Call) and _is_in_finally(old, n)]
    has_handler = any(isinstance(node, ast.ExceptHandler) for node in new.nodes)
    if not in_finally or guarantees(new) or has_handler:
        return None
    left = new.calls_of(last_name(in_finally[0]))
    return Loss(
        Seat.OPERATIONAL,
        f"no longer runs {quoted(in_finally[0])} when something fails.",
        "That was in a `finally` block. It has no `finally`, `except` or `with` now.",
        "Use `with`, or restore the `finally`.",
        next(iter(left), None),
        is_grave=bool(left),
    )


def _is_in_finally(reach: Reach, node: ast.AST) -> bool:
    chain = [node, *reach.above(node)]
    return any(part in chain for outer in chain for part in getattr(outer, "finalbody", ()))


def lost_lock(old: Reach, new: Reach) -> Loss | None:
    locks = [
        item.context_expr
        for node in old.nodes
        if isinstance(node, ast.With | ast.AsyncWith)
        for item in node.items
        if re.search(r"(^|_)(r?lock|mutex)$", last_name(item.context_expr), re.I)
    ]
    if not locks or any(re.search("lock|mutex|acquire|synchroni", n, re.I) for n in new.names):
        return None
    return Loss(
        Seat.OPERATIONAL,
        f"no longer holds {quoted(locks[0])}.",
        "It did before, and neither it nor what it calls takes a lock now.",
        "Take the lock, unless every caller holds it.",
        is_grave=False,
    )


def endless_retry(old: Reach, new: Reach) -> Loss | None:
    loop = next(iter(_endless_retries(new)), None)
    if loop is None or not old.homes or _endless_retries(old):
        return None
    return Loss(
        Seat.OPERATIONAL,
        "now retries for ever.",
        "Only success ends its `while True` loop, whose handler neither raises nor leaves.",
        "Limit the attempts, or set a deadline.",
        loop,
    )


def _endless_retries(reach: Reach) -> list[ast.While]:
    def leaves(parts: list[ast.AST]) -> bool:
        return any(isinstance(n, ast.Raise | ast.Return | ast.Break) for n in reach.within(parts))

    return [
        loop
        for loop in reach.nodes
        if isinstance(loop, ast.While) and getattr(loop.test, "value", None) is True
        for attempt in loop.body
        if isinstance(attempt, ast.Try) and attempt.handlers
        if isinstance([*attempt.body, *attempt.orelse][-1], ast.Return | ast.Break)
        if not leaves([*attempt.handlers, *(part for part in loop.body if part is not attempt)])
        if "input" not in names_used(loop)
    ]


def query_for_each_item(old: Reach, new: Reach) -> Loss | None:
    repeated = _repeated_queries(new)
    if not repeated or _repeated_queries(old) or not any(map(_is_query, old.nodes)):
        return None
    loop, query = repeated[0]
    return Loss(
        Seat.PERFORMANCE,
        "now makes a query for each item, where it made a fixed number.",
        f"{quoted(query)} is reached from inside a loop. No query was before.",
        "Fetch them all at once, with a join or `IN`.",
        loop,
        may_be_meant=False,
    )


def _repeated_queries(reach: Reach) -> list[tuple[ast.AST, ast.AST]]:
    found: list[tuple[ast.AST, ast.AST]] = []
    for loop in reach.nodes:
        if isinstance(loop, ast.For | ast.AsyncFor):
            items, body = loop.iter, list[ast.AST](loop.body)
        elif isinstance(loop, _COMPREHENSIONS):
            first, *inner = loop.generators
            parts = [n for n in ast.iter_child_nodes(loop) if n not in loop.generators]
            items, body = first.iter, [*parts, *first.ifs, *inner]
        else:
            continue
        if not _BATCHES.search(ast.unparse(items)):
            found += [(loop, node) for node in reach.within(body) if _is_query(node)]
    return found


def _is_query(node: ast.AST) -> bool:
    if not isinstance(node, ast.Call):
        return False
    if last_name(node) in ("execute", "fetch", "fetchrow", "fetchval"):
        return any(re.match(r"f?\W*select\b", ast.unparse(a), re.I) for a in node.args[:1])
    return bool(re.search(r"\.objects\.(get|filter)$|session\.query$", dotted_name(node.func)))


CHECKS = (
    lost_timeout,
    swallowed_error,
    lost_cleanup,
    lost_lock,
    endless_retry,
    query_for_each_item,
)
