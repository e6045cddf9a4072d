def find_min(numbers: list[int]):
    """Return the smallest number of a non-empty list."""
    best = numbers[0]
    for n in numbers:
        if n < best:
            best = n
    return best
