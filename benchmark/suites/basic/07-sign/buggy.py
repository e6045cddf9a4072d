def sign(n: int):
    """Return -1, 0 or 1 for a negative, zero or positive n."""
    if n < 0:
        return -1
    if n > 1:
        return 1
    return 0
