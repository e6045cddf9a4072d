def temp_convert(temp: float, unit: str):
    """Convert a temperature from the given unit: "C" gives Fahrenheit and "F" gives Celsius. Raise ValueError for any other unit."""
    if unit == "C":
        return temp * 9 / 5 + 32
    if unit == "F":
        return (temp - 32) * 5 / 9
    raise ValueError(unit)
