assert seconds_in_minute(*(1483228790,)) == 61
assert seconds_in_minute(*(0,)) == 60
assert seconds_in_minute(*(1483228800,)) == 60
