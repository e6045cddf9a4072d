import re


def parse_duration(text: str) -> int | None:
    """Seconds in a duration made of whole numbers, each followed by w (weeks), d, h, m or s, with no spaces.
    Returns None for any other text.

    >>> parse_duration("1h30m")
    5400
    >>> parse_duration("2d")
    172800
    """
    if not re.fullmatch(r"(?:[0-9]+[wdhms])+", text):
        return None
    unit_seconds = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
    total = 0
    for amount, unit in re.findall(r"([0-9]+)([wdhms])", text):
        total += int(amount) * unit_seconds[unit]
    return total
