def frame(first, protocol, options=b""):
    header = bytes([first]) + bytes(8) + bytes([protocol]) + bytes(10) + options
    return bytes(12) + b"\x08\x00" + header + b"\xc0\x00\x00\x35\x00\x08\x00\x00"


assert udp_port(b"") is None
assert udp_port(frame(0x45, 17)) == 53
assert udp_port(frame(0x45, 6)) is None
assert udp_port(frame(0x65, 17)) is None
assert udp_port(frame(0x46, 17)) is None
assert udp_port(frame(0x46, 17, b"\x94\x04\x00\x00")) == 53
