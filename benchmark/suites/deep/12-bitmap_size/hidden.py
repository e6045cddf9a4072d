import struct

start = b"BM" + bytes(12)
assert bitmap_size(b"BM") is None
assert bitmap_size(start + struct.pack("<IHHHH", 12, 40000, 20, 1, 24)) == (40000, 20)
assert bitmap_size(start + struct.pack("<Iii", 40, 640, 480)) == (640, 480)
assert bitmap_size(start + struct.pack("<Iii", 41, 640, 480)) is None
assert bitmap_size(start + struct.pack("<Iii", 108, -640, 480)) is None
assert bitmap_size(start + struct.pack("<Iii", 124, 640, -480)) == (640, 480)
