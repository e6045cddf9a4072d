assert is_anagram("listen", "silent") is True
assert is_anagram("The Eyes", "they see") is True
assert is_anagram("abc", "abcd") is False
assert is_anagram("aabb", "ab") is False
assert is_anagram("", "") is True
assert is_anagram("a b", "BA") is True
assert is_anagram("cat", "cot") is False
assert is_anagram("xxy", "xyy") is False
