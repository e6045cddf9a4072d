"""Defences that the previous version had."""

import ast
import re

from adversarial_validator.commands.review.proof.safeguards.reach import Loss, Reach, quoted
from adversarial_validator.records.reviewing import Seat
from adversarial_validator.source.outline import Function, dotted_name, last_name

_DENIAL = re.compile(r"Permission|Forbidden|Unauthori[sz]ed|Denied|NotAuth|Auth\w*(Error|Failed)")
_GUARD = re.compile(
    r"_?((login|auth|permission|staff_member|admin|jwt|role)s?_required|csrf_protect"
    r"|(requires?|check|ensure|assert|verify)_(\w+_)?"
    r"(auth(z|n|ori[sz]ed)?|permissions?|admin|owner(ship)?|access|login|role|signature))"
)
_ANY_CHECK = re.compile(
    r"auth(?!ors?\b)|permi|owner|access|allow|polic|guard|^can_|_for_user", re.I
)
_ESCAPES = ("escape", "quote", "quote_plus", "quoteattr", "conditional_escape")
_CONFINES = ("is_relative_to", "commonpath", "secure_filename", "safe_join")
_ANY_CONFINEMENT = {*_CONFINES, "relative_to", "parents", "startswith", "basename", "fullmatch"}
_UNGUESSABLE = re.compile(r"secrets\.\w+|os\.urandom|token_(hex|urlsafe|bytes)|(uuid\.)?uuid4")
_SLOW_HASHES = {"pbkdf2_hmac", "scrypt", "hashpw", "checkpw"}
_FAST_HASHES = ("md5", "sha1", "sha256", "sha512")
_LOGS = ("debug", "info", "warning", "error", "exception", "critical")
_SECRET = re.compile(
    r"(\w+_)?(password|passwd|secret|(api|secret|private)_key|(access|auth|api|refresh)_token)",
    re.IGNORECASE,
)


def lost_access_check(old: Reach, new: Reach) -> Loss | None:
    checks = [node for node in old.nodes if _checks_access(node)]
    has_another = any(map(_ANY_CHECK.search, new.names - old.names))
    if not checks or has_another or any(map(_checks_access, new.nodes)):
        return None
    return Loss(
        Seat.SECURITY,
        "no longer checks who may do this.",
        f"It had {quoted(checks[0])}. Neither it nor what it calls has such a check now.",
        "Restore the check.",
    )


def _checks_access(node: ast.AST) -> bool:
    match node:
        case ast.Raise(exc=ast.expr() as raised) if _DENIAL.search(last_name(raised)):
            return True
        case ast.Call() if last_name(node) in ("abort", "HTTPException"):
            return any(getattr(part, "value", 0) in (401, 403) for part in ast.walk(node))
        case ast.Name() | ast.Attribute():
            return bool(_GUARD.fullmatch(last_name(node)))
    return False


def lost_escaping(old: Reach, new: Reach) -> Loss | None:
    for call in old.calls_of(*_ESCAPES):
        value = ast.dump(call.args[0]) if call.args and dotted_name(call.args[0]) else None
        bare = [node for node in _interpolated(new) if ast.dump(node) == value]
        was_bare = any(ast.dump(node) == value for node in _interpolated(old))
        # Whatever now escapes something else, such as the whole text, may cover this too.
        escaped = {ast.dump(a) for each in old.calls_of(*_ESCAPES) for a in each.args[:1]}
        now = {ast.dump(a) for each in new.calls_of(*_ESCAPES) for a in each.args[:1]}
        is_replaced = any(re.search("escap|saniti|clean|encode", n) for n in new.names - old.names)
        if bare and not was_bare and value not in now and now <= escaped and not is_replaced:
            return Loss(
                Seat.SECURITY,
                f"puts {quoted(bare[0])} into text without escaping it.",
                f"It had {quoted(call)}.",
                "Escape it again.",
                bare[0],
            )
    return None


def _interpolated(reach: Reach) -> list[ast.expr]:
    found: list[ast.expr] = []
    for node in reach.nodes:
        match node:
            case ast.FormattedValue(value=value):
                found.append(value)
            case ast.BinOp(op=ast.Add() | ast.Mod(), left=left, right=right):
                found += [left, *getattr(right, "elts", [right])]
            case ast.Call(func=ast.Attribute(attr="format")):
                found += [*node.args, *(keyword.value for keyword in node.keywords)]
    return found


def lost_path_check(old: Reach, new: Reach) -> Loss | None:
    checks = old.calls_of(*_CONFINES)
    joins = [*new.calls_of("join", "joinpath")]
    joins_paths = joins or any(isinstance(node, ast.Div) for node in new.nodes)
    has_another = _ANY_CONFINEMENT & new.names or any(
        getattr(node, "value", "") == ".." or isinstance(node, ast.Raise) for node in new.nodes
    )
    if not checks or not joins_paths or has_another:
        return None
    return Loss(
        Seat.SECURITY,
        "no longer keeps a path inside its folder.",
        f"It had {quoted(checks[0])}, and still joins paths.",
        "Restore the check, as a name may hold `..`.",
    )


def lost_constant_time(old: Reach, new: Reach) -> Loss | None:
    checks = old.calls_of("compare_digest", "constant_time_compare")
    before = {ast.dump(node) for node in old.nodes if isinstance(node, ast.Compare)}
    plain = [
        node
        for node in new.nodes
        if isinstance(node, ast.Compare) and isinstance(node.ops[0], ast.Eq | ast.NotEq)
        if ast.dump(node) not in before and not isinstance(node.comparators[0], ast.Constant)
    ]
    if not checks or not plain or new.calls_of("compare_digest", "constant_time_compare"):
        return None
    return Loss(
        Seat.SECURITY,
        "compares a secret in a time that gives it away.",
        f"It had {quoted(checks[0])}, and has {quoted(plain[0])}.",
        "Use `hmac.compare_digest`.",
        plain[0],
    )


def weaker_cryptography(old: Reach, new: Reach) -> Loss | None:
    def unguessable(reach: Reach) -> list[ast.Call]:
        return [call for call in reach.calls if _UNGUESSABLE.fullmatch(dotted_name(call.func))]

    guessable = [call for call in new.calls if dotted_name(call.func).startswith("random.")]
    if guessable and not unguessable(new) and "SystemRandom" not in new.names:
        strong, weak, problem = unguessable(old), guessable, "makes a value that can be guessed."
    elif not _SLOW_HASHES & new.names:
        strong, weak = old.calls_of(*_SLOW_HASHES), new.calls_of(*_FAST_HASHES)
        problem = "hashes a password with a fast hash."
    else:
        return None
    if not strong or not weak:
        return None
    evidence = f"It had {quoted(strong[0])}, and has {quoted(weak[0])}."
    return Loss(Seat.SECURITY, problem, evidence, "Use what it did.", weak[0], may_be_meant=False)


def logged_secret(old: Reach, new: Reach) -> Loss | None:
    known = {ast.dump(node) for node in _logged_secrets(old)}
    secret = next((node for node in _logged_secrets(new) if ast.dump(node) not in known), None)
    if secret is None:
        return None
    return Loss(
        Seat.SECURITY,
        "writes a secret to the log.",
        f"A logging call is given {quoted(secret)}.",
        "Leave it out, or mask it.",
        secret,
        may_be_meant=False,
    )


def _logged_secrets(reach: Reach) -> list[ast.expr]:
    own = next(iter(reach.homes), None)
    return [
        value
        for call in reach.calls_of(*_LOGS)
        if "log" in dotted_name(call.func).lower()
        if next(n for n in reach.above(call) if isinstance(n, Function)) is own
        for argument in call.args
        for value in [argument, *(getattr(p, "value", p) for p in getattr(argument, "values", ()))]
        if isinstance(value, ast.Name | ast.Attribute) and _SECRET.fullmatch(last_name(value))
        if not last_name(value).startswith(("has_", "is_", "use_", "needs_", "masked_"))
    ]


CHECKS = (
    lost_access_check,
    lost_escaping,
    lost_path_check,
    lost_constant_time,
    weaker_cryptography,
    logged_secret,
)
