def ticket_price(age: int):
    """Price for a non-negative age: 0 under 5, 8 under 18, 6 from 65, otherwise 12."""
    if age < 5:
        return 0
    if age < 18:
        return 8
    if age >= 65:
        return 6
    return 12
