assert isbn_language(*('9791090636071',)) == 'fr'
assert isbn_language(*('9780306406157',)) == 'en'
assert isbn_language(*('1',)) == None
