"""Loaded into every pytest that ubtui starts. It notes events at once, so that a crash hides none."""

from __future__ import annotations

import os
from typing import Any

import pytest

JOURNAL_VARIABLE = "UBTUI_JOURNAL"
# Taken out of the environment, so that a pytest which a test starts does not write here as well.
_journal = os.environ.pop(JOURNAL_VARIABLE, None)
_SWITCHED_OFF = {
    # Snapshot libraries that would accept a mutant's output.
    "update_snapshots": False,
    "snapshot_update": False,
    "force_regen": False,
    "regen_all": False,
    "inline_snapshot": "disable",
    # Workers of their own, and runs that leave tests out.
    "numprocesses": 0,
    "dist": "no",
    "lf": False,
    "stepwise": False,
    "testmon": False,
    # A coverage gate would fail every partial run.
    "no_cov": True,
}


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_load_initial_conftests(early_config: Any) -> Any:
    options = early_config.known_args_namespace
    if hasattr(options, "cov_source"):
        options.cov_source = []
    yield


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_cmdline_main(config: Any) -> Any:
    for option, value in _SWITCHED_OFF.items():
        if hasattr(config.option, option):
            setattr(config.option, option, value)
    if _journal:
        config.pluginmanager.register(_Journal(_journal))
    yield


class _Journal:
    def __init__(self, path: str) -> None:
        self._descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
        self._write = os.write

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self._note("started", nodeid)

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.failed:
            self._note("failed", report.nodeid)

    def pytest_runtest_logfinish(self, nodeid: str) -> None:
        self._note("finished", nodeid)

    def pytest_collectstart(self, collector: Any) -> None:
        self._note("collecting", collector.nodeid)

    def pytest_collectreport(self, report: Any) -> None:
        self._note("unloadable" if report.failed else "collected", report.nodeid)

    def pytest_collection_finish(self) -> None:
        self._note("collected", "")

    def _note(self, event: str, test: str) -> None:
        self._write(self._descriptor, f"{event} {test}\0".encode(errors="replace"))
