assert shift_violation([]) is None
assert shift_violation([(9, 11)]) == "length"
assert shift_violation([(9, 17), (27, 35)]) == "rest"
assert shift_violation([(22, 30), (46, 54), (70, 78), (94, 102)]) == "nights"
assert shift_violation([(22, 30), (46, 54), (70, 78), (142, 150)]) is None
assert shift_violation([(22, 30), (46, 54), (70, 78), (90, 98), (118, 126)]) is None
