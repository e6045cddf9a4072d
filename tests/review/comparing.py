"""A module edited in place, and what running both versions shows."""

from textwrap import dedent

from adversarial_validator import Settings
from adversarial_validator.commands.review.proof.comparison import compare
from adversarial_validator.commands.workflow import WorkflowRun
from adversarial_validator.loop.revisions.changed_pair import Known
from adversarial_validator.project.git.paired_functions import changed_functions
from tests.review.staging import stage_of


def edited(folder, source, old, new, **others):
    """`m.py` with one replacement, beside modules that stay as they are."""
    source = dedent(source)
    assert old in source
    before = {"m.py": source} | {f"{name}.py": text for name, text in others.items()}
    return stage_of(folder, before, {"m.py": source.replace(old, new)})


def run_without_model():
    return WorkflowRun(Settings(), {}, [])


def findings_in(versions):
    run, found = run_without_model(), []
    for touched in changed_functions(versions):
        found += compare(run, versions, touched, Known(), found).findings
    return found


def ratings(findings):
    return [f"{c.severity} {c.confidence} {c.rule}" for c in findings]
