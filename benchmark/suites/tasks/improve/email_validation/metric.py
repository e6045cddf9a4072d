# The addresses are model-written and model-labelled, by the rules in the subject's docstring.
VALID = [
    "ann@example.com",
    "bob.smith@example.org",
    "c_d@mail.example.net",
    "eve+news@example.com",
    "x@y.example",
    "user123@host42.test",
    "first-last@my-site.example",
    "A.B@Example.COM",
    "50%off@shop.test",
    "a.b.c@d.e.example",
    "_admin@example.org",
    "99@example.net",
    "jo@example.co",
    "long.name-here@dept.unit.example",
]
INVALID = [
    "plain",
    "@example.com",
    "ann@",
    "ann@example",
    "ann@@example.com",
    "a@b@example.com",
    "ann smith@example.com",
    "ann@exa mple.com",
    ".ann@example.com",
    "ann.@example.com",
    "ann..lee@example.com",
    "ann@example..com",
    "ann@example.c",
    "ann@example.123",
    "ann#1@example.com",
    "ann@exam_ple.com",
    "ann@example.com.",
    "",
]


def score(is_valid_email):
    """The share of 32 labelled addresses that it judges rightly."""
    cases = [(address, True) for address in VALID] + [(address, False) for address in INVALID]
    return sum(bool(is_valid_email(address)) is label for address, label in cases) / len(cases)
