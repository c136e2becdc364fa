"""The process that has the tests collected. It forks for each run, and follows edits to function bodies."""

from __future__ import annotations

import contextlib
from typing import Any

from . import swap
from .live_code import LiveCode
from .project import Project
from .state import State


class Zygote:
    def __init__(self, project: Project, code: LiveCode, state: State) -> None:
        self._project = project
        self._code = code
        self.state = state

    def prepare(self, request: dict[str, Any]) -> None:
        """Before the fork, where a change stays for every later child."""
        if "renew" in request:
            request["answer"] = {"renewed": False}
            with contextlib.suppress(SyntaxError, RecursionError, ValueError, LookupError):
                request["answer"]["renewed"] = all(
                    self._code.renew(*item) for item in request["renew"].items()
                )

    def apply(self, request: dict[str, Any]) -> dict[str, Any] | None:
        """In the child. Returns the answer, if there is nothing to run."""
        if "swap" in request:
            try:
                swap.apply(self._project, self._code, *request["swap"])
            except swap.Unswappable:
                return {"unswappable": True}
            kind = request["swap"][2][0]
            if kind != "body" and "writers" in request:
                # The mutant itself is not something that a test left behind.
                self.state.accept(thorough=kind == "table")
        if request.get("observe"):
            self._code.switch(observed=True)
        self._project.take()
        return request.get("answer")
