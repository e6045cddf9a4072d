assert parse_semver("0.0.0") == (0, 0, 0, None)
assert parse_semver("10.200.3000") == (10, 200, 3000, None)
assert parse_semver("1.0.0-alpha") == (1, 0, 0, "alpha")
assert parse_semver("3.1.4-beta.2") == (3, 1, 4, "beta.2")
for _text in ["1", "1.2.3.4", "a.b.c", "", "1.2.x-rc"]:
    try:
        parse_semver(_text)
    except ValueError:
        continue
    raise AssertionError(_text)
