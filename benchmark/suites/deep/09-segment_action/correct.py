def segment_action(seq: int, length: int, expected: int, window: int) -> str:
    """What a TCP receiver does with `length` bytes numbered from `seq`. Numbers wrap at 2**32.

    "drop" unless length is 1 to 1460 and window is 1 to 65535. A segment that starts at
    `expected` is "deliver", and one that starts later but within the window is "queue".
    One that starts earlier is "trim" if it holds the expected byte, "ack" if it ends
    just before that byte, and otherwise, like all the rest, "drop".
    """
    if not (1 <= length <= 1460 and 1 <= window <= 65535):
        return "drop"
    ahead = (seq - expected) % 2**32
    if ahead == 0:
        return "deliver"
    if ahead < window:
        return "queue"
    behind = 2**32 - ahead
    if behind < length:
        return "trim"
    if (seq + length - expected) % 2**32 == 0:
        return "ack"
    return "drop"
