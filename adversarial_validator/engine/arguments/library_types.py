"""Defines the shapes of the types in the standard library, NumPy and pandas, and of fakes."""

from collections.abc import Mapping, Sequence

from adversarial_validator.engine.arguments import shapes
from adversarial_validator.engine.arguments.shapes import (
    FLOAT,
    INT,
    NOTHING,
    STR,
    UNKNOWN,
    DictOf,
    Enumerated,
    Limit,
    Many,
    Scalar,
    Shape,
    Structure,
)
from adversarial_validator.sandbox.values import FAKE, GIVES, Construct, Lambda, NamedValue

IMPORTS = {
    name: f"from {module} import {name}"
    for module, names in {
        "collections": ("Counter", "OrderedDict"),
        "io": ("BytesIO", "StringIO"),
        "logging": ("getLogger",),
        "pathlib": ("Path",),
        "threading": ("Lock", "RLock"),
        "uuid": ("UUID",),
    }.items()
    for name in names
}
DATA_FRAME = "pd.DataFrame"

_CONTAINERS: dict[str, type] = {
    **dict.fromkeys(("list", "sequence", "mutablesequence", "iterable", "collection"), list),
    **dict.fromkeys(("reversible", "container", "sized"), list),
    **dict.fromkeys(("set", "abstractset", "mutableset"), set),
    "frozenset": frozenset,
    "tuple": tuple,
}
_SAMPLES: dict[Shape, str] = {INT: "1", FLOAT: "1.5", STR: "'a'"}
_MAPPINGS = ("dict", "mapping", "mutablemapping")


def built_from(name: str, argument: Shape) -> Structure:
    return Structure(name, (("0", argument),))


ARRAY = built_from("np.array", Many(list, FLOAT))
UTC = NamedValue("timezone.utc")
ZONES = (UTC, *(Construct("ZoneInfo", (key,)) for key in ("Europe/Berlin", "America/New_York")))
_SLICES = ((1, 3), (None, 2), (1, None), (None, -1), (-2, None), (None, None, 2), (None, None, -1))
_SIGNS = {"Positive": "gt", "NonNegative": "ge", "Negative": "lt", "NonPositive": "le"}
_FIXED: dict[str, Shape] = {
    **{
        sign + kind.title(): Scalar(kind, limits=(Limit(relation, 0),))
        for sign, relation in _SIGNS.items()
        for kind in ("int", "float")
    },
    "StrictInt": INT,
    "StrictFloat": FLOAT,
    "StrictStr": STR,
    "StrictBool": shapes.BOOL,
    "decimal": Scalar("Decimal"),
    "EmailStr": Scalar("str", samples=("ann@example.com", "bo@example.org")),
    "NaiveDatetime": Scalar("datetime"),
    "AwareDatetime": Scalar(
        "datetime",
        samples=tuple(Construct("datetime", (2024, 3, 31, 9, 0), (("tzinfo", z),)) for z in ZONES),
    ),
    "tzinfo": Enumerated(ZONES),
    "timezone": Enumerated(ZONES[:1]),
    "ZoneInfo": Enumerated(ZONES[1:]),
    "Logger": Structure("getLogger", ()),
    "Lock": Structure("Lock", ()),
    "RLock": Structure("RLock", ()),
    "bool": shapes.BOOL,
    "bytearray": built_from("bytearray", Scalar("bytes")),
    "complex": Enumerated((1 + 2j, -3 + 0.5j, 1j, 4 + 0j)),
    "range": Structure("range", (("0", INT), ("1", INT))),
    "slice": Enumerated(tuple(Construct("slice", ends) for ends in _SLICES)),
    "time": Structure(
        "time", (("0", Enumerated((9, 0, 12, 17, 23))), ("1", Enumerated((30, 0, 1, 59))))
    ),
    "UUID": Structure("UUID", (("int", INT),)),
    **dict.fromkeys(("Real", "Number", "SupportsFloat"), FLOAT),
    **dict.fromkeys(("Integral", "SupportsInt", "SupportsIndex"), INT),
    **dict.fromkeys(("AnyStr", "LiteralString", "Text"), STR),
    **dict.fromkeys(("Path", "PurePath", "PathLike"), built_from("Path", STR)),
    **dict.fromkeys(("IO", "TextIO", "StringIO"), built_from("StringIO", STR)),
    **dict.fromkeys(("BinaryIO", "BytesIO"), built_from("BytesIO", Scalar("bytes"))),
}


def shape_named(dotted: str, parts: Sequence[Shape]) -> Shape:
    """Return a type's shape. `parts` are the shapes in its brackets, or else one `UNKNOWN`."""
    library, name = dotted.partition(".")[0], dotted.rpartition(".")[2]
    if library in ("numpy", "pandas"):
        return _scientific(name)
    if name in shapes.SCALAR_KINDS:
        return Scalar(name)
    if NOTHING in parts:  # A recursive type ends here, in an empty collection.
        empty = dict if name.lower() in _MAPPINGS else _CONTAINERS.get(name.lower())
        return Enumerated((Construct(empty.__name__),)) if empty else NOTHING
    if name.lower() in _CONTAINERS:
        return Many(_CONTAINERS[name.lower()], parts[0])
    if name.lower() in _MAPPINGS:
        return DictOf(parts[0], parts[-1])
    match name:
        case "Iterator" | "Generator":
            return built_from("iter", Many(list, parts[0]))
        case "deque" | "Deque" | "Counter":
            return built_from(name.replace("D", "d"), Many(list, parts[0]))
        case "OrderedDict":
            return built_from(name, DictOf(parts[0], parts[-1]))
        case "Callable":
            return functions([UNKNOWN])
        case "ContextManager" | "AbstractContextManager":
            answers = {"__enter__": parts[0], "__exit__": shapes.NONE}
            return fake_shape(None, {n: gives_shape(s) for n, s in answers.items()})
    return _FIXED.get(name, UNKNOWN)


def fake_shape(kind: str | None, members: Mapping[str, Shape]) -> Structure:
    """Return the shape of a fake. `sandbox.worker.fakes` defines how it behaves."""
    passes_for = {"0": Enumerated((NamedValue(kind),))} if kind else {}
    return Structure(FAKE, tuple({**passes_for, **members}.items()))


def gives_shape(answer: Shape, *, is_awaited: bool = False) -> Structure:
    """Return the shape of the answers that a fake's method gives.

    A simple answer may be followed by a second one, which could end a loop. Floats and dates get
    none, since they may be the readings of a clock, which must not go back.
    """
    fields = [("0", answer)]
    if answer != shapes.NONE and all(
        isinstance(option, Enumerated) or option in (INT, STR, Scalar("bytes"))
        for option in shapes.options_of(answer)
    ):
        fields.append(("1", answer))
    optional = frozenset(key for key, _ in fields[1:])
    if is_awaited:
        fields.append(("awaited", Enumerated((True,))))
    return Structure(GIVES, tuple(fields), optional)


def functions(taken: Sequence[Shape], given: Shape = UNKNOWN) -> Shape:
    """Return a choice of simple lambdas that accept `taken` and return `given`."""
    names = [chr(ord("a") + place) for place in range(min(len(taken), 8))]
    bodies = [name for name, shape in zip(names, taken, strict=False) if given in (shape, UNKNOWN)]
    if bodies and given in (INT, FLOAT, UNKNOWN):
        bodies.append(f"{bodies[0]} + {bodies[-1]}")
    if given in (shapes.BOOL, UNKNOWN):
        bodies += ["True", "False", *([f"len(str({names[0]})) > 1"] if names else [])]
    head = f"lambda {', '.join(names)}".strip()
    bodies = bodies or [_SAMPLES.get(given, "None")]
    return Enumerated(tuple(Lambda(f"{head}: {body}") for body in bodies))


def _scientific(name: str) -> Shape:
    match name:
        case "ndarray" | "NDArray" | "ArrayLike":
            return ARRAY
        case "Series":
            return built_from("pd.Series", Many(list, FLOAT))
        case "DataFrame":
            return built_from(DATA_FRAME, Many(list, UNKNOWN))
        case "Timestamp":
            days = ("2024-02-29", "2023-12-31 23:59", "2025-06-01 12:00")
            return Enumerated(tuple(Construct("pd.Timestamp", (day,)) for day in days))
    if name.startswith("float"):
        return FLOAT
    return INT if name.startswith("int") else UNKNOWN
