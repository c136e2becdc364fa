"""Test runs that no result can rest on."""

from collections.abc import Iterator

from analyzers.errors import Problem
from ubtui.workspace.view import SuiteState, View


def unusable_suites(view: View) -> Iterator[Problem]:
    for suite in view.suites:
        if suite.state is SuiteState.UNMEASURED:
            yield Problem("tests", f"{suite.name} could not be run.", output=suite.output)
        elif suite.state is SuiteState.FAILED:
            yield Problem("tests", f"{suite.name} fails: {', '.join(suite.failed)}", output=suite.output)
