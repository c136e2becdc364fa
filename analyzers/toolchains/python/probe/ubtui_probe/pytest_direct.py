"""Runs an ordinary pytest test without the hooks and reports around it, which cost more than most tests do.

It keeps all that can fail such a test: fixtures, warning filters, bad log calls and stray exceptions. A test
that a mark, a fixture or a plugin gives any other meaning goes through pytest's own protocol.
"""

from __future__ import annotations

import contextlib
import os
import sys
import unittest
import warnings
from typing import Any

import pytest

from .failures import summary

_KNOWN_RELEASES = ((8, 4), (10,))
_HOOKS = (
    "runtest_protocol runtest_setup runtest_call runtest_teardown runtest_makereport runtest_logstart "
    "runtest_logreport runtest_logfinish pyfunc_call fixture_setup warning_recorded"
).split()
# They act only on tests that carry one of these marks or use one of their fixtures.
_KNOWN_PLUGINS = frozenset(
    "_pytest ubtui_probe _hypothesis_pytestplugin anyio pytest_asyncio pytest_benchmark "
    "pytest_codspeed".split()
)
_MEANINGFUL_MARKS = frozenset("skip skipif xfail filterwarnings hypothesis anyio asyncio benchmark".split())
_ORDINARY_FIXTURES = tuple(
    f"_pytest.{name}" for name in "python unittest doctest monkeypatch fixtures".split()
)
_ORDINARY_TESTS = ("_pytest.python", "_pytest.unittest", "_pytest.doctest")
_SKIPS = (pytest.skip.Exception, pytest.xfail.Exception, unittest.SkipTest)
_CURRENT_TEST = "PYTEST_CURRENT_TEST"


def suits(config: Any) -> bool:
    if not _KNOWN_RELEASES[0] <= getattr(pytest, "version_tuple", ())[:2] < _KNOWN_RELEASES[1]:
        return False
    hooks = (hook for name in _HOOKS for hook in getattr(config.hook, f"pytest_{name}").get_hookimpls())
    return all(_package_of(hook.function) in _KNOWN_PLUGINS for hook in hooks)


class Direct:
    def __init__(self, config: Any) -> None:
        plugin = config.pluginmanager.getplugin
        self._capture = plugin("capturemanager")
        self._logging = plugin("logging-plugin")
        self._checks = [
            found.pytest_runtest_call
            for name in ("unraisableexception", "threadexception")
            if (found := plugin(name))
        ]
        self._values: dict[Any, dict[str, Any] | None] = {}
        # Never left, so that each test need only copy the filters and not work them out.
        self._filters = contextlib.ExitStack()
        if filtering := plugin("warnings"):
            self._filters.enter_context(
                filtering.catch_warnings_for_item(config, config.hook, "runtest", None)
            )

    def takes(self, item: Any) -> bool:
        if item not in self._values:
            self._values[item] = _known_values(item) if _is_ordinary(item) else None
        return self._values[item] is not None

    def capture(self) -> None:
        if self._capture:
            self._capture.resume_global_capture()

    def run(self, item: Any, following: Any) -> tuple[str | None, bool]:
        self.capture()
        streams = sys.stdout, sys.stderr
        errors: list[BaseException] = []
        os.environ[_CURRENT_TEST] = f"{item.nodeid} (call)".replace("\0", "(null)")
        with warnings.catch_warnings(record=True), self._catching_logs():
            for step in (self._call, self._tear_down):
                try:
                    step(item, following)
                except BaseException as error:
                    errors.append(error)
        os.environ.pop(_CURRENT_TEST, None)
        if self._capture and self._capture.is_globally_capturing():
            sys.stdout, sys.stderr = streams
            errors += [ValueError("The test closed pytest's output.") for each in streams if each.closed]
        errors += [info.value for info in vars(item).pop("_excinfo", None) or ()]  # unittest's way to fail.
        failures = [error for error in errors if not isinstance(error, _SKIPS)]
        return summary(failures[0]) if failures else None, len(failures) < len(errors)

    def _catching_logs(self) -> Any:
        if not self._logging:
            return contextlib.nullcontext()
        self._logging.report_handler.reset()
        catching = sys.modules["_pytest.logging"].catching_logs
        return catching(self._logging.report_handler, level=self._logging.log_level)

    def _call(self, item: Any, following: Any) -> None:
        if not item._request:
            item._initrequest()
        item.funcargs.update(self._values[item])
        item.session._setupstate.setup(item)
        if type(item) is pytest.Function:
            sys.modules["_pytest.python"].pytest_pyfunc_call(item)
        else:
            item.runtest()

    def _tear_down(self, item: Any, following: Any) -> None:
        try:
            if getattr(getattr(item, "cls", None), "_class_cleanups", None):
                for name in self._values[item] or ():  # The class's fixture has work to do after all.
                    item._request.getfixturevalue(name)
            item.session._setupstate.teardown_exact(following)
            for check in self._checks:
                check(item)
        finally:
            item._request, item.funcargs = False, None


def _is_ordinary(item: Any) -> bool:
    if type(item).__module__ not in _ORDINARY_TESTS or "request" in item._fixtureinfo.argnames:
        return False
    marks = {mark.name for mark in item.iter_markers()}
    return marks.isdisjoint(_MEANINGFUL_MARKS) and all(map(_is_ordinary_fixture, _fixtures(item)))


def _is_ordinary_fixture(fixture: Any) -> bool:
    """Through `request` it could add a mark or ask for any other fixture."""
    if getattr(fixture.func, "__module__", None) in _ORDINARY_FIXTURES:
        return True
    return _package_of(fixture.func) not in _KNOWN_PLUGINS and "request" not in fixture.argnames


def _known_values(item: Any) -> dict[str, Any]:
    """Of fixtures that need not be set up: they only hand over a parameter, or they do nothing."""
    given = item.callspec.params if hasattr(item, "callspec") else {}
    values = {}
    for fixture in _fixtures(item):
        name = getattr(fixture.func, "__name__", "")
        if name == "get_direct_param_fixture_func" and fixture.scope == "function":
            values[fixture.argname] = given[fixture.argname]
        elif name == "unittest_setup_class_fixture" and _has_no_class_fixture(item.cls):
            values[fixture.argname] = None
    return values


def _has_no_class_fixture(case: type[unittest.TestCase]) -> bool:
    names = ("setUpClass", "tearDownClass")
    return not any(
        name in vars(base) for base in case.__mro__ if base is not unittest.TestCase for name in names
    )


def _fixtures(item: Any) -> list[Any]:
    return [fixture for overrides in item._fixtureinfo.name2fixturedefs.values() for fixture in overrides]


def _package_of(function: object) -> str:
    return str(getattr(function, "__module__", "")).partition(".")[0]
