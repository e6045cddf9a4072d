#!/usr/bin/env python3
"""Run the test suite. Takes the arguments of pytest, with paths from the project's root."""

import os
import sys

from bootstrap import ROOT, run_module

os.chdir(ROOT)
IN_PARALLEL = ["--numprocesses=auto", "--maxprocesses=8", "--dist=worksteal"]
run_module("pytest", sys.argv[1:] or IN_PARALLEL, extra="dev")
