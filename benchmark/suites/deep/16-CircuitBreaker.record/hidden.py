breaker = CircuitBreaker()
assert breaker.record(False, 0) == "closed"
assert breaker.record(True, 1) == "closed"
assert [breaker.record(False, now) for now in (2, 3, 4)] == ["closed", "closed", "open"]
assert breaker.record(True, 33) == "open"
assert breaker.record(True, 34) == "half_open"
assert breaker.record(False, 35) == "open"
assert breaker.record(True, 65) == "half_open"
assert breaker.record(True, 66) == "closed"
assert breaker.record(False, 67) == "closed"
