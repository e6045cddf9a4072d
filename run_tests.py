#!/usr/bin/env python3
"""Run the test suite. Takes the arguments of pytest, with paths from the project's root."""

import os
import sys

from bootstrap import ROOT, run_module

os.chdir(ROOT)
run_module("pytest", sys.argv[1:] or ["--numprocesses=auto", "--maxprocesses=8"], extra="dev")
