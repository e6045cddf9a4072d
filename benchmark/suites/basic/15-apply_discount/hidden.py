assert abs(apply_discount(10, 0) - 10.0) < 1e-9
assert abs(apply_discount(10, 50) - 5.0) < 1e-9
assert abs(apply_discount(10, 100) - 0.0) < 1e-9
try:
    apply_discount(10, 101)
except ValueError:
    pass
else:
    raise AssertionError
try:
    apply_discount(10, -1)
except ValueError:
    pass
else:
    raise AssertionError
