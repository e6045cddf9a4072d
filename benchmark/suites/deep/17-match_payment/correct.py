def match_payment(invoice_cents: int, paid_cents: int, days: int) -> str:
    """How a payment made `days` after an invoice settles it.

    "exact" or "over" if it is the invoice's amount or more. Otherwise it is "short", except on
    an invoice of 50,000 cents or more: paying it less 3% on days 0 to 10, or less 2% on days
    11 to 20, is "discount". The discount is rounded down, and the payment may be 5 cents out.
    """
    if paid_cents == invoice_cents:
        return "exact"
    if paid_cents > invoice_cents:
        return "over"
    if invoice_cents >= 50_000 and 0 <= days <= 20:
        missing = invoice_cents - paid_cents
        if days <= 10:
            if abs(missing - invoice_cents * 3 // 100) <= 5:
                return "discount"
        elif abs(missing - invoice_cents * 2 // 100) <= 5:
            return "discount"
    return "short"
