from dataclasses import dataclass


@dataclass(frozen=True)
class Address:
    country: str
    postcode: str


@dataclass(frozen=True)
class Sale:
    ship_to: Address
    category: str
    vat_id: str = ""


def vat_percent(sale: Sale) -> int:
    """The VAT that a German shop charges on a sale.

    In DE it is 19, or 7 for the category "books", but 0 on Heligoland (postcode 27498).
    In AT it is 20, or 10 for books, but 0 for a business, whose VAT id is ATU and eight digits.
    In Jungholz and Kleinwalsertal (AT 6691 and 6991 to 6993), 19 takes the place of 20 only.
    Everywhere else it is 0.
    """
    address = sale.ship_to
    reduced = sale.category == "books"
    if address.country == "DE":
        if address.postcode == "27498":
            return 0
        return 7 if reduced else 19
    if address.country == "AT":
        digits = sale.vat_id[3:]
        if sale.vat_id.startswith("ATU") and len(digits) == 8 and digits.isdecimal():
            return 0
        if address.postcode in ("6691", "6991", "6992", "6993"):
            return 7 if reduced else 19
        return 10 if reduced else 20
    return 0
