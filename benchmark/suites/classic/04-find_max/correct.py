def find_max(numbers: list[int]):
    """Return the largest number, or None for an empty list."""
    if len(numbers) == 0:
        return None
    best = numbers[0]
    for n in numbers:
        if n > best:
            best = n
    return best
