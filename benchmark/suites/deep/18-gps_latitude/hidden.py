def signed(body):
    total = 0
    for byte in body.encode():
        total ^= byte
    return f"${body}*{total:02X}"


assert gps_latitude("") is None
assert gps_latitude("$GPGLL,4916.45,N,12311.12,W,225444,A*31") == 2956
assert gps_latitude("$GPGLL,4916.45,N,12311.12,W,225444,A*32") is None
assert gps_latitude(signed("GPGLL,,N")) is None
assert gps_latitude(signed("GPGLL,4960,N")) is None
assert gps_latitude(signed("GPGLL,4916,E")) is None
assert gps_latitude(signed("GPGLL,3300,S")) == -1980
assert gps_latitude(signed("GPGLL,3352.10,S")) == -2032
