"""Times the hooks and the MCP server on copies of Python projects, each with its own `.venv`.

python -m tests.benchmarks.hooks [--edit-only] PATH...

With --edit-only no test runs, so any source tree will do.
"""

import argparse
import asyncio
import json
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from analyzers.source.facts import read_facts
from tests.benchmarks.commands import REPEATS, SETTLE_SECONDS, committed_copy, cpu_of_children, report
from tests.support import UBTUI
from ubtui.workspace.config import load_settings
from ubtui.workspace.request import Request
from ubtui.workspace.workspace import Workspace

ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}


def timed_hook(project, name, **event):
    """Seconds by the clock and seconds of CPU, from the start of the process to its end."""
    stdin = json.dumps({"session_id": "benchmark", **event})
    cpu, start = cpu_of_children(), time.perf_counter()
    done = subprocess.run(
        [UBTUI, "hook", name], cwd=project.root, env=ENVIRONMENT, input=stdin, capture_output=True, text=True
    )
    seconds = time.perf_counter() - start
    assert done.returncode == 0 and "systemMessage" not in done.stdout, done.stdout + done.stderr
    return seconds, cpu_of_children() - cpu


def functions_to_edit(project):
    """At even steps through the project. Reading it fills the cache."""
    with Workspace(load_settings(project.root)) as workspace:
        files = workspace.measure(Request(duplicates=True)).files.values()
    units = (risk.unit for file in files if file.language == "python" for risk in file.risks)
    fit = [unit for unit in units if unit.body_lines and unit.body_lines[0] > unit.line]
    return fit[:: max(1, len(fit) // REPEATS)][:REPEATS]


def time_hooks(project, *, edit_only):
    runs = {"hook edit, after Edit": [], "hook edit, after Write": [], "hook stop, one function changed": []}
    after_edit, after_write, at_stop = runs.values()
    for unit in functions_to_edit(project):
        path = project.root / unit.file
        original = path.read_bytes()
        path.write_bytes(with_statement(original, unit, "edited = None"))
        after_edit.append(
            timed_hook(project, "edit", tool_input={"file_path": str(path), "new_string": "edited = None"})
        )
        path.write_bytes(with_statement(original, unit, "written = None"))
        after_write.append(timed_hook(project, "edit", tool_input={"file_path": str(path)}))
        if not edit_only:
            at_stop.append(timed_hook(project, "stop"))
        path.write_bytes(original)
    for label, times in runs.items():
        if times:
            report(label, times)


def with_statement(content, unit, statement):
    lines = content.split(b"\n")
    first = lines[unit.body_lines[0] - 1]
    lines.insert(unit.body_lines[0] - 1, first[: len(first) - len(first.lstrip())] + statement.encode())
    assert not read_facts(unit.file, b"\n".join(lines)).problem
    return b"\n".join(lines)


async def time_server(project):
    from mcp import Client, StdioServerParameters

    start = time.perf_counter()
    server = StdioServerParameters(command=UBTUI, args=["mcp"], env=ENVIRONMENT, cwd=project.root)
    async with Client(server) as client:
        await client.list_tools()
        print(f"  {'mcp, start to tools listed':38} once   {time.perf_counter() - start:6.3f} s")
        for tool, arguments in (("findings", {"gate": "duplicates"}), ("check", {})):
            times = [await timed_call(client, tool, arguments) for _ in range(REPEATS)]
            print(
                f"  {f'mcp {tool}':38} median {statistics.median(times):6.3f} s   worst {max(times):6.3f} s"
            )


async def timed_call(client, tool, arguments):
    start = time.perf_counter()
    result = await client.call_tool(tool, arguments)
    assert json.loads(result.content[0].text)["status"] in ("passed", "failed"), result
    return time.perf_counter() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+", type=Path)
    parser.add_argument("--edit-only", action="store_true")
    options = parser.parse_args()
    for source in options.paths:
        with tempfile.TemporaryDirectory() as folder:
            print(source.name)
            project = committed_copy(source.resolve(), Path(folder))
            time.sleep(SETTLE_SECONDS)
            if not options.edit_only:
                subprocess.run(
                    [UBTUI, "crap"], cwd=project.root, env=ENVIRONMENT, capture_output=True, check=True
                )
            time_hooks(project, edit_only=options.edit_only)
            if not options.edit_only:
                asyncio.run(time_server(project))


if __name__ == "__main__":
    main()
