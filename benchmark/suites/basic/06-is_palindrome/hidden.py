assert is_palindrome('') == True
assert is_palindrome('Aba') == True
assert is_palindrome('ab') == False
assert is_palindrome(' a') == False
