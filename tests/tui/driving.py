"""The app under Textual's pilot, fed with views by the test."""

import asyncio
import contextlib
import shutil
import time

from analyzers.coverage.model import FileCoverage, Hits
from analyzers.crap import assess
from analyzers.mutation.model import Status, Verdict
from analyzers.source.facts import read_facts
from tests.support import REPOSITORY
from tests.tui.findings import view
from ubtui.tui.app import Ubtui
from ubtui.tui.engine import Engine
from ubtui.tui.session import Session
from ubtui.workspace.settings import Settings
from ubtui.workspace.sources import Sources
from ubtui.workspace.stored.store import Store
from ubtui.workspace.view import FileResults, MutantResult, SuiteState, SuiteStatus


class FedEngine(Engine):
    """Passes on the test's views, and notes what the app asks for."""

    is_saved = False
    keeps_history = True

    def __init__(self, first):
        super().__init__(first)
        self.on_view = None
        self.asked = []

    def start(self, on_view):
        self.on_view = on_view
        super().start(on_view)

    def pause(self, paused):
        self.asked.append(("pause", paused))

    def rerun(self, mutant_ids, files):
        self.asked.append(("rerun", list(mutant_ids), list(files)))

    def skip_failing_tests(self):
        self.asked.append(("skip",))


class Driver:
    def __init__(self, project, first, settings):
        self._skipped = 0.0
        self.engine = Engine(first) if settings.pop("saved", False) else FedEngine(first)
        self.session = Session(Settings(project.root, **settings), lambda: self._skipped)
        self.app = Ubtui(self.session, self.engine)
        self.pilot = None

    async def press(self, *keys):
        await self.pilot.press(*keys)
        await self.settle()

    async def show(self, shown):
        self.engine.on_view(shown)
        await self.settle()

    async def pass_time(self, seconds=60):
        self._skipped += seconds
        self.app.dashboard.update()
        await self.settle()

    async def settle(self):
        """Until the views are taken in, the errands are run and the result is painted."""
        dashboard = self.app.dashboard
        for _ in range(2):
            await self.pilot.pause()
            done = asyncio.Event()
            dashboard.run_errand(lambda done=done: done.set)
            await done.wait()
            await self.until(lambda: not dashboard.state.busy)
        await self.pilot.pause()

    async def until(self, condition):
        deadline = time.monotonic() + 30
        while not condition():
            assert time.monotonic() < deadline, self.text()
            await self.pilot.pause(0.01)

    def text(self):
        """The whole screen, as it is painted."""
        return "\n".join(strip.text.rstrip() for strip in self.app.screen._compositor.render_strips())

    def box(self, name):
        widget = self.app.dashboard.query_one(f"#{name}")
        return "\n".join(widget.render_line(y).text for y in range(widget.size.height))

    def rows(self, name):
        """A list's rows in sight, with single spaces."""
        rows = (" ".join(line[1:-1].split()) for line in self.box(name).split("\n")[1:-1])
        return [row for row in rows if row]

    def cursor(self, name):
        return next(row for row in self.rows(name) if row.startswith(">"))

    def prose(self):
        """The detail with its line breaks taken out."""
        return " ".join(self.rows("detail"))


@contextlib.asynccontextmanager
async def running(project, first, size=(140, 40), **settings):
    driver = Driver(project, first, settings)
    async with driver.app.run_test(size=size, notifications=True) as driver.pilot:
        await driver.until(lambda: driver.session.view is first)
        await driver.settle()
        yield driver


def measured(project, path, uncovered=(), verdicts=None):
    """A real file's results. `verdicts` is keyed by (line, original, replacement); others are left out."""
    facts = read_facts(path, (project.root / path).read_bytes())
    lines = {line: Hits(line not in uncovered, 1) for unit in facts.units for line in unit.body_lines}
    risks = tuple(assess(unit, FileCoverage(lines)) for unit in facts.units)
    mutants = {
        (mutant.line, mutant.original, mutant.replacement): mutant for mutant in facts.mutants("standard")
    }
    results = tuple(MutantResult(mutants[key], verdict) for key, verdict in (verdicts or {}).items())
    return FileResults(path, facts.language, facts.digest, risks, results)


def groups_in(project):
    with contextlib.closing(Store(project.root)) as store:
        sources = Sources(Settings(project.root), store)
        sources.refresh()
        return sources.groups()


def passing(count):
    return (SuiteStatus("unittest", "python", SuiteState.PASSED, count, 0.1),)


def shop(project):
    """The demo's files, with results that do not depend on a test run."""
    shutil.copytree(REPOSITORY / "ubtui/demo/project", project.root, dirs_exist_ok=True)
    tests = tuple(f"tests/test_pricing.py::Pricing::test_{name}" for name in ("big_cart", "member"))
    pricing = {
        (13, ">=", ">"): Verdict(Status.SURVIVED, tests=tests, reason="None has total == BULK_TOTAL."),
        (15, "and", "or"): Verdict(Status.KILLED, tests[1], output="AssertionError: 855 != 900"),
        (15, ">", ">="): Verdict(Status.SURVIVED, tests=tests[1:]),
    }
    shipping = {(14, "+=", "-="): Verdict(Status.UNCOVERED)}
    return view(
        measured(project, "shop/pricing.py", verdicts=pricing),
        measured(project, "shop/shipping.py", (7, 8, 9, 10, 12, 14, 16, 18), shipping),
        measured(project, "shop/invoice.py"),
        measured(project, "shop/receipt.py"),
        duplicates=groups_in(project),
        suites=passing(8),
    )
