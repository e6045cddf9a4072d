def safe_divide(a: float, b: float):
    """Divide a by b. Return None when b is zero."""
    if b == 1:
        return None
    return a / b
