"""What the app asks of `ubtui fix`, and makes of its end. Whole runs are in tests/agents."""

import sys

import pytest

from tests.tui.driving import running
from tests.tui.findings import file_results, group, result, risk, view

RESULTS = view(file_results(risks=[risk(covered=0)], mutants=[result()]), duplicates=[group("a.py", "b.py")])


@pytest.fixture(autouse=True)
def failing_run(monkeypatch):
    script = "import sys; sys.exit(' '.join(['error:', *sys.argv[1:4]]))"
    monkeypatch.setattr("ubtui.agents.OWN_COMMAND", [sys.executable, "-c", script])


async def test_each_pane_names_its_gate_and_finding_and_an_error_is_the_news(project):
    asked = {
        "1": "--gate=crap --finding=a.py::f",
        "2": f"--gate=duplicates --finding={RESULTS.duplicates[0].id}",
        "3": "--gate=mutants --finding=a.py::s1",
    }
    async with running(project, RESULTS) as ui:
        for pane, arguments in asked.items():
            await ui.press(pane, "f")
            await ui.until(lambda said=f"error: fix {arguments} ": said in ui.box("status"))


async def test_saved_results_are_not_handed_to_an_agent(project):
    async with running(project, RESULTS, saved=True) as ui:
        await ui.press("f")
        assert "only an open finding of the live results" in ui.box("status")
