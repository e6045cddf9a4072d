"""Resource limits, on a stand-in for a system without /proc."""

import resource

import pytest

from adversarial_validator.sandbox.confinement import limits
from adversarial_validator.sandbox.protocol import MEMORY_BYTES

IN_USE = 400 * 2**30


def stand_in(monkeypatch, tmp_path, is_refused):
    in_force = {}

    def setrlimit(kind, pair):
        if is_refused(kind, pair[0]):
            raise ValueError("not allowed")
        in_force[kind] = pair[0]

    monkeypatch.setattr(limits, "Path", lambda _: tmp_path / "absent")
    monkeypatch.setattr(resource, "getrlimit", lambda _: (resource.RLIM_INFINITY,) * 2)
    monkeypatch.setattr(resource, "setrlimit", setrlimit)
    return in_force


def test_a_refused_limit_is_reported_and_does_not_cost_the_others(monkeypatch, tmp_path):
    in_force = stand_in(monkeypatch, tmp_path, lambda kind, _: kind == resource.RLIMIT_DATA)
    with pytest.raises(ValueError, match="not allowed"):
        limits.lower()
    assert in_force[resource.RLIMIT_AS] > MEMORY_BYTES > in_force[resource.RLIMIT_STACK] > 0


def test_memory_is_limited_where_a_limit_below_the_present_use_is_refused(monkeypatch, tmp_path):
    memory = (resource.RLIMIT_DATA, resource.RLIMIT_AS)
    in_force = stand_in(monkeypatch, tmp_path, lambda kind, n: kind in memory and 0 <= n < IN_USE)
    limits.lower()
    assert in_force[resource.RLIMIT_DATA] == IN_USE + MEMORY_BYTES
