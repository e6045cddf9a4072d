for args, want in [(('',), 0), (('u',), 1), (('U',), 1), (('hello',), 2), (('AEIOU',), 5), (('xyz',), 0), (('queue up',), 5)]:
    got = count_vowels(*args)
    assert got == want or (isinstance(want, float) and abs(got - want) < 1e-9), args
