def clamp_value(value: int, low: int, high: int):
    """Limit value to the range from low to high, where low <= high."""
    if value < low:
        return low
    if value > high:
        return high
    return value
