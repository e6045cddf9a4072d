"""Finds the smallest change that gives the user's code the behaviour of a reference."""

import re

from adversarial_validator.engine.repair.rivals import Candidate
from adversarial_validator.engine.repair.trial import RepairTrial
from adversarial_validator.records import RepairMethod
from adversarial_validator.source.files import split_lines, tree_of
from adversarial_validator.source.graft import Graft, graft
from adversarial_validator.source.outline import (
    Outline,
    body_of,
    functions_in,
    local_names,
    parameters_of,
)


def adaptations(trial: RepairTrial) -> list[Candidate]:
    """Return one repair for each reference that passes the trial, the user's included."""
    subject, found = trial.subject, []
    for donor in trial.donors:
        whole = _in_the_users_names(subject.code, donor)
        if whole and whole.hunks and trial.admits(Outline(whole.source, subject.code.name)):
            fix = trimmed(whole, trial)
            replaced = {line + 1 for hunk in fix.hunks for line in range(hunk.start, hunk.stop)}
            is_whole = len(replaced) > 1 and all(
                s.lineno in replaced for s in body_of(subject.code.function)
            )
            method = RepairMethod.REWRITE if is_whole else RepairMethod.ADAPTED
            found.append(Candidate(Outline(fix.source, subject.code.name), method, donor=donor))
    return found


def trimmed(fix: Graft, trial: RepairTrial) -> Graft:
    """Leave out the changes that make no difference."""
    name = trial.subject.code.name
    for hunk in fix.hunks:
        smaller = fix.without(hunk)
        if (
            smaller.hunks
            and smaller.parses
            and trial.is_equivalent(Outline(smaller.source, name), Outline(fix.source, name))
        ):
            fix = smaller
    return fix


def _in_the_users_names(code: Outline, donor: Outline) -> Graft | None:
    """Graft the donor onto the code, with the user's names wherever they shorten the diff."""
    theirs, ours = (parameters_of(each.function) for each in (donor, code))
    names = {old.arg: new.arg for old, new in zip(theirs, ours, strict=False)}
    if donor.function.name != code.function.name:
        names[donor.function.name] = code.function.name
    best = _grafted(code, donor, names)
    our_locals, their_locals = local_names(code.function), local_names(donor.function)
    unused = [name for name in our_locals if name not in their_locals]
    for old in (name for name in their_locals if name not in our_locals):
        for new in (name for name in unused if name not in names.values() and old not in names):
            renamed = _grafted(code, donor, names | {old: new})
            if best and renamed and _size(renamed) < _size(best):
                best, names = renamed, names | {old: new}
    return best


def _grafted(code: Outline, donor: Outline, names: dict[str, str]) -> Graft | None:
    margin = donor.indent(donor.function)
    lines = (line.removeprefix(margin) for line in split_lines(donor.whole_lines(donor.function)))
    # A renaming that hits a string or a keyword changes the behaviour, and so fails the trial.
    function = re.sub(r"(?<![\w.'\"])\w+", lambda word: names.get(word[0], word[0]), "".join(lines))
    proposal = "\n".join([*map(donor.whole_lines, donor.dependencies), function])
    # A variable may share the function's name, and renaming it then renames the function too.
    is_whole = (tree := tree_of(proposal)) and code.function.name in functions_in(tree)
    return graft(code, proposal) if is_whole else None


def _size(fix: Graft) -> int:
    return sum(len(hunk.lines) + hunk.stop - hunk.start for hunk in fix.hunks)
