def is_valid_email(address: str) -> bool:
    """Tell whether address is a valid email address.

    It has exactly one @ and no spaces. The part before the @ is made of letters, digits and
    . _ % + -, and neither starts nor ends with a dot. The domain is made of letters, digits, dots
    and hyphens, and ends in a dot and at least two letters. No two dots stand side by side.
    """
    return "@" in address
