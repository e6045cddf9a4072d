for args, want in [((-40, 'C'), -40.0), ((-40, 'F'), -40.0), ((0, 'C'), 32.0), ((0, 'F'), -17.77777777777778), ((32, 'C'), 89.6), ((32, 'F'), 0.0), ((100, 'C'), 212.0), ((100, 'F'), 37.77777777777778), ((212, 'C'), 413.6), ((212, 'F'), 100.0)]:
    got = temp_convert(*args)
    assert got == want or (isinstance(want, float) and abs(got - want) < 1e-9), args
try:
    temp_convert(-40, 'K')
except ValueError:
    pass
else:
    raise AssertionError('no ValueError')
