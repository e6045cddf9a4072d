assert parse_duration('45s') == 45
assert parse_duration('1h30m') == 5400
assert parse_duration('2d') == 172800
assert parse_duration('1w') == 604800
assert parse_duration('2w') == parse_duration('14d') == 1209600
assert parse_duration('1w1d1h1m1s') == 694861
assert parse_duration('52w') == 31449600
assert parse_duration('0s') == 0
assert parse_duration('') is None
assert parse_duration('10') is None
assert parse_duration('1h 30m') is None
