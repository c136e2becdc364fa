"""Runs a command, and writes the lines of ubtui that it ran, in any process, to lcov.info.

    python .ci/covered.py pytest -n auto

coverage.py cannot measure this suite. Much of the code runs in forks that end by SIGKILL, in audit
hooks, or in a probe that is itself driving coverage.py. So while the command runs, each module's
cached bytecode is replaced by a version that sets one byte of a shared file before each statement.
Interpreters of other versions have their own bytecode, and are not measured.
"""

import ast
import marshal
import py_compile
import subprocess
import sys
from importlib.util import cache_from_source
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SOURCES = sorted(path for package in ("analyzers", "ubtui") for path in (ROOT / package).rglob("*.py"))
MARKS = ROOT / "ubtui/__pycache__/marks"
REPORT = ROOT / "lcov.info"
HEADER_BYTES = 16  # What ties bytecode to its source.
# One mapping for the whole process, since each holds a file descriptor.
PRELUDE = f"""
if not hasattr(__import__("sys"), "line_marks"):
    with open({str(MARKS)!r}, "r+b") as __line_marks__:
        __import__("sys").line_marks = __import__("mmap").mmap(__line_marks__.fileno(), 0)
__line_marks__ = __import__("sys").line_marks
"""


def is_docstring(statement):
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)


def blocks_in_functions(tree):
    functions = (node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef))
    for node in dict.fromkeys(inner for function in functions for inner in ast.walk(function)):
        fields = (getattr(node, name, None) for name in ("body", "orelse", "finalbody"))
        yield from (block for block in fields if isinstance(block, list))


def marked(statement, slots, path):
    if is_docstring(statement):
        return [statement]
    slots.append((path, statement.lineno))
    (mark,) = ast.parse(f"__line_marks__[{len(slots) - 1}] = 1").body
    for node in ast.walk(mark):
        ast.copy_location(node, statement)
    return [mark, statement]


def instrument(path, slots):
    """Adds the place of each mark to `slots`."""
    tree = ast.parse(path.read_bytes())
    for block in list(blocks_in_functions(tree)):
        block[:] = [each for statement in block for each in marked(statement, slots, path)]
    start = sum(is_docstring(it) or getattr(it, "module", "") == "__future__" for it in tree.body[:2])
    tree.body[start:start] = ast.parse(PRELUDE).body
    cached = Path(py_compile.compile(path, doraise=True))
    cached.write_bytes(cached.read_bytes()[:HEADER_BYTES] + marshal.dumps(compile(tree, path, "exec")))


def write_report(slots):
    rows = dict.fromkeys(SOURCES, "")
    for (path, line), ran in zip(slots, MARKS.read_bytes(), strict=True):
        rows[path] += f"DA:{line},{ran}\n"
    REPORT.write_text("".join(f"SF:{path}\n{lines}end_of_record\n" for path, lines in rows.items()))


def main(command):
    slots = []
    try:
        for path in SOURCES:
            instrument(path, slots)
        MARKS.write_bytes(bytes(len(slots)))
        status = subprocess.run(command).returncode
        write_report(slots)
    finally:
        for path in SOURCES:
            Path(cache_from_source(path)).unlink(missing_ok=True)
    return status


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
