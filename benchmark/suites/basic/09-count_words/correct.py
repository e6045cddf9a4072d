def count_words(text: str):
    """Count the words in text, which are separated by whitespace."""
    return len(text.split())
