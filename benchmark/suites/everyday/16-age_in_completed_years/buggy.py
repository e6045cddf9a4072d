from datetime import date


def age_in_completed_years(born: date, today: date) -> int:
    if today < born:
        raise ValueError("date of birth is in the future")
    years = today.year - born.year
    if (today.month, today.day) <= (born.month, born.day):
        years -= 1
    return years
