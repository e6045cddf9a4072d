from datetime import date, timedelta


def count_working_days(start: date, end: date, holidays: frozenset[date] = frozenset()) -> int:
    """Count the Mondays to Fridays from start to end inclusive that are not holidays (0 if end is before start).

    >>> count_working_days(date(2024, 3, 4), date(2024, 3, 10))
    5
    """
    count = 0
    for offset in range((end - start).days + 1):
        day = start + timedelta(days=offset)
        if day.weekday() < 5 and day not in holidays:
            count += 1
    return count
