def mask_card_number(text):
    """Replace every digit except the last four with "*", leaving spaces and dashes where they are.
    `text` contains only ASCII digits, spaces and dashes.

    >>> mask_card_number("4000 1234 5678 9010")
    '**** **** **** 9010'
    """
    remaining = sum(ch.isdigit() for ch in text)
    masked = []
    for ch in text:
        if ch.isdigit():
            masked.append("*" if remaining >= 4 else ch)
            remaining -= 1
        else:
            masked.append(ch)
    return "".join(masked)
