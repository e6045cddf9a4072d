"""Keep a measuring model's replies, so that a measurement need not wait for them again.

    python benchmark/replies.py load benchmark/granite3.3-8b-replies.jsonl
    python benchmark/replies.py save benchmark/granite3.3-8b-replies.jsonl

`save` adds all of the reply cache, so measure with an ADVVAL_CACHE_DIR that holds no private code.
"""

import json
from pathlib import Path

import click

from adversarial_validator.models.locations import replies_folder


def stored_in(file: Path) -> dict[str, dict]:
    lines = file.read_text(encoding="utf-8").splitlines() if file.exists() else []
    return dict(map(json.loads, lines))


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def load(file: Path) -> None:
    """Put the file's replies into the cache."""
    for key, reply in stored_in(file).items():
        entry = replies_folder() / key[:2] / f"{key[2:]}.json"
        entry.parent.mkdir(parents=True, exist_ok=True)
        entry.write_text(json.dumps(reply), encoding="utf-8")


@main.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
def save(file: Path) -> None:
    """Add the cache's replies to the file."""
    entries = replies_folder().glob("*/*.json")
    cached = {entry.parent.name + entry.stem: json.loads(entry.read_bytes()) for entry in entries}
    rows = sorted((stored_in(file) | cached).items())
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text("".join(f"{json.dumps(row)}\n" for row in rows), encoding="utf-8")


if __name__ == "__main__":
    main()
