"""In an interpreter that a test started: mark what runs here in the test's tally."""

import os
import sys

from .audit import Audit
from .project import MANIFEST_VARIABLE, OBSERVE_VARIABLE, Project


def join_parent() -> None:
    project = Project(os.environ[MANIFEST_VARIABLE], bool(os.environ.get(OBSERVE_VARIABLE)))
    project.install()
    sys.addaudithook(Audit(project).hear)
