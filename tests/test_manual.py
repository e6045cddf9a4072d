"""The manual against the program: its flags, its command lines, its links and its tutorial."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import click
import pytest

from adversarial_validator.agents import adversary
from adversarial_validator.cli.entry import advval
from tests.helpers import check, function_of

ROOT = Path(__file__).parents[1]
PAGES = {
    path.relative_to(ROOT).as_posix(): path.read_text(encoding="utf-8")
    for path in (ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")))
}
# Where each command's flags are explained, besides commands.md.
OWN_PAGES = {
    "bench": ("sweeps", "write"),
    "doctor": ("models",),
    "gate": ("gate",),
    "improve": ("improve", "write"),
    "review": ("review", "write"),
    "show": ("logs",),
    "studio": ("studio",),
    "write": ("write",),
}
OTHER_PROGRAMS = {"--all-files", "--nthreads", "--no-verify", "--quiet", "--message"}
OTHER_PROGRAMS |= {"--set", "--method", "--check", "--no-deps", "--target"}
FLAG = re.compile(r"(?<![\w-])--[a-z][a-z-]*")


def commands(command=advval, words=()):
    yield words, command
    context = click.Context(command)
    for name in command.list_commands(context) if isinstance(command, click.Group) else ():
        if not (inner := command.get_command(context, name)).hidden:
            yield from commands(inner, (*words, name))


COMMANDS = dict(commands())


def flags_in_help(words):
    context = click.Context(COMMANDS[words])
    records = (parameter.get_help_record(context) for parameter in COMMANDS[words].params)
    return {flag for record in records if record for flag in FLAG.findall(record[0])}


@pytest.mark.parametrize("words", COMMANDS, ids=" ".join)
def test_every_command_and_flag_in_the_help_is_in_the_reference(words):
    pages = ("commands", *OWN_PAGES.get(next(iter(words), ""), ()))
    text = "".join(PAGES[f"docs/{page}.md"] for page in pages)
    assert " ".join(("advval", *words[:1])) in PAGES["docs/commands.md"]
    assert " ".join(words) in text
    assert flags_in_help(words) - set(FLAG.findall(text)) == set()


@pytest.mark.parametrize("page", PAGES)
def test_every_flag_in_the_manual_is_in_the_help(page):
    known = {"--help", *OTHER_PROGRAMS}.union(*map(flags_in_help, COMMANDS))
    assert set(FLAG.findall(PAGES[page])) - known == set()


def test_every_command_line_parses():
    blocks = "".join(re.findall(r"```(?:sh|console)\n(.*?)```", "".join(PAGES.values()), re.DOTALL))
    lines = re.findall(r"^(?:\$ )?advval (?!\w+:)((?:[^'\n]|'[^']*')*)", blocks, re.MULTILINE)
    assert len(lines) > 20
    for line in lines:
        words = shlex.split(line.partition("< ")[0], comments=True)
        name = max((name for name in COMMANDS if tuple(words[: len(name)]) == name), key=len)
        command = COMMANDS[name]
        _, unused, _ = command.make_parser(click.Context(command)).parse_args(words[len(name) :])
        assert unused == [], line


def links():
    for page, text in PAGES.items():
        prose = re.sub(r"```.*?```|`[^`\n]*\]\([^`\n]*`", "", text, flags=re.DOTALL)
        for name, anchor in re.findall(r"\]\((?!https?:)([\w./-]*)(?:#([\w-]+))?\)", prose):
            yield page, (ROOT / page).parent / name if name else ROOT / page, anchor


def anchors_in(path):
    headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]


def test_every_link_leads_somewhere():
    to_headings = [(page, target, anchor) for page, target, anchor in links() if anchor]
    assert len(to_headings) > 20
    assert [(page, target) for page, target, _ in links() if not target.exists()] == []
    assert [
        (page, name) for page, target, name in to_headings if name not in anchors_in(target)
    ] == []


@pytest.mark.parametrize("page", ["tutorial", "real-projects"])
def test_a_walkthrough_prints_what_it_shows(tmp_path, page):
    tutorial = PAGES[f"docs/{page}.md"]
    for name, source in re.findall(r"as `([\w/]+\.py)`.*?```python\n(.*?)```", tutorial, re.DOTALL):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(source, encoding="utf-8")
    variables = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("GIT_", "PYTEST_"))
    }
    variables |= {"GIT_CONFIG_GLOBAL": os.devnull, "PYTHON": sys.executable}
    for who in ("AUTHOR", "COMMITTER"):
        variables |= {f"GIT_{who}_NAME": "Reader", f"GIT_{who}_EMAIL": "reader@example.invalid"}
    names = 'python() { "$PYTHON" "$@"; }; advval() { python -P -m adversarial_validator "$@"; }'
    blocks = "".join(re.findall(r"```console\n(.*?)```", tutorial, re.DOTALL))
    steps = [step.split("\n") for step in re.split(r"^\$ ", blocks, flags=re.MULTILINE)[1:]]
    assert len(steps) > 5
    for command, *shown in steps:
        done = subprocess.run(
            ["sh", "-c", f"{names}; {command}"],
            cwd=tmp_path,
            env=variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        assert done.returncode in (0, 1) if any(shown) else done.returncode == 0, done.stderr
        assert [line for line in shown if line != "..." and line not in done.stdout] == []


def test_the_oracle_that_contributors_are_shown_works(monkeypatch):
    [source] = re.findall(r"```python\n(.*?)```", PAGES["docs/architecture.md"], re.DOTALL)
    oracles = [*adversary.all_oracles(), function_of(source, "judge_counts")]
    monkeypatch.setattr(adversary, "all_oracles", lambda: oracles)
    [finding] = check("def count_left(used: int):\n    return 3 - used\n").findings
    assert (finding.grade, finding.call) == ("question", "count_left(4) >= 0")
