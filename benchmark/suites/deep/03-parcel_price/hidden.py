assert parcel_price(*(132, 11, 11, 2200)) == 650
assert parcel_price(*(10, 10, 10, 5)) == 900
assert parcel_price(*(300, 10, 9, 5)) == 1400
