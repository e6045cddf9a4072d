def caesar_shift(text: str, shift: int) -> str:
    def moved(c: str) -> str:
        base = ord("A" if c.isupper() else "a")
        return chr(base + (ord(c) - base + shift) % 26) if c.isascii() and c.isalpha() else c

    return "".join(map(moved, text))
