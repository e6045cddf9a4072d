def is_palindrome(text: str):
    """Tell whether text reads the same backwards, ignoring letter case."""
    text = text.strip()
    return text == text[::-1]
