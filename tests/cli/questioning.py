"""Functions on which a scripted model raises a question that comes with a repair."""

from textwrap import indent
from typing import NamedTuple

from adversarial_validator.agents.generator import FIRST_TEMPERATURE


class Case(NamedTuple):
    source: str
    wrong: str
    right: str
    reference: str
    tests: str

    @property
    def repaired(self):
        return self.source.replace(self.wrong, self.right)

    def play(self, ollama):
        """The first reference is right, and the model has no other that could back it."""
        margin = " " * (8 if self.source.startswith("class") else 4)

        def respond(request):
            messages = [message["content"] for message in request["messages"]]
            if len(messages) == 2 and request["options"]["temperature"] == FIRST_TEMPERATURE:
                return indent(f"\n{self.reference}\n", margin) + "```"
            is_for_tests = any("pytest tests" in message for message in messages)
            return f"```python\n{self.tests}\n```" if is_for_tests else "I cannot help with that."

        ollama.respond = respond


LEAP_YEAR = Case(
    '''def is_leap_year(year: int) -> bool:
    """Whether the year has a 29th of February."""
    return year % 4 == 0 and year % 100 != 0
''',
    "year % 4 == 0 and year % 100 != 0",
    "year % 4 == 0 and year % 100 != 0 or year % 400 == 0",
    "return year % 4 == 0 and year % 100 != 0 or year % 400 == 0",
    "def test_years():\n    is_leap_year(2024)\n    is_leap_year(2000)\n    is_leap_year(1900)",
)
CART = Case(
    '''class Cart:
    def __init__(self):
        self.prices = []
        self.coupons = {}

    def total(self) -> int:
        """What the cart costs. Each coupon is worth 1."""
        return sum(self.prices) + len(self.coupons)
''',
    "+ len(",
    "- len(",
    "return sum(self.prices) - len(self.coupons)",
    """def test_total():
    cart = Cart()
    cart.prices = [30, 12]
    cart.coupons['tea'] = 1
    cart.total()""",
)
GREETING = Case(
    '''def greet(name: str) -> None:
    """Print a greeting with the name in capitals."""
    print("Hi", name.lower())
''',
    "lower",
    "upper",
    'print("Hi", name.upper())',
    "def test_greet():\n    greet('Ann')",
)
