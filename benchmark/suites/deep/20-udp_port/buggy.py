def udp_port(frame: bytes) -> int | None:
    """The destination port of the UDP datagram in an Ethernet frame, or None if there is none.

    Numbers are big-endian. The type at offset 12 must be 0x0800, and the IPv4 header follows it.
    That header's first byte holds the version, 4, and its length in 4-byte words, at least 5;
    its byte 9 is the protocol, 17 for UDP. All 8 bytes of the UDP header must come after it,
    and their third and fourth are the port.
    """
    if len(frame) < 42 or frame[12:14] != b"\x08\x00":
        return None
    packet = frame[14:]
    version, words = packet[0] >> 4, packet[0] & 0x0F
    if version != 4 or words < 5 or packet[9] != 17:
        return None
    start = words * 4
    if len(packet) < start + 8:
        return None
    return int.from_bytes(packet[22:24], "big")
