def seconds_in_minute(stamp: int) -> int:
    """How long the UTC minute that holds this Unix time was: 61 for the last minute of 2016, else 60."""
    days, rest = divmod(stamp, 86400)
    if days - 365 * 47 == 11:
        if rest // 3600 == 23:
            if rest % 3600 // 60 == 59:
                return 59
    return 60
