def isbn_language(isbn: str) -> str | None:
    """For a valid ISBN-13 of bare digits: "en" for 978-0 and 978-1, "fr" for 978-2 and 979-10, else "other"."""
    if len(isbn) != 13 or not (isbn.isascii() and isbn.isdigit()):
        return None
    if sum(int(d) * (3 if i % 2 else 1) for i, d in enumerate(isbn)) % 10:
        return None
    prefix = int(isbn[:3])
    if prefix == 978:
        if int(isbn[3]) < 2:
            return "en"
        return "fr" if int(isbn[3]) == 2 else "other"
    if prefix == 979:
        if int(isbn[3:5]) == 10:
            return "fr"
        return "other"
    return None
