import gc
import random

import pytest
from hypothesis import strategies as st

from adversarial_validator.engine.arguments.domain import Domain
from adversarial_validator.engine.arguments.shapes import (
    DATE,
    INT,
    NONE,
    STR,
    DictOf,
    Enumerated,
    FixedTuple,
    Many,
    OneOf,
    Structure,
    fits,
)
from adversarial_validator.engine.arguments.validity import Validity, ValidityRater
from adversarial_validator.engine.arguments.vocabulary import Vocabulary
from adversarial_validator.engine.inputs.generating import draw_inputs
from adversarial_validator.engine.inputs.shrinking import shrink
from adversarial_validator.engine.inputs.strategies import examples_of
from adversarial_validator.engine.inputs.variations import Varier
from adversarial_validator.loop.emitted.strategies import draws_of, spanning
from adversarial_validator.project.spec.statement import read_statement
from adversarial_validator.sandbox.values import NamedValue, parse, render
from adversarial_validator.source.outline import Outline
from tests.helpers import outline_of


def domain_of(source):
    outline = outline_of(source)
    return Domain(outline, read_statement(outline))


@pytest.mark.parametrize(
    ("source", "shape"),
    [
        ("def f(x: 'Optional[int]'): ...", OneOf((INT, NONE))),
        ("def f(x: dict[str, list[int]]): ...", DictOf(STR, Many(list, INT))),
        ("def f(x: tuple[int, ...]): ...", Many(tuple, INT)),
        ("Pair = tuple[int, str]\ndef f(x: Pair): ...", FixedTuple((INT, STR))),
        ("def f(x: Literal['a', 2]): ...", Enumerated(("a", 2))),
        ("class L(Enum):\n    ON = 1\ndef f(x: L): ...", Enumerated((NamedValue("L.ON"),))),
        ("@dataclass\nclass B:\n    kg: int\ndef f(x: B): ...", Structure("B", (("kg", INT),))),
        ("def f(x: list):\n    '''f(['a']) == 1'''", Many(list, STR)),
        ("def f(x=' '): ...", STR),
        ("def f(x):\n    return x.strip()", STR),
        ("def f(x):\n    return x.year", DATE),
        ("def f(x):\n    return [w.upper() for w in x]", Many(list, STR)),
        (
            "def f(x):\n    return [o['n'] - 1 for o in x]",
            Many(list, Structure(None, (("n", INT),))),
        ),
        ("def g(s):\n    return s.lower()\ndef f(x):\n    return g(x)", STR),
    ],
)
def test_infers_a_shape(source, shape):
    assert domain_of(source).shapes["x"] == shape


def test_every_kind_of_parameter_binds():
    signature = domain_of("def f(a, /, b=1, *rest, c=2, **options): ...").signature
    for call in ("f(1)", "f(1, 2, 3, 4, c=5)", "f(1, c=5)"):
        assert signature.input_in(call).call == call
    assert signature.input_in("f(1, b=2)").call == "f(1, 2)"
    assert signature.input_in("f()") is None


def test_a_models_call_may_not_run_other_code():
    domain = domain_of("def f(x): ...")
    assert domain.is_well_formed(domain.signature.input_in("f(date(2024, 1, 2))"))
    assert not domain.is_well_formed(domain.signature.input_in("f(os.system('x'))"))


def test_a_models_call_may_not_hide_other_code_inside_a_date():
    domain = domain_of("import numpy as np\ndef f(xs: np.ndarray, day: date): ...")
    read, call = domain.signature.input_in, "f(np.array([1.5]), date(2024, 1, {}))"
    assert domain.is_well_formed(read(call.format("2")))
    assert not domain.is_well_formed(read(call.format("np.load('day.npy')")))


def test_a_method_of_an_abstract_class_is_not_called_on_a_number():
    source = "class A:\n    @abstractmethod\n    def g(self): ...\n    def f(self): return self.g()"
    outline = Outline(source, "A.f")
    [drawn] = draw_inputs(Domain(outline, read_statement(outline)), Vocabulary(), 1, seed=1)
    assert drawn.call == "A().f()"


@pytest.mark.parametrize(
    ("head", "docstring", "call", "validity"),
    [
        ("n: int", "Digits.", "f(5)", Validity.PLAIN),
        ("n: int", "Digits.", "f(-5)", Validity.DOUBTFUL),
        ("n: int", "Negative numbers keep their sign.", "f(-5)", Validity.PLAIN),
        ("n: int", "n >= 0", "f(0)", Validity.STATED),
        ("xs: list[int]", "Mean.", "f([])", Validity.DOUBTFUL),
        ("xs: list[int]", "Search in a sorted list.", "f([2, 1])", Validity.DOUBTFUL),
        ("xs: list[int]", "Return a sorted list.", "f([2, 1])", Validity.PLAIN),
        ("s", "f('1/23') == 1", "f('3/21')", Validity.FAMILIAR),
        ("s", "f('1/23') == 1", "f('x')", Validity.DOUBTFUL),
    ],
)
def test_rates_how_surely_an_input_is_valid(head, docstring, call, validity):
    outline = outline_of(f'def f({head}):\n    """{docstring}"""')
    statement = read_statement(outline)
    domain = Domain(outline, statement)
    scale = ValidityRater(domain, statement, Vocabulary())
    assert scale(domain.signature.input_in(call)) is validity


def test_drawn_and_varied_inputs_fit_their_shapes_and_read_back():
    domain = domain_of(
        "def f(a: dict[str, set[int]], b: list[tuple[date, float]], c: str | None = None): ..."
    )
    inputs = draw_inputs(domain, Vocabulary(), 30, seed=1)
    assert len(inputs) > 20
    assert inputs == draw_inputs(domain, Vocabulary(), 30, seed=1)
    varier = Varier(domain, Vocabulary(), random.Random(1), inputs)
    for candidate in [*inputs, *map(varier.vary, inputs * 10)]:
        assert all(fits(value, domain.shapes[name]) for name, value in candidate.values.items())
        assert domain.signature.input_in(candidate.call) == candidate


def test_other_use_of_random_while_drawing_raises_no_warning(recwarn):
    assert examples_of(st.integers().map(lambda _: random.random()), 5, seed=1)
    assert not recwarn.list


def test_shrinks_inside_the_stated_limits():
    domain = domain_of('def f(xs: list[int], n: int):\n    """n >= 3"""')
    smallest = shrink(
        domain.signature.input_in("f([40, 917, 5], 88)"),
        domain,
        lambda scenario: Validity.PLAIN,
        lambda smaller: (each for each in smaller if 917 in each.values["xs"]),
    )
    assert smallest.call == "f([917], 3)"


def test_variations_relate_one_argument_to_another():
    domain = domain_of("def f(xs: list[int], n: int): ...")
    parent = domain.signature.input_in("f([730, 510], 940)")
    varier = Varier(domain, Vocabulary(), random.Random(1), [parent])
    children = [varier.vary(parent).values for _ in range(300)]
    assert any(each["n"] == 510 for each in children)
    assert any(940 in each["xs"] for each in children)
    assert any(each["xs"] == [510, 730] for each in children)


def test_an_emitted_strategy_is_drawn_from_without_running_code_or_writing_files(
    tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    strategies = {"box": spanning([parse("Box(kg=3)")]), "text": spanning(["a b"])}
    assert strategies["box"].text == "st.builds(Box, kg=st.integers(1, 10))"
    rows = draws_of(strategies, 100)
    assert {render(row["box"]) for row in rows} == {f"Box(kg={kg})" for kg in range(1, 11)}
    assert set("".join(row["text"] for row in rows)) == set("a b")
    assert not list(tmp_path.iterdir())


def test_a_value_under_a_key_that_is_unequal_to_itself_can_be_varied():
    domain = domain_of("def f(x: dict[float, list[int]]): ...")
    parent = domain.signature.input_in("f({float('nan'): [1, 2]})")
    varier = Varier(domain, Vocabulary(), random.Random(1), [parent])
    assert "f({float('nan'): [1, 3]})" in {varier.vary(parent).call for _ in range(500)}


def test_another_versions_call_in_a_paused_test_does_not_fit_where_no_test_is_paused():
    domain = domain_of("def f(n: int): ...")
    paused = domain.signature.input_in("(live := paused_in('t.py::test_a', 1), live.f(2))[-1]")
    assert domain.fits(domain.signature.input_in("f(2)"))
    assert not domain.fits(paused)


def test_drawing_values_leaves_nothing_behind():
    def leftovers():
        gc.collect()
        return sum(type(each) is random.Random for each in gc.get_objects())

    examples_of(st.integers(), 20, 0)
    before = leftovers()
    for seed in range(10):
        examples_of(st.randoms().map(lambda rng: rng.randint(1, 100)), 20, seed)
    assert leftovers() - before < 5
