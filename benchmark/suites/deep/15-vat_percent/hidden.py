assert vat_percent(Sale(Address("DE", "10115"), "toys")) == 19
assert vat_percent(Sale(Address("DE", "10115"), "books")) == 7
assert vat_percent(Sale(Address("DE", "27498"), "toys")) == 0
assert vat_percent(Sale(Address("AT", "1010"), "toys")) == 20
assert vat_percent(Sale(Address("AT", "1010"), "books")) == 10
assert vat_percent(Sale(Address("AT", "1010"), "toys", "ATU12345678")) == 0
assert vat_percent(Sale(Address("AT", "6991"), "toys")) == 19
assert vat_percent(Sale(Address("CH", "8001"), "toys")) == 0
assert vat_percent(Sale(Address("AT", "6691"), "books")) == 10
