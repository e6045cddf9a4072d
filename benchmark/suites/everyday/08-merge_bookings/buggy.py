def merge_bookings(bookings: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """Combine (start, end) bookings, each with start < end, into sorted blocks of unbroken busy time.
    Overlapping and back-to-back bookings belong to the same block.
    """
    blocks = []
    for start, end in sorted(bookings):
        if blocks and start < blocks[-1][1]:
            block_start, block_end = blocks.pop()
            blocks.append((block_start, max(block_end, end)))
        else:
            blocks.append((start, end))
    return blocks
