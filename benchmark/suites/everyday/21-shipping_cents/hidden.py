assert shipping_cents(1) == 399
assert shipping_cents(499) == 399
assert shipping_cents(500) == 399
assert shipping_cents(501) == 649
assert shipping_cents(2000) == 649
assert shipping_cents(2001) == 1199
assert shipping_cents(10000) == 1199
assert shipping_cents(10001) == 2999
assert shipping_cents(2000, True) == 1298
assert shipping_cents(25000, express=True) == 5998
