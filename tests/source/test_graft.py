from adversarial_validator.agents.proposals import graft_from
from adversarial_validator.records import Reply
from adversarial_validator.source.excerpt import excerpt_of
from adversarial_validator.source.graft import graft
from tests.helpers import outline_of

TABBED = (
    '@cache\ndef f(x):\n\t"""Doc."""\n\t# why\n\tif x>0:  # sign\n\t\treturn "a"\n\n\treturn x+1\n'
)


def test_keeps_decorator_docstring_comments_tabs_and_equal_lines():
    proposal = "@cache\ndef f(x):\n    if x >= 0:\n        return 'a'\n    return x + 1\n"
    assert graft(outline_of(TABBED), proposal).source == TABBED.replace("x>0", "x >= 0")


def test_brings_the_imports_that_the_new_body_needs():
    reply = Reply("def f(x):\n    return math.floor(x)\n", tokens=1, seconds=0)
    grafted = graft_from(reply, outline_of("def f(x): return x\n"))
    assert grafted.source == "def f(x):\n    import math\n    return math.floor(x)\n"


def test_refuses_other_parameters():
    assert graft(outline_of(TABBED), "def f(y):\n    return y\n") is None


def test_the_head_of_an_excerpt_has_helpers_and_spec_but_nothing_of_the_body():
    source = (
        "RATE = 3\nOTHER = 4\nMORE = OTHER + MORE\ndef f(x):\n    # secret\n    return x * RATE\n"
    )
    head = excerpt_of(outline_of(source), spec="Triples x.").head
    assert head == 'RATE = 3\n\ndef f(x):\n    """Triples x.\n    """'


def test_a_constant_that_nothing_reads_is_shown_as_the_body_may_have_forgotten_it():
    assert excerpt_of(outline_of("CAP = 4\ndef f(x):\n    return x\n")).head.startswith("CAP = 4")


def test_a_long_table_is_left_out_on_purpose():
    source = f"TABLE = {list(range(20_000))}\ndef f(i):\n    return TABLE[i]\n"
    excerpt = excerpt_of(outline_of(source))
    assert excerpt.head == 'TABLE = ...  # long value left out\n\ndef f(i):\n    """F."""'
    assert excerpt.body == "\n    return TABLE[i]"
