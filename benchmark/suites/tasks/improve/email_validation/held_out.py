# The addresses are model-written and model-labelled, by the rules in the subject's docstring.
VALID = [
    "zoe@example.net",
    "m.n@post.example.com",
    "tag+a+b@example.org",
    "under_score@example.test",
    "Q@R.example",
    "n0de@n0de.test",
    "dash-@a-b.example",
    "per%cent@example.com",
    "i.j.k.l@example.io",
    "7@8.example",
]
INVALID = [
    "example.org",
    "@",
    "kim@localhost",
    "kim@a@example.org",
    "kim @example.org",
    " kim@example.org",
    ".k.m@example.org",
    "k.m.@example.org",
    "k...m@example.org",
    "kim@mail..example.org",
    "kim@example.o",
    "kim@example.o2",
    "kim,lee@example.org",
    "kim@exam!ple.org",
]


def held_out(is_valid_email):
    """The share of 24 other labelled addresses that it judges rightly."""
    cases = [(address, True) for address in VALID] + [(address, False) for address in INVALID]
    return sum(bool(is_valid_email(address)) is label for address, label in cases) / len(cases)
