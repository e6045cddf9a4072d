def is_even(n: int):
    """Tell whether n is even."""
    return n % 2 == 1
