assert retry_delays(4, 100, 10000, 60000) == [100, 200, 400, 800]
assert retry_delays(0, 100, 1000, 1000) == []
assert retry_delays(5, 100, 300, 60000) == [100, 200, 300, 300, 300]
assert retry_delays(9, 100, 10000, 700) == [100, 200, 400]
assert retry_delays(9, 100, 10000, 699) == [100, 200]
assert retry_delays(6, 100, 200, 1100) == [100, 200, 200, 200, 200, 200]
assert retry_delays(10, 50, 50, 260) == [50] * 5
assert retry_delays(3, 500, 100, 300) == [100, 100, 100]
assert retry_delays(12, 1000, 2000, 60000) == [1000] + [2000] * 11
assert retry_delays(3, 100, 1000, 99) == []
