assert bag_fee(Bag(Ticket("business"), "case", 32_001)) is None
assert bag_fee(Bag(Ticket("business"), "case", 32_000)) == 0
assert bag_fee(Bag(Ticket("economy"), "case", 23_000)) == 30
assert bag_fee(Bag(Ticket("economy"), "ski", 23_001)) == 125
assert bag_fee(Bag(Ticket("economy", "G-1"), "ski", 9_000)) == 55
assert bag_fee(Bag(Ticket("economy", "G-104233"), "ski", 28_000)) == 0
assert bag_fee(Bag(Ticket("economy", "G-104233"), "case", 28_001)) == 70
