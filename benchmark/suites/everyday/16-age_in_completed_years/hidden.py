from datetime import date
assert age_in_completed_years(date(1990, 6, 15), date(2020, 6, 14)) == 29
assert age_in_completed_years(date(1990, 6, 15), date(2020, 6, 15)) == 30
assert age_in_completed_years(date(1990, 6, 15), date(2020, 6, 16)) == 30
assert age_in_completed_years(date(2006, 1, 1), date(2024, 1, 1)) == 18
assert age_in_completed_years(date(2023, 9, 9), date(2023, 9, 9)) == 0
assert age_in_completed_years(date(1999, 12, 31), date(2000, 1, 1)) == 0
assert age_in_completed_years(date(2000, 2, 29), date(2004, 2, 29)) == 4
assert age_in_completed_years(date(1980, 3, 30), date(2010, 11, 2)) == 30
assert age_in_completed_years(date(1980, 11, 2), date(2010, 3, 30)) == 29
