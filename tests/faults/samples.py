"""A project that is quick to judge, and a live workspace on it."""

import contextlib
import sys

from tests.support import wait_until
from ubtui.workspace.live import Live
from ubtui.workspace.settings import Settings
from ubtui.workspace.workspace import Workspace

SUMS = {
    "sums.py": "def add(n):\n    return n + 2\n\n\ndef other(n):\n    return n - 2\n",
    "test_sums.py": """
        import unittest, sums
        class Sums(unittest.TestCase):
            def test_add(self): self.assertEqual(sums.add(2), 4)
            def test_other(self): sums.other(2)
    """,
    "ubtui.toml": 'operators = "classic"\nmax_workers = 1\n',
}
VERDICTS = {"add": "killed", "other": "survived"}


def statuses(document):
    return {mutant["function"]: mutant["status"] for mutant in document["mutants"]}


def statuses_in(view):
    results = (result for file in view.files.values() for result in file.mutants)
    return {it.mutant.function: "stale" if it.stale else it.verdict.status for it in results}


class Watching:
    """Keeps only the latest view, as the app does."""

    def __init__(self, project, on_view, **settings):
        self.view = None
        self._on_view = on_view
        settings = {"python": sys.executable, "operators": "classic", "max_workers": 1, **settings}
        self.workspace = Workspace(Settings(project.root, **settings), on_view=self._take)
        self.live = Live(self.workspace)

    def until(self, condition):
        return wait_until(lambda: (view := self.view) and condition(view) and view)

    def at_rest(self, condition=lambda view: True):
        return self.until(lambda view: not view.progress.activity and condition(view))

    def _take(self, view):
        self.view = view
        self._on_view(view)


@contextlib.contextmanager
def watching(project, *, paused=False, on_view=lambda view: None, **settings):
    app = Watching(project, on_view, **settings)
    with app.workspace:
        if paused:
            app.live.pause(True)
        app.live.start()
        try:
            yield app
        finally:
            app.live.stop()
