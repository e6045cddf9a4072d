assert byte_range(*('bytes=-500', 100)) == (0, 99)
assert byte_range(*('bytes=0-9', 100)) == (0, 9)
assert byte_range(*('bytes=-5', 100)) == (95, 99)
assert byte_range(*('x', 3)) == None
