def transit_fare(taps: list[tuple[int, int]]) -> int | None:
    """A day's fare in cents for taps of (minute, line), or None if the taps are invalid.

    Minutes must rise, from 300 to 1439, and lines are 100 to 199. A tap buys a ticket for 250,
    unless it is a transfer: one within 60 minutes of the last ticket's purchase, to another line
    than that of the tap before. A ticket's first two transfers are free, and later ones cost 50.
    """
    total = transfers = 0
    bought = last_line = None
    last_minute = 299
    for minute, line in taps:
        if not (last_minute < minute <= 1439 and 100 <= line <= 199):
            return None
        if bought is not None and minute - bought <= 60 and line != last_line:
            transfers += 1
            if transfers > 2:
                total += 50
        else:
            total += 250
            bought = minute
        last_minute, last_line = minute, line
    return total
