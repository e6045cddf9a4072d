"""Runs chosen tests against one version of a function."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from adversarial_validator.project.testing.given import given_in
from adversarial_validator.project.testing.running import (
    TestOutcome,
    file_of,
    run_session,
    sandbox_for,
    sessions_for,
)
from adversarial_validator.source.interpreter import interpreter_for
from adversarial_validator.source.layout import project_root
from adversarial_validator.source.targets import Target


def run_for(
    target: Target,
    tests: Sequence[str],
    python: str | None,
    env: Mapping[str, str],
    deadline: float,
) -> dict[str, TestOutcome]:
    """Run `tests` in the target's project, with the target's text in place of its file's.

    A file's name stands for all of its tests.
    """
    assert target.path
    root = project_root(target.path.parent)
    files = list(dict.fromkeys(file_of(test) for test in tests))
    roots, given = list(filter(None, [target.import_root])), given_in(root, target)
    interpreter, outcomes = interpreter_for(target.path, python), dict[str, TestOutcome]()
    with sandbox_for(root, files, interpreter, env, roots, given.values()) as sandbox:
        for settings, session in sessions_for(root, files, roots, given):
            ids = [test for test in tests if file_of(test) in session.all_files]
            chosen = ids if all("::" in test for test in ids) else []
            session = replace(session, ids=chosen, replaced={str(target.path): target.file.text})
            found, rest = run_session(sandbox, settings, session, deadline)
            outcomes |= dict.fromkeys(ids, rest) | found
    return outcomes
