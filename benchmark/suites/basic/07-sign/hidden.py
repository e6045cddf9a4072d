assert sign(-3) == -1
assert sign(-2) == -1
assert sign(-1) == -1
assert sign(0) == 0
assert sign(1) == 1
assert sign(2) == 1
assert sign(3) == 1
