assert merge_settings({}, {}) == {}
assert merge_settings({'a': 1}, {'a': None}) == {'a': None}
assert merge_settings({'a': {'x': 1}}, {'a': 5}) == {'a': 5}
assert merge_settings({'a': 5}, {'a': {'x': 1}}) == {'a': {'x': 1}}
flat = {'a': 1, 'b': 2}
assert merge_settings(flat, {'b': 3, 'c': 4}) == {'a': 1, 'b': 3, 'c': 4}
assert flat == {'a': 1, 'b': 2}
base = {'db': {'port': 1, 'pool': {'min': 1, 'max': 5}}}
extra = {'db': {'pool': {'max': 9}}, 'debug': True}
assert merge_settings(base, extra) == {'db': {'port': 1, 'pool': {'min': 1, 'max': 9}}, 'debug': True}
assert base == {'db': {'port': 1, 'pool': {'min': 1, 'max': 5}}}
assert extra == {'db': {'pool': {'max': 9}}, 'debug': True}
assert merge_settings(base, {}) == {'db': {'port': 1, 'pool': {'min': 1, 'max': 5}}}
