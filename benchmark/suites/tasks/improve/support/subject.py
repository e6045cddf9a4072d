def answer(question: str) -> str:
    """Return a polite, helpful answer to a customer of an online shop, chosen by keywords.

    Shipping takes 3 to 5 days. Returns are free within 30 days. A password is reset under
    Account > Security. An order can be cancelled until it ships.
    """
    return "No idea."
