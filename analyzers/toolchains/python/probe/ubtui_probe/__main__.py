"""python -m ubtui_probe CHANNEL RUNNER STOP COVERAGE ARGUMENTS..."""

import socket
import sys

from . import instrument, lines  # noqa: F401  Loaded once here, and not again in each fork.
from .session import Session

descriptor, runner, stop, measures, *arguments = sys.argv[1:]
session = Session(socket.socket(fileno=int(descriptor)))
if measures == "coverage":
    lines.import_coverage()
if runner == "pytest":
    from . import pytest_runner

    pytest_runner.main(session, arguments, stop_early=stop == "early")
else:
    from . import unittest_runner

    unittest_runner.main(session, arguments)
