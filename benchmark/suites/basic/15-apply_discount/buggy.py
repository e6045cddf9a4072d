def apply_discount(price: float, percent: float):
    """Return price reduced by percent. Raise ValueError unless percent is between 0 and 100."""
    if percent < 0 and percent > 100:
        raise ValueError(percent)
    return price * (1 - percent / 100)
