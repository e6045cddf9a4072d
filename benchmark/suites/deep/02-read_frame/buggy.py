def read_frame(frame: bytes) -> int | None:
    """The reading in a sensor frame, or None if it is damaged.

    A frame is 0xA5, a kind, two big-endian bytes, and the sum of those four modulo 256.
    Kind 7 is a signed reading; other kinds are unsigned.
    """
    if len(frame) != 5 or frame[0] != 0xA5:
        return None
    if sum(frame[:4]) % 256 != frame[4]:
        return None
    value = frame[2] * 256 + frame[3]
    if frame[1] == 7:
        if value >= 32768:
            return value - 65535
    return value
