import os

import psutil
import pytest

from tests.agents.stage import BETTER_TESTS, HONEST, TEST_FILE
from tests.support import is_alive
from tests.tui.driving import running
from ubtui.workspace.config import load_settings
from ubtui.workspace.request import EVERYTHING
from ubtui.workspace.workspace import Workspace


@pytest.fixture
def results(stage, monkeypatch):
    """The app hands its environment on, so it gets the stage's."""
    for name in list(os.environ):
        monkeypatch.delenv(name)
    for name, value in {**stage.env, "UBTUI_AGENT": "any-agent"}.items():
        monkeypatch.setenv(name, value)
    with Workspace(load_settings(stage.project.root)) as workspace:
        return workspace.measure(EVERYTHING)


async def test_f_asks_shows_the_scores_and_the_diff_and_applies_it_on_a_yes(stage, results):
    stage.script(HONEST)
    before = stage.files()
    async with running(stage.project, results, max_workers=1) as app:
        await app.press("3", "f")
        await app.until(lambda: "Have any-agent fix 1 finding?" in app.text())
        assert stage.calls() == []

        await app.press("y", "enter", "escape")
        await app.until(lambda: "The run is waiting for you" in app.text() and stage.log("verdict"))
        assert app.app.dashboard.state.prompt is None

        await app.press("f")
        await app.until(lambda: "+def test_boundary():" in app.text())
        assert "mutants findings 1 -> 0" in app.prose() and stage.files() == before

        await app.press("y", "enter")
        await app.until(lambda: "Proof and log" in app.text())
        assert "Fixed 1 finding" in app.text()
    assert stage.files() == before | {TEST_FILE: BETTER_TESTS.encode()}


async def test_f_on_a_run_offers_to_stop_it_and_its_agent(stage, results):
    stage.script({"then": "hang"})
    async with running(stage.project, results, max_workers=1) as app:
        await app.press("3", "f")
        await app.until(lambda: "Have any-agent fix 1 finding?" in app.text())
        await app.press("y", "enter")
        await app.until(stage.calls)
        working = [it for it in psutil.Process().children(recursive=True) if it.name() == "any-agent"]

        await app.press("f", "n", "enter")
        assert working and all(map(is_alive, working))
        await app.press("f", "y", "enter")
        await app.until(lambda: "ubtui fix --resume" in app.text() and not any(map(is_alive, working)))
