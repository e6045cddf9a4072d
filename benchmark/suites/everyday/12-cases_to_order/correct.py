def cases_to_order(on_hand: int, reserved: int, incoming: int, target: int, case_size: int) -> int:
    """Fewest whole cases to order so that unreserved stock, counting units already on their way, reaches target.
    Quantities are non-negative unit counts and case_size is at least 1.
    """
    available = on_hand - reserved + incoming
    shortfall = target - available
    if shortfall <= 0:
        return 0
    return (shortfall + case_size - 1) // case_size
