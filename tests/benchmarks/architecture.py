"""The import graph, on a project that may be edited: python -m tests.benchmarks.architecture WHAT ROOT

grimp   Python's edges against those of grimp, which must be importable
go      Go's edges against those of `go list`
cost    the share of a cold scan that goes on imports
save    from a saved import to the screen, in tmux
"""

import contextlib
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from analyzers.languages import rules_for
from analyzers.source.outline import Outline
from tests.support import Project
from tests.tui.terminal import Terminal

SAVES = 10
LISTED = 15


def compare(ours, theirs, other):
    print(f"{len(ours & theirs)} edges agree")
    for name, only in (("ubtui", ours - theirs), (other, theirs - ours)):
        print(f"{len(only)} only in {name}", *sorted(only)[:LISTED], sep="\n  ")


def against_grimp(root):
    """Each importer, imported and line."""
    import grimp

    found = Project(root).json("arch")
    packages = [path.parent.name for path in root.glob("*/__init__.py")]
    sys.path.insert(0, str(root))
    graph = grimp.build_graph(*packages, cache_dir=None)
    theirs = {
        (source, target, detail["line_number"])
        for source in graph.modules
        for target in graph.find_modules_directly_imported_by(source) - {source}
        for detail in graph.get_import_details(importer=source, imported=target)
    }
    ids = {module["id"] for module in found["modules"] if module["language"] == "python"}
    print(f"modules only in ubtui: {sorted(ids - graph.modules)[:LISTED]}")
    print(f"modules only in grimp: {sorted(graph.modules - ids)[:LISTED]}")
    ours = {(edge["from"], edge["to"], edge["line"]) for edge in found["edges"] if edge["from"] in ids}
    compare(ours, theirs, "grimp")


def against_go_list(root):
    """Each pair of folders. What `go list` cannot see, or ubtui does not read, is counted apart."""
    found = Project(root).json("arch")
    template = '{{.ImportPath}}\t{{.Dir}}\t{{join .Imports " "}}\t{{join .IgnoredGoFiles " "}}'
    listed = subprocess.check_output(["go", "list", "-e", "-f", template, "./..."], cwd=root, text=True)
    rows = [line.split("\t") for line in listed.splitlines()]
    folder = {name: Path(place).relative_to(root) for name, place, _, _ in rows}
    theirs = {(folder[row[0]], folder[name]) for row in rows for name in row[2].split() if name in folder}
    unbuilt = {folder[row[0]] / name for row in rows for name in row[3].split()}
    ours_by_id = {module["id"]: Path(module["file"]).parent for module in found["modules"]}
    edges = [edge for edge in found["edges"] if edge["file"].endswith(".go")]
    pairs = {edge["file"] + edge["to"]: (ours_by_id[edge["from"]], ours_by_id[edge["to"]]) for edge in edges}
    ours = {pairs[edge["file"] + edge["to"]] for edge in edges if Path(edge["file"]) not in unbuilt}
    print(f"{len(set(pairs.values()) - ours)} edges come only from files for other platforms or tags")
    unread = set(folder.values()) - set(ours_by_id.values())
    read = {pair for pair in theirs if unread.isdisjoint(pair)}
    print(f"{len(theirs - read)} edges touch packages that ubtui leaves out: {sorted(map(str, unread))}")
    compare(ours, read, "go list")


def cost(root):
    """In CPU time, over every tenth file."""
    paths = sorted(path for path in root.rglob("*") if path.is_file() and rules_for(path.name))[::10]
    scanning = importing = 0.0
    for path in paths:
        content, language = path.read_bytes(), rules_for(path.name)
        Outline(path.name, b"", language, shapes=True)
        start = time.process_time()
        outline = Outline(path.name, content, language, shapes=True)
        outline.unit_rows(), list(outline.form_rows())
        middle = time.process_time()
        outline.import_rows(), language.imports.defines(outline.root)
        scanning, importing = scanning + middle - start, importing + time.process_time() - middle
    print(f"{len(paths)} files: imports add {importing / scanning:.1%} to a scan of {scanning:.2f} s")


@contextlib.contextmanager
def restored(path):
    content = path.read_bytes()
    try:
        yield content
    finally:
        path.write_bytes(content)


def save(root):
    """A Python file of middling size gains one more import with each save."""
    found = Project(root).json("arch")
    modules = sorted(found["modules"], key=lambda module: (root / module["file"]).stat().st_size)
    edited, *others = [module for module in modules if module["language"] == "python"][-len(modules) // 4 :]
    seconds = []
    with (
        tempfile.TemporaryDirectory() as home,
        restored(root / edited["file"]) as content,
        Terminal(root, (200, 50), dict.fromkeys(("XDG_CACHE_HOME", "XDG_STATE_HOME"), home)) as terminal,
    ):
        terminal.start()
        terminal.wait_for("Architecture")
        terminal.press("4")
        terminal.wait_for(f"{len(found['edges']):,} imports")
        terminal.press("p")
        terminal.wait_for("paused")
        while terminal.processes()[0].cpu_percent(1) > 5:
            pass
        for number, other in enumerate(others[:SAVES], 1):
            time.sleep(1)
            content += f"\nimport {other['id']}\n".encode()
            start = time.perf_counter()
            (root / edited["file"]).write_bytes(content)
            while f"{len(found['edges']) + number:,} imports" not in terminal.screen():
                assert time.perf_counter() < start + 30, terminal.screen()
                time.sleep(0.005)
            seconds.append(time.perf_counter() - start)
    print(json.dumps({"file": edited["file"], "median": statistics.median(seconds), "worst": max(seconds)}))


if __name__ == "__main__":
    {"grimp": against_grimp, "go": against_go_list, "cost": cost, "save": save}[sys.argv[1]](
        Path(sys.argv[2]).resolve()
    )
