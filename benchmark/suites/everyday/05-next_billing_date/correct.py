import calendar
from datetime import date


def next_billing_date(last_billed, billing_day):
    """The date in the month after `last_billed` (a date before year 9999) that falls on billing_day (1-31).
    Months without that day are billed on their final day.
    """
    year, month = last_billed.year, last_billed.month + 1
    if month > 12:
        year, month = year + 1, 1
    days_in_month = calendar.monthrange(year, month)[1]
    day = min(billing_day, days_in_month)
    return date(year, month, day)
