"""The rules that are worth a reviewer's attention, and what each proves with no more evidence."""

from typing import NamedTuple

from adversarial_validator.records.reviewing import Level, Seat


class Rule(NamedTuple):
    topic: Seat
    severity: Level
    confidence: int
    fix: str
    problem: str = ""
    """In place of ruff's own words."""


def _injection(place: str, fix: str) -> Rule:
    return Rule(Seat.SECURITY, Level.MEDIUM, 5, fix, place)


def _weakness(confidence: int, fix: str) -> Rule:
    return Rule(Seat.SECURITY, Level.MEDIUM, confidence, fix)


def _crash(fix: str) -> Rule:
    return Rule(Seat.CORRECTNESS, Level.HIGH, 9, fix)


def _slip(confidence: int, fix: str) -> Rule:
    return Rule(Seat.CORRECTNESS, Level.MEDIUM, confidence, fix)


def _by_code(rules: dict[str, Rule]) -> dict[str, Rule]:
    return {code: rule for codes, rule in rules.items() for code in codes.split()}


INJECTIONS = _by_code(
    {
        "S602 S605": _injection(
            "a shell command", "Pass a list of arguments with no shell, or use `shlex.quote`."
        ),
        "S608 S610 S611 sql-clause": _injection(
            "the text of an SQL statement",
            "Pass values as parameters, and check names against a fixed list.",
        ),
        "S102 S307": _injection(
            "code that is evaluated", "Parse it instead, with `ast.literal_eval` or `json.loads`."
        ),
        "S301 S302": _injection(
            "a loader that can run code", "Use a format that holds only data, such as JSON."
        ),
        "S506": _injection("a YAML loader that can build any object", "Use `yaml.safe_load`."),
        "S202": _injection(
            "a tar extraction that can write outside its folder", 'Pass `filter="data"`.'
        ),
    }
)
SECRETS = _by_code(
    {
        "S105 S106 S107 hardcoded-key": Rule(
            Seat.SECURITY,
            Level.MEDIUM,
            5,
            "Read it from the environment or a secret store, and replace the one that was exposed.",
            "A secret is written in the code.",
        )
    }
)
CRASHES = _by_code(
    {
        "F821 F822": _crash("Define or import the name, or correct its spelling."),
        "F823": _crash("Assign it first, or declare it `global` or `nonlocal`."),
        "F501 F502 F503 F505 F506 F507 F508 F509 F521 F524 F525": _crash(
            "Make the placeholders and the values match."
        ),
        "F701 F702 F706 F707 PLE0117 PLE0118 PLE1700": _crash(
            "Move or remove the statement: Python refuses to compile it."
        ),
        "F901 B016": _crash("Raise an exception class or instance."),
    }
)
_OTHERS = _by_code(
    {
        "S501": _weakness(8, "Leave verification on, and name your own authority with `verify=`."),
        "S323 S502 S503 S504": _weakness(7, "Use `ssl.create_default_context()`."),
        "S507": _weakness(7, "Load the known hosts, and reject the others."),
        "S201": _weakness(7, "Take `debug` from a setting that is off by default."),
        "S103": _weakness(6, "Give write access to the owner alone."),
        "S306": _weakness(7, "Use `tempfile.mkstemp` or `NamedTemporaryFile`."),
        "S304 S305 S505": _weakness(7, "Use a current cipher, mode and key size."),
        "S303 S324": _weakness(
            4, "Use scrypt for passwords, SHA-256 for the rest, or say `usedforsecurity=False`."
        ),
        "S308 S701 S704": _weakness(5, "Escape whatever goes into HTML."),
        "S601 S604": _weakness(4, "Quote each value in the command with `shlex.quote`."),
        "S312 S321": _weakness(5, "Use an encrypted protocol."),
        "S313 S314 S315 S316 S317 S318 S319": Rule(
            Seat.SECURITY, Level.LOW, 4, "Parse untrusted XML with defusedxml."
        ),
        "S104": Rule(Seat.SECURITY, Level.LOW, 4, "Take the address from a setting."),
        "S108": Rule(Seat.SECURITY, Level.LOW, 4, "Have `tempfile` choose the name."),
        "S311": Rule(Seat.SECURITY, Level.MEDIUM, 6, "Use the `secrets` module."),
        "S113": Rule(Seat.OPERATIONAL, Level.MEDIUM, 8, "Pass a `timeout` in seconds."),
        "S110 S112": Rule(
            Seat.OPERATIONAL, Level.MEDIUM, 7, "Catch only what you expect, and log the rest."
        ),
        "SIM115": Rule(
            Seat.OPERATIONAL,
            Level.MEDIUM,
            7,
            "Open it in a `with` statement.",
            "A file is opened and never closed.",
        ),
        "RUF006": Rule(Seat.OPERATIONAL, Level.MEDIUM, 6, "Keep the task, and await it."),
        "ASYNC210 ASYNC221 ASYNC222 ASYNC251": Rule(
            Seat.PERFORMANCE, Level.MEDIUM, 8, "Await its async form, or use `asyncio.to_thread`."
        ),
        "ASYNC220 ASYNC230": Rule(Seat.PERFORMANCE, Level.LOW, 4, "Use `asyncio.to_thread`."),
        "B006": _slip(7, "Default to `None`, and make a new one in the body."),
        "B012": _slip(7, "Move the statement out of `finally`."),
        "B023": _slip(4, "Bind the variable as a default argument."),
        "F601": _slip(7, "Keep one entry for each key."),
        "F631 F634": _slip(8, "Remove the parentheses or the comma: a tuple is always true."),
        "F632": _slip(7, "Compare with `==`."),
        "F811": _slip(6, "Rename or remove one of the two: the second hides the first."),
        "PLE1142": _slip(8, "Make the function `async`."),
        "PLE1205 PLE1206": _slip(7, "Make the placeholders and the values match."),
    }
)
RULES = INJECTIONS | SECRETS | CRASHES | _OTHERS
FOR_TESTS_TOO = {*CRASHES, "F631", "F811", "PLE1142"}
# By prefix, as a later ruff may drop one of its security rules and then refuse its code.
SELECTED = ("S", *(code for code in RULES if code.isupper() and not code[1:].isdigit()), "B0", "F")
