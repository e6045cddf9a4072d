# (weight limit in grams, price in cents)
WEIGHT_TIERS = [(500, 399), (2000, 649), (10000, 1199)]
FREIGHT_CENTS = 2999


def shipping_cents(weight_g: int, express: bool = False) -> int:
    """Price of sending a parcel of positive weight, using the cheapest tier whose limit it does not exceed.
    Anything heavier goes as freight. Express doubles the price.
    """
    price = FREIGHT_CENTS
    for limit, tier_price in WEIGHT_TIERS:
        if weight_g <= limit:
            price = tier_price
            break
    return price * 2 if express else price
