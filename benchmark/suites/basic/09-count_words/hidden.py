assert count_words('') == 0
assert count_words('a  b') == 2
assert count_words('a b c') == 3
