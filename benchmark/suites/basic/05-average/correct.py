def average(numbers: list[float]):
    """Return the mean of the numbers, or 0.0 for an empty list."""
    if not numbers:
        return 0.0
    return sum(numbers) / len(numbers)
