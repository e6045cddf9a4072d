def gps_latitude(sentence: str) -> int | None:
    """The latitude in an NMEA sentence, in whole minutes north (south is negative), or None.

    A sentence is $BODY*HH, where HH is the XOR of the body's bytes in capital hex. The body's
    fields are split by commas: GPGLL, the latitude as DDMM with anything after a point ignored,
    and N or S; more may follow. Minutes are under 60, and the latitude is at most 90 degrees.
    """
    body, _, check = sentence[1:].partition("*")
    fields = body.split(",")
    if not sentence.startswith("$") or len(fields) < 3 or fields[0] != "GPGLL":
        return None
    total = 0
    for byte in body.encode(errors="replace"):
        total ^= byte
    if check != f"{total:02X}":
        return None
    whole = fields[1].partition(".")[0]
    if len(whole) != 4 or not (whole.isascii() and whole.isdigit()):
        return None
    degrees, minutes = int(whole[:2]), int(whole[2:])
    if minutes >= 60 or degrees * 60 + minutes > 5400:
        return None
    if fields[2] == "S":
        return -degrees * 60 + minutes
    return degrees * 60 + minutes if fields[2] == "N" else None
