from adversarial_validator.agents.model_tests import checks_in
from adversarial_validator.engine.run.subject import read_subject
from adversarial_validator.records import Reply
from adversarial_validator.sandbox import Program

SUBJECT = read_subject(Program(source="def f(x: object):\n    return x\n", name="f"))


def assertions_in(reply):
    """Return each call and expected value that a model's reply asserts about a function `f`."""
    return [(each.call, each.expected) for each in checks_in(Reply(reply, 1, 1), SUBJECT)]
