"""How to run a Python project's tests in a fresh process, and read what happened."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from analyzers.cache import digest
from analyzers.errors import MeasureError
from analyzers.toolchains.base import Check, Outcome, Suite, SuiteOptions, SuiteRun
from analyzers.toolchains.python.imports import linked_folders, own_folders, stamp_of_outside_code
from analyzers.toolchains.python.interpreter import OLDEST, Interpreter, find_interpreter
from analyzers.toolchains.shared import at_load, conclude, empty_folder, read_manifest

if TYPE_CHECKING:
    from analyzers.coverage.model import FileCoverage
    from analyzers.execution.bench import Bench
    from analyzers.execution.process import Command, Finished
    from analyzers.mutation.route import Route, RouteContext

PROBE_FOLDER = Path(__file__).parent / "probe"
_PLUGIN = "ubtui_probe.pytest_plugin"
_PYTEST_SECTIONS = {"pyproject.toml": "[tool.pytest", "setup.cfg": "[tool:pytest]", "tox.ini": "[pytest]"}
_NO_TESTS_COLLECTED = 5
_PYTEST_CRASH = re.compile(r"\A(Error while loading plugin|Traceback)|^INTERNALERROR> ", re.MULTILINE)
_UNITTEST_FAILURE = re.compile(r"^(?:FAIL|ERROR|UNEXPECTED SUCCESS): (\S+) \(([^)\s]*)\)", re.MULTILINE)
_UNITTEST_COUNT = re.compile(r"^Ran (\d+) tests? in ", re.MULTILINE)
_SAMPLED_TESTS = 40


def pytest_is_configured(home: Path) -> bool:
    own_files = ("pytest.ini", ".pytest.ini", "pytest.toml", "conftest.py")
    return any((home / name).exists() for name in own_files) or any(
        section in read_manifest(home / name) for name, section in _PYTEST_SECTIONS.items()
    )


class PythonSuite(Suite):
    language = "python"
    mutates_by_coverage = False  # coverage.py does not follow a test into its child processes.

    def __init__(self, root: Path, directory: str, sources: Sequence[str], options: SuiteOptions) -> None:
        super().__init__(root, directory, sources, options)
        self._home = root / directory
        self.interpreter: Interpreter = find_interpreter(root, directory, options.python)
        self.runner = self._choose_runner()

    @cached_property
    def arguments(self) -> list[str]:
        """For `python -m pytest`, `python -m unittest` or `manage.py test`."""
        own = list(self.options.test_args.get(self.language, ()))
        if self.runner == "pytest":
            # Shuffled tests would give other verdicts each time.
            return ["-p", _PLUGIN, "-p", "no:randomly", *own]
        if self.runner == "django":
            return ["--noinput", *own]
        loose = (name for name in ("tests", "test") if (self._home / name).is_dir())
        start = next((["-s", name] for name in loose if not (self._home / name / "__init__.py").exists()), [])
        if all(path.name.endswith("_test.py") for path in islice(_test_files(self._home), _SAMPLED_TESTS)):
            start = [*start, "-p", "*_test.py"]
        return ["discover", *start, *own] if not own or own[0].startswith("-") else own

    def checks(self) -> list[Check]:
        python = self.interpreter
        version = ".".join(map(str, python.version))
        missing = self.runner == "pytest" and not python.has("pytest")
        coverage = "coverage.py" if python.has("coverage") else "coverage.py, lent by ubtui"
        return [
            Check("interpreter", f"{python.path} ({version}, {python.origin})"),
            Check("test runner", None, python.install_command("pytest"))
            if missing
            else Check("test runner", self.runner),
            Check("coverage tool", coverage),
        ]

    def environment_key(self) -> str:
        return self.interpreter.key() + stamp_of_outside_code(self.root, self._linked_folders)

    def shell_environment(self, bench: Bench) -> Mapping[str, str]:
        environment = self._environment(bench, self._python_for(bench))
        return {**environment, "PYTEST_PLUGINS": _PLUGIN, **_new_journal(bench)}

    def command(self, bench: Bench, arguments: Sequence[str], env: Mapping[str, str] = {}) -> Command:
        """The project's interpreter, in the copy."""
        from analyzers.execution.process import Command

        python = self.interpreter
        if self.runner == "pytest" and not python.has("pytest"):
            message = f"The tests need pytest, which is not installed for {python.path} ({python.origin})."
            raise MeasureError(message, fix=python.install_command("pytest"))
        program = self._python_for(bench)
        environment = {**self._environment(bench, program), **env}
        return Command([str(program), *arguments], bench.copy / self.directory, environment)

    def test_command(self, bench: Bench, *, stop_at_failure: bool) -> Command:
        return self.command(bench, self._runner_arguments(stop_at_failure), _new_journal(bench))

    def read_run(self, bench: Bench, finished: Finished) -> SuiteRun:
        if self.runner == "pytest":
            return _read_pytest(bench, finished) or SuiteRun(Outcome.ERROR, output=finished.output)
        return _read_unittest(finished) or SuiteRun(
            # It never got to its summary: the code under test raised as it loaded, or ended the process.
            Outcome.ERROR if "usage: " in finished.output else Outcome.FAILED,
            count=0 if finished.code else None,
            output=finished.output,
        )

    def read_shell_run(self, bench: Bench, finished: Finished) -> SuiteRun | None:
        run = _read_pytest(bench, finished) or _read_unittest(finished)
        # The command may do more than run tests, and fail in that.
        return None if run and run.outcome is Outcome.PASSED and finished.code else run

    def measure_coverage(self, bench: Bench) -> tuple[SuiteRun, dict[str, FileCoverage]]:
        from analyzers.toolchains.python.whole_coverage import measure

        data = empty_folder(bench, "coverage") / "data"
        tracing = ["-m", "ubtui_probe.lines", "run", f"--rcfile={os.devnull}", f"--data-file={data}"]
        arguments = [*tracing, f"--include={bench.copy}/*", *self._runner_arguments(False)]
        return measure(self, bench, self.command(bench, arguments, _new_journal(bench)), data)

    def fast_route(self, context: RouteContext) -> Route | None:
        from analyzers.toolchains.python.fork.route import ForkRoute

        return None if self.runner == "django" else ForkRoute(self, context)

    def require_supported_version(self) -> None:
        if self.interpreter.version < OLDEST:
            version = ".".join(map(str, self.interpreter.version))
            raise MeasureError(
                f"{self.interpreter.path} is Python {version}; ubtui needs 3.9 or later there."
            )

    def _runner_arguments(self, stop_at_failure: bool) -> list[str]:
        if self.runner == "pytest":
            brief = ["-x", "--tb=short"] if stop_at_failure else ["--maxfail=0"]
            return ["-m", "pytest", *self.arguments, "-q", "--color=no", *brief]
        program = ["manage.py", "test"] if self.runner == "django" else ["-m", "unittest"]
        return [*program, *self.arguments, *(["--failfast"] if stop_at_failure else [])]

    def _environment(self, bench: Bench, program: Path) -> dict[str, str]:
        import importlib.util

        lent = importlib.util.find_spec("coverage")
        search = [*self._import_folders(bench), PROBE_FOLDER]
        return {
            "PYTHONPATH": os.pathsep.join(map(str, search)),
            "PATH": os.pathsep.join([str(program.parent), os.environ.get("PATH", "")]),
            # One seed for every run, so that the order of a set cannot change a verdict.
            "PYTHONHASHSEED": os.environ.get("PYTHONHASHSEED", "0"),
            # Bytecode stays beside its source, where the copy knows to drop it on an edit.
            "PYTHONPYCACHEPREFIX": "",
            "PYTHONDONTWRITEBYTECODE": "",
            "UBTUI_LENT_COVERAGE": (lent and lent.origin) or "",
        }

    def _python_for(self, bench: Bench) -> Path:
        from analyzers.toolchains.python.twin import twin_of

        copied = [found for folder in self._real_import_folders if (found := bench.files.counterpart(folder))]
        home = bench.scratch / f"python-{digest(os.fsencode(self.directory))[:6]}"
        return twin_of(self.interpreter, copied, home) if copied else self.interpreter.path

    def _import_folders(self, bench: Bench) -> Iterator[str]:
        inherited = {
            os.path.realpath(entry) for entry in os.environ.get("PYTHONPATH", "").split(os.pathsep) if entry
        }
        for folder in self._real_import_folders:
            if copied := bench.files.counterpart(folder):
                yield str(copied)
            elif str(folder) in inherited:
                yield str(folder)

    @cached_property
    def _real_import_folders(self) -> list[Path]:
        own = own_folders(self.root, self.directory, self.sources, self.interpreter)
        return list(dict.fromkeys([*self._linked_folders, *own]))

    @cached_property
    def _linked_folders(self) -> list[Path]:
        return linked_folders(self.interpreter)

    def _choose_runner(self) -> str:
        if pytest_is_configured(self._home):
            return "pytest"
        if (self._home / "manage.py").exists():
            return "django"
        tests = [read_manifest(path) for path in islice(_test_files(self._home), _SAMPLED_TESTS)]
        if any(re.search(r"^(import|from) pytest|^(async )?def test", text, re.MULTILINE) for text in tests):
            return "pytest"
        # pytest finds tests in more places, but knows nothing of unittest's `load_tests`.
        only_unittest = not self.interpreter.has("pytest") or any("def load_tests" in text for text in tests)
        return "unittest" if only_unittest else "pytest"


def _test_files(home: Path) -> Iterator[Path]:
    for folder in ("", "test*/", "test*/*/", "*/test*/", "*/"):
        for name in ("test*.py", "*_test.py"):
            yield from home.glob(folder + name)


def _new_journal(bench: Bench) -> dict[str, str]:
    """The variable that has ubtui's plugin note what pytest does."""
    journal = bench.scratch / "journal"
    journal.unlink(missing_ok=True)
    return {"UBTUI_JOURNAL": str(journal)}


def _read_pytest(bench: Bench, finished: Finished) -> SuiteRun | None:
    journal = bench.scratch / "journal"
    text = journal.read_text(errors="replace").replace(str(bench.files.top), "") if journal.exists() else ""
    events = [entry.partition(" ")[::2] for entry in text.split("\0")[:-1]]
    failed = list(_failures(events))
    if finished.code and not failed:
        if broken := _broken_plugin(bench, finished.output):
            return SuiteRun(Outcome.FAILED, (at_load(broken),), 0, finished.output)
        finished = finished._replace(code=0) if finished.code == _NO_TESTS_COLLECTED else finished
    started = sum(event == "started" for event, _ in events)
    return conclude(finished, failed, started) if journal.exists() else None


def _broken_plugin(bench: Bench, output: str) -> str | None:
    """The project's own conftest or plugin, if pytest gave up because that raised."""
    if "while loading conftest" in output:
        return "conftest.py"
    own_frame = (
        rf'(?:^(?![/.]|INTERNALERROR| )|File "{re.escape(str(bench.copy))}/)([^\n":]+\.py)(?:", line|:\d)'
    )
    files = re.findall(own_frame, output, re.MULTILINE) if _PYTEST_CRASH.search(output) else []
    return files[-1] if files else None


def _failures(events: list[tuple[str, str]]) -> Iterator[str]:
    for position, (event, name) in enumerate(events, 1):
        was_cut_short = position == len(events)
        if event == "failed" or (event == "started" and was_cut_short):
            yield name
        elif event == "unloadable" or (event == "collecting" and was_cut_short):
            yield at_load(name)


def _read_unittest(finished: Finished) -> SuiteRun | None:
    counts = _UNITTEST_COUNT.findall(finished.output)
    if not counts:
        return None
    failed = [_unittest_name(*found) for found in _UNITTEST_FAILURE.findall(finished.output)]
    count = int(counts[-1])
    if finished.code and count and not failed and "\nFAILED (" in finished.output:
        return SuiteRun(Outcome.FAILED, (), count, finished.output)
    return conclude(
        finished._replace(code=finished.code if count else 0), failed if finished.code else (), count
    )


def _unittest_name(method: str, place: str) -> str:
    if "_FailedTest" in place:
        return at_load(method)
    return place if place.endswith(f".{method}") else f"{place}.{method}"
