def format_cents(cents: int, symbol: str = "$") -> str:
    """Format an amount in cents with thousands separators and two decimals.
    Refunds are negative and get a minus sign in front of the symbol.
    """
    sign = "-" if cents < 0 else ""
    units, fraction = divmod(abs(cents), 100)
    amount = f"{units:,}.{fraction:02d}"
    return sign + symbol + amount
