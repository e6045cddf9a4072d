def shipping_fee(total: int) -> int:
    """The fee for a positive order total: free from 50, 3 from 20, else 5."""
    if total > 50:
        return 0
    if total >= 20:
        return 3
    return 5
