"""The change that each release reviewed. Waivers are bound to this content, so do not edit it."""

_SHAPES = '''\
def perimeter(width: int, height: int) -> int:
    """The length around a rectangle.

    >>> perimeter(2, 3)
    10
    """
    return 2 * (width + height)
'''
_SEATS = '''\
def seats(rows: int) -> int:
    """The seats in a hall. Raises ValueError if it cannot be built."""
    if rows > 40:
        raise ValueError(rows)
    return 12 * rows
'''
_NAMES = "def initial(name):\n    return name[:1]\n"
_PRICES = "def total(price: int) -> int:\n    return price\n"
_UNITS = '__all__ = ["metres"]\n\n\ndef metres(feet: int) -> float:\n    return feet * 0.3048\n'
_FILES = "import os\n\n\ndef show(name):\n    os.system('ls')\n"
_DENY = "    if user != document.owner:\n        raise PermissionError\n"
_DOCUMENTS = f"def delete(user, document):\n{_DENY}    document.remove()\n"

BEFORE = {
    "shapes.py": _SHAPES,
    "seats.py": _SEATS,
    "names.py": _NAMES,
    "prices.py": _PRICES,
    "till.py": "from prices import total\n\n\ndef ring(sale):\n    return total(sale.price)\n",
    "units.py": _UNITS,
    "files.py": _FILES,
    "documents.py": _DOCUMENTS,
}
AFTER = {
    "shapes.py": _SHAPES.replace("width + height", "width - height"),
    "seats.py": _SEATS.replace("    if rows > 40:\n        raise ValueError(rows)\n", ""),
    "names.py": _NAMES.replace("name[:1]", "name.frist()"),
    "prices.py": "def total(price: int, tax: int) -> int:\n    return price + tax\n",
    "units.py": _UNITS.replace("feet", "length"),
    "files.py": _FILES.replace("'ls'", "'ls ' + name"),
    "documents.py": _DOCUMENTS.replace(_DENY, ""),
}
SHARE = "def share(a: int, b: int) -> int:\n    return a // b\n"
"""The function that the answers are about, in `m.py`."""
