def tally_statuses(orders, counts=None):
    """Count orders (dicts with a "status" string) by status and return the tally.
    Pass an earlier tally as `counts` to add to it in place; otherwise counting starts from zero.
    """
    if counts is None:
        counts = {}
    for order in orders:
        status = order["status"]
        counts[status] = counts.get(status, 0) + 1
    return counts
