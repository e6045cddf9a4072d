assert iban_bank_code("BE68 5390 0754 7034") == "539"
assert iban_bank_code("NL91ABNA0417164300") == "ABNA"
assert iban_bank_code("NL92ABNA0417164300") is None
assert iban_bank_code("NL91abna0417164300") is None
assert iban_bank_code("") is None
assert iban_bank_code("DE89 3704 0044 0532 0130 00") == "37040044"
