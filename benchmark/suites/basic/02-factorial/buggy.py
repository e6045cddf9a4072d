def factorial(n: int):
    """Return n! for a non-negative n."""
    result = 1
    for i in range(2, n):
        result *= i
    return result
