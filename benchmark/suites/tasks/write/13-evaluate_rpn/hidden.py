assert evaluate_rpn("42") == 42
assert evaluate_rpn("-7") == -7
assert evaluate_rpn("10 3 -") == 7
assert evaluate_rpn("2 3 4 * +") == 14
assert evaluate_rpn("5 1 2 + 4 * + 3 -") == 14
assert evaluate_rpn("-3 -4 *") == 12
assert evaluate_rpn("1 2 3 - -") == 2
