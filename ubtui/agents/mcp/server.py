"""The MCP server. Its tools read; none edits the project."""

from collections import defaultdict
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from analyzers.errors import UbtuiError
from ubtui.agents import briefs
from ubtui.agents.briefs import Listed, one_line
from ubtui.agents.mcp.checks import Checks

Reply = dict[str, Any]

_INSTRUCTIONS = (
    "ubtui measures CRAP scores, duplicate code and mutants that the tests miss. Call check before you say "
    'that a change is done. The status "running" is no pass: repeat the call to wait for the result.'
)
_WAIT_SECONDS = 5
_LONGEST_WAIT = 20
_PAGE = 20
_LONGEST_PAGE = 50
_PROBLEMS = 5
_OUTPUT_LENGTH = 1000
_RUNNING = {"status": "running", "passed": None, "next_step": "Repeat this call. The work goes on meanwhile."}


class Tools:
    """Docstrings here are what the agent reads."""

    def __init__(self, root: Path, checks: Checks) -> None:
        self._root = root
        self._checks = checks
        self._gates: dict[str, set[str]] = defaultdict(set)  # That have listed a finding, by its id.

    def check(
        self,
        changed: bool = True,
        base: str = "",
        paths: Sequence[str] = (),
        wait_seconds: float = _WAIT_SECONDS,
    ) -> Reply:
        """Run the gates, by default on the code that differs from HEAD, or from the revision `base`.

        Set `changed` to false for all the code. The status is passed, failed, unmeasured or running.
        """
        return self._listing(_selection(changed, base, paths), wait_seconds, 0, _PAGE)

    def findings(
        self,
        paths: Sequence[str] = (),
        gate: str = "",
        changed: bool = False,
        offset: int = 0,
        limit: int = _PAGE,
        wait_seconds: float = _WAIT_SECONDS,
    ) -> Reply:
        """List the findings that the baseline does not hold, a page at a time.

        `gate` is architecture or duplicates (which run no test), crap or mutants; empty means all.
        """
        gates = [f"--gate={gate}"] if gate else []
        return self._listing([*gates, *_selection(changed, "", paths)], wait_seconds, offset, limit)

    def brief(self, id: str, wait_seconds: float = _WAIT_SECONDS) -> Reply:
        """Explain one finding, by its id: the code, the tests that run it, and what would fix it."""
        # A copy or an import is explained without waiting for the tests and the file's mutants.
        gates = [f"--gate={gate}" for gate in sorted(self._gates.get(id, ()))]
        document = self._result([*gates, "--no-baseline", "--", briefs.file_of(id)], wait_seconds)
        if document is None:
            return _RUNNING
        if found := [briefs.brief(self._root, it) for it in _findings(document) if it["id"] == id]:
            return {"status": "open", "id": id, "brief": "\n\n".join(found)}
        cause = next((it["message"] for it in document["problems"] if it["blocking"]), "It may be fixed.")
        raise ToolError(one_line(f"No open finding has this id. {cause}"))

    def _listing(self, arguments: list[str], seconds: float, offset: int, limit: int) -> Reply:
        document = self._result(arguments, seconds)
        if document is None:
            return _RUNNING
        for gate in document["gates"]:
            for finding in gate["findings"]:
                self._gates[finding["id"]].add(gate["name"])
        return _verdict(document) | _page(_findings(document), offset, limit)

    def _result(self, arguments: list[str], seconds: float) -> Reply | None:
        try:
            return self._checks.result(arguments, min(max(0, seconds), _LONGEST_WAIT))
        except (UbtuiError, OSError, ValueError) as error:
            raise ToolError(str(error)) from error


def serve(root: Path, checks: Checks) -> None:
    server = MCPServer("ubtui", instructions=_INSTRUCTIONS, version=version("ubtui"), log_level="WARNING")
    tools = Tools(root, checks)
    for tool in (tools.check, tools.findings, tools.brief):
        server.add_tool(tool, annotations=ToolAnnotations(read_only_hint=True))
    server.run()


def _selection(changed: bool, base: str, paths: Sequence[str]) -> list[str]:
    return [*["--changed"] * changed, *[f"--base={base}"] * bool(base), "--", *paths]


def _findings(document: Reply) -> list[Listed]:
    return [finding for gate in document["gates"] for finding in gate["findings"]]


def _verdict(document: Reply) -> Reply:
    statuses = {gate["name"]: gate["status"] for gate in document["gates"]}
    problems = sorted(document["problems"], key=lambda problem: not problem["blocking"])[:_PROBLEMS]
    return {
        "status": next((it for it in ("unmeasured", "failed") if it in statuses.values()), "passed"),
        "passed": document["passed"],
        "gates": statuses,
        "problems": [
            {"message": one_line(it["message"]), "fix": it["fix"], "output": it["output"][-_OUTPUT_LENGTH:]}
            for it in problems
        ],
    }


def _page(findings: list[Listed], offset: int, limit: int) -> Reply:
    start = max(offset, 0)
    end = start + min(max(limit, 1), _LONGEST_PAGE)
    return {
        "total": len(findings),
        "findings": [
            {key: it[key] for key in ("id", "rule", "file", "line")}
            | {key: one_line(it[key]) for key in ("message", "next_step")}
            for it in findings[start:end]
        ],
        "next_offset": end if end < len(findings) else None,
    }
