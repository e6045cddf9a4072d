def byte_range(header: str, size: int) -> tuple[int, int] | None:
    """The first and last byte that an HTTP Range header asks of a file, or None if it asks for none.

    The forms are bytes=A-B, bytes=A- and bytes=-N (the last N). Ends past the file are cut to it.
    """
    unit, _, span = header.partition("=")
    if unit.strip().lower() != "bytes" or size <= 0 or span.count("-") != 1:
        return None
    first, last = span.split("-")
    if not all(part == "" or part.isascii() and part.isdigit() for part in (first, last)):
        return None
    if first == "":
        if last == "" or int(last) == 0:
            return None
        if int(last) > size:
            return 0, size
        return size - int(last), size - 1
    end = min(int(last), size - 1) if last else size - 1
    return (int(first), end) if int(first) <= end else None
