def days_in_month(month: int):
    """Days in a month (1 to 12) of a non-leap year."""
    if month == 2:
        return 28
    if month in (4, 6, 9, 10):
        return 30
    return 31
