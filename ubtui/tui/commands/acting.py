"""Reaching outside the app: the editor, the clipboard and the engines."""

from collections.abc import Callable

from textual.app import SuspendNotSupported

from analyzers import wording
from ubtui.tui.commands.base import Commands
from ubtui.tui.session import Unavailable
from ubtui.tui.status import failing_suites
from ubtui.tui.terminal.editor import editor_command, run_editor
from ubtui.tui.text.lines import printable


class Acting(Commands):
    def do_edit(self) -> None:
        if self.state.sheet == "status" or self.state.current.selected is None:
            for problem in self.session.problems:
                if problem.file:
                    self._edit(problem.file, problem.line or 1)
                    return
        spot = self.state.current.pane.spots(self.state.selected())[0]
        self._edit(spot.file, spot.line)

    def do_test(self) -> None:
        """While tests fail, the failing one is the most relevant."""
        from ubtui.tui.commands.locate import locate_test

        names = [name for suite in failing_suites(self.session) for name in suite.failed]
        spot = None
        if not names:
            pane, finding = self.state.current.pane, self.state.selected()
            names, spot = list(pane.tests(finding)), pane.spots(finding)[0]
        root = self.session.settings.root

        def search() -> Callable[[], None]:
            file, line = locate_test(root, names, spot)
            return lambda: self._edit(file, line)

        self.screen.run_errand(search)

    def do_rerun(self) -> None:
        listing = self.state.current
        if listing.selected is None or self.state.sheet:
            self._rerun([], list(self.session.view.files), "Running the tests again")
            return
        pane, finding = listing.pane, listing.selected
        mutants = pane.mutant_ids(finding)
        files = [] if mutants else [spot.file for spot in pane.spots(finding)]
        self._rerun(mutants, files, f"Measuring {pane.named(finding)} again")

    def do_copy(self) -> None:
        """Delivery cannot be checked, so the toast shows what was sent."""
        lines = [printable(line) for line in self.state.current.pane.brief(self.state.selected()).split("\n")]
        self.screen.app.copy_to_clipboard("\n".join(lines) + "\n")
        title = f"Sent {wording.count(len(lines), 'line')} to the clipboard"
        self.screen.notify(lines[0], title=title, timeout=3, markup=False)

    def do_pause(self) -> None:
        self.screen.engine.pause(not self.session.view.paused)

    def do_skip_failing(self) -> None:
        if not any(suite.failed for suite in failing_suites(self.session)):
            raise Unavailable("No test is known to fail.")
        self.screen.engine.skip_failing_tests()
        self.session.say([("Carrying on without the failing tests", "warn")])

    def do_quit(self) -> None:
        self.screen.app.exit()

    def _rerun(self, mutants: list[str], files: list[str], news: str) -> None:
        self.screen.engine.rerun(mutants, files)
        self.session.say([(news, ""), (", after the pause" * self.session.view.paused, "warn")], seconds=2)

    def _edit(self, file: str, line: int) -> None:
        settings = self.session.settings
        try:
            command = editor_command(settings.editor, settings.root / file, line)
            with self.screen.app.suspend():
                trouble = run_editor(command, settings.root)
        except (Unavailable, SuspendNotSupported) as error:
            trouble = str(error)
        if trouble:
            self.screen.notify(printable(trouble), title="No editor", severity="error", markup=False)
