"""unittest, one test at a time, with class and module fixtures kept as a whole suite would keep them."""

from __future__ import annotations

import copy
import os
import sys
import unittest
from collections.abc import Iterator
from typing import Any, NoReturn

from .failures import summary
from .runner import Runner, origin_of
from .session import Session


class _Result(unittest.TestResult):
    def _exc_info_to_string(self, error: Any, test: object) -> str:
        return summary(error[1])


class UnittestRunner(Runner):
    def __init__(self, suite: unittest.TestSuite, session: Session) -> None:
        self._tests = list(_flatten(suite))
        self._session = session
        self._result: Any = _Result()
        super().__init__([test.id() for test in self._tests])

    def describe(self) -> list[tuple[str, str]]:
        return [
            (
                os.path.relpath(_file_of(test) or ".", self._session.project.copy),
                origin_of(getattr(type(test), test._testMethodName, None)),
            )
            for test in self._tests
        ]

    def start(self) -> None:
        # Makes each little suite behave as a part of one large one, which tears down only at its end.
        self._result._testRunEntered = True

    def run(self, index: int, following: int | None) -> tuple[str | None, bool]:
        result = self._result
        result.failures, result.errors, result.unexpectedSuccesses, result.skipped = [], [], [], []
        test = copy.copy(self._tests[index])
        try:
            self._set_up(test)
            unittest.TestSuite([test]).run(result)
            if following is None or type(self._tests[following]) is not type(test):
                self._tear_down(None if following is None else self._tests[following])
        except BaseException as error:
            return summary(error), False
        problems = [text for _, text in result.failures + result.errors]
        problems += ["It passed, and is marked as an expected failure." for _ in result.unexpectedSuccesses]
        return next(iter(problems), None), bool(result.skipped)

    def finish(self) -> None:
        self._tear_down(None)

    def _set_up(self, test: Any) -> None:
        suite: Any = unittest.TestSuite()
        trial = self._session.trial
        assert trial
        with trial.setting_up(type(test).__module__):
            suite._handleModuleFixture(test, self._result)
        with trial.setting_up(type(test)):
            suite._handleClassSetUp(test, self._result)
        self._result._previousTestClass = type(test)

    def _tear_down(self, following: Any) -> None:
        suite: Any = unittest.TestSuite()
        result, trial = self._result, self._session.trial
        previous = result._previousTestClass
        if previous is None or trial is None:
            return
        suite._tearDownPreviousClass(following, result)
        trial.tore_down(previous)
        if following is None or type(following).__module__ != previous.__module__:
            suite._handleModuleTearDown(result)
            trial.tore_down(previous.__module__)
            result._previousTestClass = None
        else:
            # Stands for "a class of this module, already torn down".
            result._previousTestClass = type("TornDown", (), {"__module__": previous.__module__})


def main(session: Session, arguments: list[str]) -> None:
    class Stop:
        def run(self, suite: Any) -> NoReturn:
            errors = unittest.defaultTestLoader.errors
            session.loaded(UnittestRunner(suite, session), str(errors[0]) if errors else None)

    session.wait_to_load()
    try:
        unittest.main(module=None, argv=["python -m unittest", *arguments], testRunner=Stop())
    except BaseException as error:
        session.loaded(None, summary(error))


def _flatten(suite: Any) -> Iterator[Any]:
    for test in suite:
        yield from _flatten(test) if isinstance(test, unittest.TestSuite) else [test]


def _file_of(test: Any) -> str:
    doctest = getattr(test, "_dt_test", None)
    return str(
        doctest.filename if doctest else getattr(sys.modules.get(type(test).__module__), "__file__", "")
    )
