def absolute_value(n: int):
    """Return the absolute value of n."""
    if n < 0:
        return -n
    return -n
