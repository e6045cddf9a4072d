assert find_min([3, 2]) == 2
assert find_min([-1, 4]) == -1
assert find_min([7]) == 7
