import re


def make_slug(title: str, max_length: int = 40) -> str:
    """URL slug for an ASCII title: its runs of letters and digits, lowercased and joined by single hyphens,
    cut to max_length (>= 0) characters. A slug never starts or ends with a hyphen.

    >>> make_slug("  Spring Sale: 20% off!")
    'spring-sale-20-off'
    """
    words = re.findall(r"[a-z0-9]+", title.lower())
    slug = "-".join(words)
    if len(slug) > max_length:
        slug = slug[:max_length].rstrip("-")
    return slug
