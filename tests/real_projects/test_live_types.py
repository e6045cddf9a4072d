"""What only the loaded module can say of a type or a function."""

import pytest

from tests.helpers import bugs, check
from tests.real_projects.projects import Project, calls_of


@pytest.mark.parametrize(
    "columns",
    [
        "id: Mapped[int] = mapped_column(primary_key=True)\n            price: Mapped[int]",
        "id = Column(INT, primary_key=True)\n            price = Column(INT, nullable=False)",
    ],
)
def test_a_mapped_class_is_built_from_its_columns(columns):
    result = check(f"""
        from sqlalchemy import INT, Column
        from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column
        class Base(DeclarativeBase):
            pass
        class Item(Base):
            __tablename__ = "item"
            {columns}
        def dear(item: Item) -> bool:
            return item.price > 100
    """)
    assert result.findings == ()
    assert {each.expected for each in result.suite.checks} == {"True", "False"}


@pytest.mark.parametrize(
    "start",
    [
        'start: int = Field(alias="from")',
        "start: int\n            model_config = {'alias_generator': lambda name: f'x-{name}'}",
    ],
)
def test_an_alias_may_be_any_text(start):
    result = check(f"""
        from pydantic import BaseModel, Field
        class Leg(BaseModel):
            {start}
            end_km: int
        def length(leg: Leg) -> int:
            if leg.end_km < leg.start:
                return nothing
            return leg.end_km - leg.start
    """)
    assert "**{" in bugs(result)[0].call


@pytest.mark.parametrize("name", ["name", "nme"])
def test_the_body_of_a_command_is_called(name):
    result = check(f"""
        import click
        @click.command()
        @click.option("--count", default=1)
        @click.argument("name")
        def greet(count: int, name: str) -> None:
            for _ in range(min(count, 3)):
                click.echo(f"Hi {{{name}}}")
    """)
    assert [f.call.partition("(")[0] for f in result.findings] == ["greet.callback"] * (
        name == "nme"
    )


TANK = """
    class Tank:
        def __init__(self) -> None:
            self._l = 0
        @property
        def level(self) -> int:
            return self._l
        @level.setter
        def level(self, v: int) -> None:
            self._l = min(v, 100)
"""


def test_a_setter_is_a_target_and_a_step(tmp_path):
    project = Project(tmp_path, {"tank.py": TANK})
    project.commit()
    project.edit("tank.py", "100", "10")
    verdicts = {r["target"]: r["verdict"] for r in project.results("--against", "HEAD")}
    assert verdicts["tank.py::Tank.level[setter]"] == "bug"
    project.edit("tank.py", "10", "top")
    assert "__setattr__('level'" in calls_of(project.check("--changed"))[0]


def test_a_series_from_a_test_gains_rows_and_loses_values(tmp_path):
    source = """
        def describe(prices):
            if prices.isna().any():
                return "gaps"
            if len(prices) > 3:
                return "long"
            return "short"
    """
    test = """
        import pandas as pd
        from prices import describe
        def test_it():
            assert describe(pd.Series([1.5, 2.5], index=["a", "b"])) == "short"
    """
    result = Project(tmp_path, {"prices.py": source, "test_it.py": test}).check("prices.py")
    assert result["branch_coverage"] == 100
