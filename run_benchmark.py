#!/usr/bin/env python3
"""The seeded sweep, with and without coverage guidance. Takes the arguments of `advval bench`."""

import sys

from bootstrap import run_module

run_module("adversarial_validator", ["bench", *sys.argv[1:]], extra="bench")
