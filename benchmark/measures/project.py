import json
import tempfile
from pathlib import Path

import click

from measures.processes import ADVVAL, Measured, measure

FUNCTIONS_A_FILE = 10
FILES_A_BUG = 5
_FUNCTION = '''

def fee_{number}(amount: int) -> int:
    """What is charged on top of an amount.

    >>> fee_{number}(-1)
    0
    >>> fee_{number}(0)
    1
    >>> fee_{number}(3)
    {three}
    >>> fee_{number}(5)
    {five}
    """
    if amount < FLOOR:
        return 0
    return amount * {rate} {sign} 1
'''


@click.command()
@click.option("--functions", default=100, help="In the small project. The large has ten times.")
def project(functions: int) -> None:
    """`check --no-model` on two generated projects: afresh, unchanged, and after one edit."""
    small, large = (_first_run(count) for count in (functions, 10 * functions))
    click.echo(
        f"Ten times the functions: {large.seconds / small.seconds:.1f} times the time (at most 12),"
        f" {large.megabytes / small.megabytes:.2f} times the memory (at most 2)"
    )


def _first_run(functions: int) -> Measured:
    """Also prints how the later runs compare with it."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name, "project")
        edited = _generate(folder, functions)

        def check() -> tuple[Measured, int]:
            command = [*ADVVAL, "check", "shop", "--no-model", "--json"]
            run = measure(command, folder, ADVVAL_CACHE_DIR=str(Path(name, "cache")))
            results = json.loads(run.output)["results"]
            if sum(result["verdict"] in ("passed", "fixed") for result in results) != functions:
                raise click.ClickException("Not every function was passed or fixed.")
            return run, sum(not result["reused"] for result in results)

        (first, _), (second, unchanged) = check(), check()
        edited.write_text(edited.read_text().replace("return 0", "return 0  # Free.", 1))
        third, rechecked = check()
    click.echo(
        f"{functions:,} functions: {first.seconds:.1f} s, {first.megabytes:.0f} MB, "
        f"{len(first.output) / 1e6:.1f} MB of JSON\n"
        f"  unchanged: {second.seconds:.2f} s, {second.seconds / first.seconds:.1%} of the first "
        f"(under 10%), {unchanged} checked\n"
        f"  one edited: {third.seconds:.2f} s, {rechecked} checked"
    )
    return first


def _generate(folder: Path, functions: int) -> Path:
    """A package with a few bugs in it. Returns its first file of functions."""
    package = folder / "shop"
    package.mkdir(parents=True)
    (folder / "pyproject.toml").touch()
    (package / "__init__.py").touch()
    (package / "limits.py").write_text("FLOOR = 0\n")
    for start in range(0, functions, FUNCTIONS_A_FILE):
        text = "from .limits import FLOOR\n"
        for number in range(start, min(start + FUNCTIONS_A_FILE, functions)):
            rate = 2 + number % 50
            sign = "+" if number % (FUNCTIONS_A_FILE * FILES_A_BUG) else "-"
            text += _FUNCTION.format(
                number=number, rate=rate, sign=sign, three=3 * rate + 1, five=5 * rate + 1
            )
        (package / f"fees_{start}.py").write_text(text)
    return package / "fees_0.py"
