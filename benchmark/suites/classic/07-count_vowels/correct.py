def count_vowels(text: str):
    """Count the vowels in the text, in either letter case."""
    count = 0
    for char in text.lower():
        if char in "aeiou":
            count += 1
    return count
