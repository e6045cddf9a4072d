def iban_bank_code(iban: str) -> str | None:
    """The bank code in a Belgian, Dutch or German IBAN, or None if it is not a valid one.

    Spaces are ignored. The rest is capitals and digits: the country, two check digits, and then
    the bank code, of 3 characters in BE (16 in all), 4 in NL (18) and 8 in DE (22).
    The check digits must satisfy the usual modulo 97 rule.
    """
    text = iban.replace(" ", "")
    if len(text) != {"BE": 16, "NL": 18, "DE": 22}.get(text[:2]):
        return None
    if not (text.isascii() and text.isalnum() and text.isupper() and text[2:4].isdigit()):
        return None
    number = "".join(str(int(char, 36)) for char in text[4:] + text[:4])
    if int(number) % 97 != 1:
        return None
    if text.startswith("BE"):
        return text[4:7]
    if text.startswith("NL"):
        return text[4:8]
    return text[4:12]
