assert cron_hours(*('22-2/2',)) == [22, 0, 2]
assert cron_hours(*('1-5',)) == [1, 2, 3, 4, 5]
assert cron_hours(*('22-1',)) == [22, 23, 0, 1]
