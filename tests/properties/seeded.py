"""The same examples in every run. PROPERTY_EXAMPLES asks for more of them."""

import os

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

seeded = settings(
    max_examples=int(os.environ.get("PROPERTY_EXAMPLES", "40")),
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)

awkward_text = st.lists(
    st.sampled_from([*"a 1,.#()[]'\"\\`\t\n", "\u201c", "\u00a0", "é", ">>> ", "```", "assert "]),
    max_size=5,
).map("".join)
plain_data = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | awkward_text,
    lambda parts: (
        st.lists(parts, max_size=3)
        | st.lists(parts, max_size=2).map(tuple)
        | st.dictionaries(st.integers(0, 3), parts, max_size=2)
    ),
    max_leaves=4,
)

_BODY_PARTS = [
    "x = 1  # it's (not closed",
    "if n:\n    n -= 1\nelse:\n    n += 1",
    "xs = [\n    1,\n\n    2,\n]",
    "n = n + \\\n    1",
    "def inner():\n    return 1",
    "assert n is not None",
    "try:\n    n += 1\nexcept TypeError:\n    pass",
    'text = """\n\tcolumn\n"""',
]
_DOCSTRINGS = [
    "",
    '"""Half of n.\n\n>>> f(4)\n2\n>>> for n in [2]:\n...     f(n)\n1\n"""',
    '"""Use it so:\n\n```python\nf(4)\n```\n"""',
    '"""As if it were:\n\n~~~\ndef f(n): return n\n~~~\n"""',
]


@st.composite
def functions(draw):
    """The source of a function `f`, full of what could be taken for the text around it."""
    head = draw(st.sampled_from(["def f(n):", "async def f(\n    n,\n):", "@cache\ndef f(n):"]))
    parts = [
        draw(st.sampled_from(_DOCSTRINGS)),
        *draw(st.lists(st.sampled_from(_BODY_PARTS), max_size=3)),
        f"return {draw(plain_data)!r}",
    ]
    lines = "\n".join(filter(None, parts)).split("\n")
    return "\n".join([head, *(line and f"    {line}" for line in lines)]) + "\n"
