"""Asks the user to settle a `question` finding."""

from collections.abc import Callable

from adversarial_validator.cli.dialog import ask, say
from adversarial_validator.project.spec.choices import HOW_TO_WRITE, as_example, choices_for
from adversarial_validator.records import Finding
from adversarial_validator.reports.python_text import statements_of
from adversarial_validator.reports.text import shortened

_LONGEST_VALUE = 200
_TAB = "\t"


def put_question(
    finding: Finding, name: str, waive: Callable[[Finding], None] | None
) -> str | None:
    """Return the answer as an example, or None to leave it open. Raise EOFError if input ends."""
    *earlier, last = (shortened(step, _LONGEST_VALUE) for step in statements_of(finding.call))
    question = f"What should {last} do then?" if earlier else f"What should {last} do?"
    say("", *earlier, question, f"  {finding.basis}")
    offered = choices_for(finding, name)
    for label, outcome in (("Now", finding.actual), ("Perhaps", finding.expected)):
        if not any(choice.outcome == outcome for choice in offered):
            say(f"  {label}: {shortened(outcome, _LONGEST_VALUE)}")
    choices: dict[str, str] = {}
    for letter, choice in zip("ab", offered, strict=False):
        choices[letter] = choice.example
        say(f"  {letter}) {shortened(choice.outcome, _LONGEST_VALUE)}  ({choice.remark})")
    key = ""
    if offered and offered[-1].patch:
        from adversarial_validator.reports.terminal import show_proposal

        show_proposal(offered[-1].patch)
        key, choices[_TAB] = _TAB, offered[-1].example
        say("Press Tab to accept the suggestion.")
    say(f"Type {'a letter, ' if choices else ''}the right value or `raises SomeError`.")
    if finding.example_if_bug:
        choices["bug"] = finding.example_if_bug
        say("Type `bug` if the property must hold for this input too.")
    if waive:
        say("Type `never` to leave it open for good.")
    while answer := ask("Your answer (Enter to leave it open):", key):
        if waive and answer.lower() == "never":
            waive(finding)
            return None
        if example := choices.get(answer.lower()) or as_example(finding.call, answer, name):
            return example
        say(HOW_TO_WRITE)
    if answer is None:
        raise EOFError
    return None
