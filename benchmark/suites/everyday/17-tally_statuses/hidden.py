assert tally_statuses([]) == {}
assert tally_statuses([{'status': 'paid'}, {'status': 'new'}, {'status': 'paid'}]) == {'paid': 2, 'new': 1}
assert tally_statuses([{'status': 'paid'}]) == {'paid': 1}
assert tally_statuses([{'status': 'void', 'id': 7}]) == {'void': 1}
assert tally_statuses([]) == {}
earlier = {'paid': 3}
assert tally_statuses([{'status': 'paid'}, {'status': 'new'}], earlier) == {'paid': 4, 'new': 1}
assert earlier == {'paid': 4, 'new': 1}
empty = {}
assert tally_statuses([{'status': 'new'}], empty) == {'new': 1}
assert empty == {'new': 1}
