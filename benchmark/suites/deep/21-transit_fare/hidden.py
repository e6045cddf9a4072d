assert transit_fare([]) == 0
assert transit_fare([(480, 101), (470, 102)]) is None
assert transit_fare([(480, 101), (490, 101)]) == 500
assert transit_fare([(480, 101), (540, 102)]) == 250
assert transit_fare([(480, 101), (541, 102)]) == 500
assert transit_fare([(480, 101), (490, 102), (500, 103), (510, 104)]) == 300
assert transit_fare([(480, 101), (490, 102), (500, 103), (1020, 103), (1030, 102)]) == 500
