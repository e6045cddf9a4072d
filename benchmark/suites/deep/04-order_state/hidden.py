assert order_state(*(['pay', 'pack', 'ship', 'deliver', 'return', 'refund'],)) == 'refunded'
assert order_state(*(['pay'],)) == 'paid'
assert order_state(*([],)) == 'new'
