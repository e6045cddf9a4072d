assert has_all_required_scopes({'read'}, ['read']) is True
assert has_all_required_scopes({'read'}, ['write']) is False
assert has_all_required_scopes({'read'}, ['read', 'write']) is False
assert has_all_required_scopes({'read'}, ['write', 'read']) is False
assert has_all_required_scopes({'a', 'b'}, ['a', 'b', 'c']) is False
assert has_all_required_scopes({'a', 'c'}, ['a', 'b', 'c']) is False
assert has_all_required_scopes({'a', 'b', 'c'}, ['c', 'a']) is True
assert has_all_required_scopes(set(), []) is True
assert has_all_required_scopes(set(), ['a']) is False
assert has_all_required_scopes({'a'}, ['a', 'a']) is True
