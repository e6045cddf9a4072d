assert dedupe([3, 1, 3, 2]) == [3, 1, 2]
assert dedupe([]) == []
