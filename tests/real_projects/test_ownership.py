"""Telling which function an earlier test was written for."""

from adversarial_validator.reports.pytest_file.earlier import EarlierTests


def test_a_test_belongs_to_its_function_and_not_to_a_method_that_it_fakes():
    text = "def test_current_send_bill_calls_send():\n    send_bill(Fake(Post, send=Gives(1)))\n"
    tests = EarlierTests(text, "test_bills.py", ["Post.send", "send_bill"])
    assert [*tests.owners.values()] == ["send_bill"]
