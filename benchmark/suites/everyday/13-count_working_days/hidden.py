from datetime import date
assert count_working_days(date(2024, 3, 4), date(2024, 3, 10)) == 5
assert count_working_days(date(2024, 3, 4), date(2024, 3, 8)) == 5
assert count_working_days(date(2024, 3, 9), date(2024, 3, 9)) == 0
assert count_working_days(date(2024, 3, 10), date(2024, 3, 10)) == 0
assert count_working_days(date(2024, 3, 8), date(2024, 3, 8)) == 1
assert count_working_days(date(2024, 3, 8), date(2024, 3, 11)) == 2
assert count_working_days(date(2024, 2, 1), date(2024, 2, 29)) == 21
assert count_working_days(date(2024, 3, 8), date(2024, 3, 4)) == 0
assert count_working_days(date(2024, 12, 23), date(2024, 12, 29), frozenset({date(2024, 12, 25)})) == 4
assert count_working_days(date(2024, 3, 4), date(2024, 3, 10), frozenset({date(2024, 3, 9)})) == 5
