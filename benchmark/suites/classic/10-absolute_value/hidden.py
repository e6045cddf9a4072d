for args, want in [((-4,), 4), ((-3,), 3), ((-2,), 2), ((-1,), 1), ((0,), 0), ((1,), 1), ((2,), 2), ((3,), 3), ((4,), 4)]:
    got = absolute_value(*args)
    assert got == want or (isinstance(want, float) and abs(got - want) < 1e-9), args
