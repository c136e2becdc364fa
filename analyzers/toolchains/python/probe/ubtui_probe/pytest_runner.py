"""pytest, stopped before it loads the project and again after it has collected."""

from __future__ import annotations

import contextlib
import os
import sys
import unittest
from collections.abc import Generator
from types import FunctionType
from typing import Any

import pytest

from . import pytest_direct
from .failures import summary
from .runner import Runner, origin_of
from .session import Session

# They only report, and would take a third of a short test's time doing it.
_REPORTERS = ("terminalreporter", "lfplugin", "nfplugin", "stepwiseplugin", "logging-plugin")
_REPORTING_HOOKS = ("pytest_runtest_logstart", "pytest_runtest_logreport", "pytest_runtest_logfinish")


class PytestRunner(Runner):
    def __init__(self, pytest_session: Any, session: Session) -> None:
        self._items: list[Any] = pytest_session.items
        self._pytest = pytest_session
        self._session = session
        super().__init__([item.nodeid.replace(session.project.top, "") for item in self._items])
        self._failure: str | None = None
        self._skipped = False
        config = pytest_session.config
        is_direct = session.request.get("direct") and pytest_direct.suits(config)
        self._direct = pytest_direct.Direct(config) if is_direct else None

    def describe(self) -> list[tuple[str, str]]:
        return [
            (
                os.path.relpath(str(_path(item)), self._session.project.copy),
                origin_of(getattr(item, "function", None)),
            )
            for item in self._items
        ]

    def prepare_to_fork(self) -> None:
        if self._direct:
            self._direct.capture()
            for item in self._items:
                self._direct.takes(item)

    def start(self) -> None:
        # Forks share the files that capture output, and the last one may have died in a flood.
        capture = getattr(
            self._pytest.config.pluginmanager.getplugin("capturemanager"), "_global_capturing", None
        )
        for stream in ("out", "err"):
            with contextlib.suppress(AttributeError, OSError):
                descriptor = getattr(capture, stream).tmpfile.fileno()
                if os.fstat(descriptor).st_size:
                    os.ftruncate(descriptor, 0)
                    os.lseek(descriptor, 0, os.SEEK_SET)

    def run(self, index: int, following: int | None) -> tuple[str | None, bool]:
        self._failure, self._skipped = None, False
        item = self._items[index]
        # A test that is repeated is torn down in between, as if its parent's next test were another.
        after = None if following is None else item.parent if following == index else self._items[following]
        if self._direct and self._direct.takes(item):
            failure, skipped = self._direct.run(item, after)
            return self._failure or failure, skipped  # A subtest fails by a report.
        try:
            item.config.hook.pytest_runtest_protocol(item=item, nextitem=after)
        except BaseException as error:
            return self._failure or summary(error), False
        return self._failure, self._skipped

    def finish(self) -> None:
        with contextlib.suppress(BaseException):
            self._pytest._setupstate.teardown_exact(None)

    def pytest_runtest_logreport(self, report: Any) -> None:
        self._skipped |= report.skipped
        if report.failed and self._failure is None:
            self._failure = str(report.longrepr)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Generator[None, Any, None]:
        trial = self._session.trial
        if trial is None or fixturedef.scope == "function":
            yield
            return
        with trial.setting_up(fixturedef):
            outcome = yield
        fixturedef.addfinalizer(lambda: trial.tore_down(fixturedef))
        if outcome.excinfo is None:
            trial.share(fixturedef.argname, outcome.get_result())


class Stops:
    def __init__(self, session: Session, stop: str) -> None:
        self._session = session
        self._stop = stop
        self._errors: list[str] = []

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_load_initial_conftests(self) -> Generator[None, Any, None]:
        if self._stop == "conftests":
            self._session.wait_to_load()
        outcome = yield
        if outcome.excinfo:
            self._session.loaded(None, summary(getattr(outcome.excinfo[1], "cause", outcome.excinfo[1])))

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self, session: Any) -> None:
        if self._stop == "collection":
            self._session.wait_to_load()
        if files := self._session.request.get("files"):
            session.config.args = [os.path.join(self._session.project.copy, file) for file in files]
            if getattr(pytest, "version_tuple", ()) >= (8,):  # Before, it looked only at the files named.
                session.config.pluginmanager.register(
                    _Shortlist(session.config.args, self._session.request["tests"])
                )

    def pytest_internalerror(self, excrepr: object) -> None:
        self._session.answer({"runner error": str(excrepr)})

    def pytest_collectreport(self, report: Any) -> None:
        if report.failed:
            self._errors.append(f"{report.nodeid}\n{report.longrepr}")
            if not self._session.request.get("keep going"):
                self._session.loaded(None, self._errors[0])

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: Any) -> None:
        runner = PytestRunner(session, self._session)
        plugins = session.config.pluginmanager
        for name in _REPORTING_HOOKS:
            for reporter in _REPORTERS:
                with contextlib.suppress(AttributeError, ValueError):
                    getattr(plugins.hook, name)._remove_plugin(plugins.getplugin(reporter))
        plugins.register(runner)
        _remember(session, "gethookproxy")
        self._session.loaded(runner, self._errors[0] if self._errors else None)


class _Shortlist:
    """Keeps pytest from looking at the neighbours of the few tests that are wanted."""

    def __init__(self, files: list[str], tests: list[str]) -> None:
        self._files = [f"{os.path.normpath(file)}/" for file in files]
        self._names = {name for test in tests for name in test.partition("[")[0].split("::")}

    @pytest.hookimpl(tryfirst=True)
    def pytest_ignore_collect(self, collection_path: object) -> bool | None:
        return None if any(file.startswith(f"{collection_path}/") for file in self._files) else True

    @pytest.hookimpl(tryfirst=True)
    def pytest_pycollect_makeitem(self, name: str) -> list[object] | None:
        return [] if name.lower().startswith("test") and name not in self._names else None


def main(session: Session, arguments: list[str], stop: str) -> None:
    """`stop` is where to wait: the last point at which none of the project is loaded."""
    _trim()
    os.environ.pop("PYTEST_CURRENT_TEST", None)  # Else the first test would seem to have removed it.
    if stop == "start":
        session.wait_to_load()
    sys.argv = [os.path.join(os.path.dirname(pytest.__file__), "__main__.py"), *arguments]
    # Marks take the place of assertion rewriting, which only words a failure.
    code = pytest.main([*arguments, "--assert=plain"], plugins=[Stops(session, stop)])
    if session.request:
        session.answer({"runner error": f"pytest ended with status {int(code)} before it ran a test."})


def _trim() -> None:
    """Spare pytest the work that only a report needs, or that it repeats for every test."""
    nodes = sys.modules["_pytest.nodes"]
    in_full = nodes.Node._repr_failure_py

    def in_brief(node: Any, excinfo: Any, *more: Any, **details: Any) -> Any:
        # pytest reads the reason for skipping a whole file from the full report.
        is_skip = isinstance(excinfo.value, (pytest.skip.Exception, unittest.SkipTest))
        return in_full(node, excinfo, *more, **details) if is_skip else summary(excinfo.value)

    nodes.Node._repr_failure_py = in_brief
    nodes.Item.location = property(lambda item: (item.nodeid.partition("::")[0], 0, item.name))
    _remember(sys.modules["_pytest.fixtures"], "getfuncargnames")


def _remember(owner: object, name: str) -> None:
    original = getattr(owner, name)
    answers: dict[object, Any] = {}

    def remembered(subject: Any, **details: Any) -> Any:
        if type(subject) is not FunctionType and not isinstance(subject, os.PathLike):
            return original(subject, **details)
        key = (subject, *details.values())
        if key not in answers:
            answers[key] = original(subject, **details)
        return answers[key]

    setattr(owner, name, remembered)


def _path(item: Any) -> object:
    return getattr(item, "path", None) or item.fspath
