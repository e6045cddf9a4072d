"""NumPy and pandas values in terms of plain ones. Neither library is imported here."""

from typing import Any

from .symbols import Construct, NamedValue


def plain_form(value: Any) -> object:
    """Return data or a `Construct` for a NumPy or pandas value, and any other value as it is."""
    kind = type(value)
    library = kind.__module__.partition(".")[0]
    if library == "numpy" and hasattr(value, "tolist"):
        return _from_numpy(value)
    if library != "pandas":
        return value
    match kind.__name__:
        case "Series":
            name = () if value.name is None else (("name", value.name),)
            return Construct("pd.Series", (value.tolist(),), (*_labels(value.index), *name))
        case "DataFrame":
            columns = (("columns", value.columns.tolist()),)
            rows = [list(row) for row in value.itertuples(index=False, name=None)]
            return Construct("pd.DataFrame", (rows,), (*_labels(value.index), *columns))
        case "Timestamp" | "Timedelta":
            return Construct(f"pd.{kind.__name__}", (str(value),))
        case "NaTType" | "NAType":
            return NamedValue(f"pd.{kind.__name__.removesuffix('Type')}")
    return Construct("pd.Index", (value.tolist(),)) if kind.__name__.endswith("Index") else value


def _from_numpy(value: Any) -> object:
    if value.dtype.kind in "mM":  # `tolist` would turn nanosecond times into bare integers.
        texts = value.astype(str).tolist()
        return Construct("np.array", (texts,), (("dtype", str(value.dtype)),))
    plain = value.tolist()
    if value.shape:
        return Construct("np.array", (plain,))
    return float(value) if type(plain) is type(value) and value.dtype.kind == "f" else plain


def _labels(index: Any) -> tuple[tuple[str, object], ...]:
    labels = index.tolist()
    return () if labels == list(range(len(labels))) else (("index", labels),)
