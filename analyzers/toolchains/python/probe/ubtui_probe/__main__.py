"""python -m ubtui_probe CHANNEL RUNNER STOP COVERAGE ARGUMENTS..."""

import os
import socket
import sys

from . import instrument, lines  # noqa: F401  Loaded once here, and not again in each fork.
from .session import Session

descriptor, runner, stop, measures, *arguments = sys.argv[1:]
quiet = os.open(os.devnull, os.O_WRONLY)  # Nobody reads it. A failure is worded by a plain run.
os.dup2(quiet, 1)
os.dup2(quiet, 2)
session = Session(socket.socket(fileno=int(descriptor)))
if measures == "coverage":
    lines.import_coverage()
if runner == "pytest":
    from . import pytest_runner

    pytest_runner.main(session, arguments, stop)
else:
    from . import unittest_runner

    unittest_runner.main(session, arguments)
