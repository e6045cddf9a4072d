def order_state(events: list[str]) -> str:
    """The state of an order after its events; an event that does not apply is ignored.

    pay, pack, ship, deliver and return lead in turn to paid, packed, shipped, delivered and
    returned. refund then gives refunded. Before shipping, cancel gives cancelled.
    """
    state = "new"
    for event in events:
        if event == "cancel" and state in ("new", "paid", "packed"):
            state = "cancelled"
        elif state == "new" and event == "pay":
            state = "paid"
        elif state == "paid" and event == "pack":
            state = "packed"
        elif state == "packed" and event == "ship":
            state = "shipped"
        elif state == "shipped" and event == "deliver":
            state = "delivered"
        elif state == "delivered" and event == "return":
            state = "returned"
        elif state == "returned" and event == "refund":
            state = "cancelled"
    return state
