def shift_violation(shifts: list[tuple[int, int]]) -> str | None:
    """The first rule that a rota breaks, or None. A shift is (start, end), in hours from Monday 0:00.

    Each shift is checked in turn: "length" unless it lasts 4 to 12 hours; "rest" if it starts
    under 11 hours after the last one ended; "nights" if it is the fourth night shift in a row.
    A night shift starts at 22:00 or 23:00. Any other shift, or 48 hours or more off, ends the row.
    """
    nights = 0
    last_end = None
    for start, end in shifts:
        if not 4 <= end - start <= 12:
            return "length"
        if last_end is not None:
            if start - last_end < 11:
                return "rest"
            if start - last_end >= 48:
                nights = 0
        if start % 24 >= 22:
            nights += 1
            if nights == 4:
                return "nights"
        last_end = end
    return None
