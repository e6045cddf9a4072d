assert median([3, 1, 2]) == 2
assert abs(median([4, 1, 3, 2]) - 2.5) < 1e-9
assert median([5]) == 5
