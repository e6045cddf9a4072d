"""Replaces each string in turn by one in a format that the code parses."""

from collections import Counter
from collections.abc import Sequence

from adversarial_validator.engine.arguments.formats import joined_texts
from adversarial_validator.engine.inputs.search_pass import Batches, SearchPass
from adversarial_validator.engine.run.outcomes import Outcomes, has_answer
from adversarial_validator.sampling import spread
from adversarial_validator.sandbox import Status

MAX_SCENARIOS = 60
ENOUGH_ON_A_PATH = 8


def formatted_text_scenarios(search: SearchPass) -> Batches:
    subject = search.subject
    if not subject.domain.takes("str"):
        return
    # A text can match a pattern and still be refused, as 25:99 is.
    yield [
        scenario
        for scenario, outcome in _with_texts(search, subject.domain.formatted).items()
        if has_answer(outcome) or "ValueError" not in outcome.type_names
    ]
    if guesses := joined_texts([subject.code.function, *subject.code.helpers]):
        known = search.runner.observe(subject, search.corpus.scenarios).values()
        paths = Counter(outcome.arcs for outcome in known if outcome.status is Status.RETURNED)
        yield [
            scenario
            for scenario, outcome in _with_texts(search, guesses).items()
            if outcome.status is Status.RETURNED and paths[outcome.arcs] < ENOUGH_ON_A_PATH
        ]


def _with_texts(search: SearchPass, texts: Sequence[str]) -> Outcomes:
    def others(_key: object, part: object) -> Sequence[str]:
        return texts if isinstance(part, str) else ()

    domain = search.subject.domain
    parents = search.of_each_path(lambda each: "'" in each.call)[:2] if texts else []
    families = (list(domain.signature.with_one_changed(each, others)) for each in parents)
    found = [child for family in families for child in spread(family, MAX_SCENARIOS)]
    return search.runner.observe(search.subject, list(filter(domain.admits, found)))
