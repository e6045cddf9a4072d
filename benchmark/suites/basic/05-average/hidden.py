assert abs(average([]) - 0.0) < 1e-9
assert abs(average([1, 2]) - 1.5) < 1e-9
assert abs(average([1.5, 4, 4]) - 3.1666666666666665) < 1e-9
