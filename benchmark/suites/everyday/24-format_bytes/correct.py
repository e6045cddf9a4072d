def format_bytes(size: int) -> str:
    """Format a byte count (>= 0) in the largest of B, KiB, MiB, GiB and TiB that gives a value of at least 1.
    Bytes are shown whole (zero is "0 B"); larger units are rounded down to one decimal.

    >>> format_bytes(900)
    '900 B'
    >>> format_bytes(1536)
    '1.5 KiB'
    """
    unit, scale = "B", 1
    for bigger in ("KiB", "MiB", "GiB", "TiB"):
        if size >= scale * 1024:
            unit, scale = bigger, scale * 1024
    if unit == "B":
        return f"{size} B"
    tenths = size * 10 // scale
    return f"{tenths // 10}.{tenths % 10} {unit}"
