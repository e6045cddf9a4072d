assert roman_to_int("I") == 1
assert roman_to_int("IV") == 4
assert roman_to_int("IX") == 9
assert roman_to_int("XLII") == 42
assert roman_to_int("XCIX") == 99
assert roman_to_int("CDXLIV") == 444
assert roman_to_int("DCCC") == 800
assert roman_to_int("MMMCMXCIX") == 3999
