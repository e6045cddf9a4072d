def bitmap_size(data: bytes) -> tuple[int, int] | None:
    """The width and height of a BMP file, or None if its header is not understood.

    The file has 26 bytes or more and starts with "BM". Numbers are little-endian. The four bytes
    at offset 14 give the header's size. Width and height follow: as unsigned 16-bit numbers if
    that size is 12, and as signed 32-bit numbers if it is 40, 108 or 124. The width must be
    positive and the height not zero. A negative height means top-down rows, and loses its sign.
    """
    if len(data) < 26 or data[:2] != b"BM":
        return None
    header = int.from_bytes(data[14:18], "little")
    if header == 12:
        width = int.from_bytes(data[18:20], "little")
        height = int.from_bytes(data[20:22], "little")
    elif header in (40, 108, 124):
        width = int.from_bytes(data[18:22], "little", signed=True)
        height = int.from_bytes(data[22:26], "little", signed=True)
    else:
        return None
    if width <= 0 or height == 0:
        return None
    return width, abs(height)
