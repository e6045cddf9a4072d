assert brackets_balanced("") is True
assert brackets_balanced("no brackets") is True
assert brackets_balanced("{[()]}") is True
assert brackets_balanced("()[]{}") is True
assert brackets_balanced(")(") is False
assert brackets_balanced("(]") is False
assert brackets_balanced("{a}}") is False
assert brackets_balanced("[x") is False
assert brackets_balanced("]") is False
