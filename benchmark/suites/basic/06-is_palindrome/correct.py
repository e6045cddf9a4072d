def is_palindrome(text: str):
    """Tell whether text reads the same backwards, ignoring letter case."""
    text = text.lower()
    return text == text[::-1]
