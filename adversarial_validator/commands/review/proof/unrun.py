"""Finding the changed lines that no call runs."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import chain

from adversarial_validator.commands.workflow import WorkflowRun
from adversarial_validator.engine.inputs.search import Search
from adversarial_validator.engine.run.budget import Budget
from adversarial_validator.engine.run.outcomes import has_answer, lines_run
from adversarial_validator.errors import LoadError, OutOfTimeError
from adversarial_validator.loop.revisions.changed_lines import changed_lines
from adversarial_validator.loop.revisions.changed_pair import Known
from adversarial_validator.loop.revisions.pair_search import SEARCH_SECONDS
from adversarial_validator.loop.revisions.tree_version import open_version
from adversarial_validator.project.git.paired_functions import ChangedFunction
from adversarial_validator.project.git.versions import Versions
from adversarial_validator.source.outline import Outline, body_lines

_NOTHING = Outline("def _(): ...", "_")


def unrun_lines(
    run: WorkflowRun,
    versions: Versions,
    wanted: Sequence[ChangedFunction],
    callers: Mapping[ChangedFunction, Known],
) -> dict[str, set[int]]:
    """Return the unrun lines of the `wanted` functions of one file, by name.

    The calls of `callers` are tried as well, because they may reach those functions.
    """
    missed = {each.new.name: _changed(each) for each in wanted}
    for each in dict.fromkeys(chain(wanted, callers)):
        if not any(missed.values()):
            break
        run.budget.check()
        known, budget = callers[each], Budget(SEARCH_SECONDS)
        with (
            suppress(LoadError, OutOfTimeError),
            open_version(versions, each.new, budget, known.examples, known.recorded) as new,
        ):
            new.runner.budget = Budget(SEARCH_SECONDS / 2)
            with suppress(OutOfTimeError):
                Search(new.corpus, new.runner, run.settings.seed).run(new.subject)
            new.runner.budget = budget
            ran = lines_run(filter(has_answer, new.observe(new.corpus.scenarios).values()))
            missed = {name: lines - ran for name, lines in missed.items()}
    return missed


def _changed(touched: ChangedFunction) -> set[int]:
    new, old = (t and Outline(t.file.text, t.name) for t in (touched.new, touched.old))
    assert new
    return changed_lines(new, old or _NOTHING) & body_lines(new.function)
