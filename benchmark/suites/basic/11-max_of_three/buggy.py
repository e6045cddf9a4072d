def max_of_three(a: int, b: int, c: int):
    """Return the largest of a, b and c."""
    best = a
    if b > best:
        best = b
    if c > a:
        best = c
    return best
