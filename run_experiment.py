#!/usr/bin/env python3
"""Paste a function; get its bug, a repair and tests. Takes the arguments of `advval`."""

import sys

from bootstrap import run_module

run_module("adversarial_validator", sys.argv[1:])
