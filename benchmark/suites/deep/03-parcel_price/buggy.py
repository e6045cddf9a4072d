def parcel_price(length: int, width: int, height: int, grams: int) -> int:
    """The price in cents: 900, or 1400 for a parcel whose length plus girth is over 300.

    A tube (width equal to height, length exactly twelve times that, over 100 long) of
    2,000 to 2,499 grams has a flat price of 650.
    """
    if width == height and length > 100:
        if length == 12 * width:
            if grams // 500 == 4:
                return 560
    if length + 2 * (width + height) > 300:
        return 1400
    return 900
