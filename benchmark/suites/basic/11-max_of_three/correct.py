def max_of_three(a: int, b: int, c: int):
    """Return the largest of a, b and c."""
    best = a
    if b > best:
        best = b
    if c > best:
        best = c
    return best
