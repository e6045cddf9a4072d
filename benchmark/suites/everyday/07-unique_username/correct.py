def unique_username(wanted: str, taken: set[str]) -> str:
    """Return `wanted` if it is free, otherwise the first free name among wanted2, wanted3 and so on."""
    if wanted not in taken:
        return wanted
    suffix = 2
    candidate = f"{wanted}{suffix}"
    while candidate in taken:
        suffix += 1
        candidate = f"{wanted}{suffix}"
    return candidate
