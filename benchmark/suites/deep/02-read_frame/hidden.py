assert read_frame(*(b'\xa5\x07\xff\x00\xab',)) == -256
assert read_frame(*(b'\xa5\x01\x00\t\xaf',)) == 9
assert read_frame(*(b'',)) == None
