for args, want in [(([],), None), (([4],), 4), (([-1],), -1), (([1, 2],), 2), (([-5, -2, -9],), -2), (([3, 9, 2],), 9), (([9, 9],), 9)]:
    got = find_max(*args)
    assert got == want or (isinstance(want, float) and abs(got - want) < 1e-9), args
