"""The folders that the project is imported from, so that their counterparts in the copy can come first."""

from __future__ import annotations

import ast
import contextlib
import os
import posixpath
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from analyzers.cache import digest
from analyzers.folders import folders_above
from analyzers.toolchains.python.interpreter import Interpreter

_STAMPED_MODULES = 5000
_FINDER_MAPPING = re.compile(r"^(?:MAPPING|NAMESPACES)\b[^=]*= (\{.*\})$", re.MULTILINE)
_REDIRECT = re.compile(r"map_module\('([\w.]+)', '(.+?)(?:/__init__)?(?:\.py)?'\)")


def linked_folders(interpreter: Interpreter) -> list[Path]:
    """Where editable installs and PYTHONPATH lead."""
    inherited = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
    installed = (folder for site in interpreter.site_folders for folder in _editable_folders(site))
    return list(dict.fromkeys(Path(os.path.realpath(folder)) for folder in (*inherited, *installed)))


def own_folders(root: Path, directory: str, sources: Sequence[str], interpreter: Interpreter) -> list[Path]:
    """`src`, and the folder of each package that is also installed, as a wheel, where the tests run."""
    home = root / directory
    folders = [home / "src"] if (home / "src").is_dir() and not (home / "src/__init__.py").exists() else []
    for source in {posixpath.dirname(source): source for source in sources}.values():
        packages = [above for above in folders_above(source) if (root / above / "__init__.py").exists()]
        if packages and packages[-1] and interpreter.has(posixpath.basename(packages[-1])):
            folders.append((root / packages[-1]).parent)
    return list(dict.fromkeys(folders))


def stamp_of_outside_code(root: Path, linked: Sequence[Path]) -> str:
    """An editable dependency that lives elsewhere changes with no install, and no work copy holds it."""
    outside = (
        folder for folder in linked if not (folder.is_relative_to(root) or root.is_relative_to(folder))
    )
    entries = islice((entry for folder in outside for entry in _modules_in(str(folder))), _STAMPED_MODULES)
    return digest(repr(sorted((entry.path, entry.stat().st_mtime_ns) for entry in entries)).encode())


def _modules_in(folder: str) -> Iterator[os.DirEntry[str]]:
    with contextlib.suppress(OSError):
        for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
            if entry.name.endswith(".py") and entry.is_file():
                yield entry
            elif os.path.exists(f"{entry.path}/__init__.py"):
                yield from _modules_in(entry.path)


def _editable_folders(site: Path) -> Iterator[str]:
    for name in sorted(os.listdir(site)):
        if name.endswith(".pth"):
            lines = (site / name).read_text(errors="replace").splitlines()
            yield from (line for line in lines if line.startswith("/") and not line.startswith(str(site)))
        elif "editable" in name and name.endswith(".py"):
            yield from _mapped_folders((site / name).read_text(errors="replace"))


def _mapped_folders(finder: str) -> Iterator[str]:
    """Import hooks that setuptools and hatch write map a name to a path."""
    pairs = _REDIRECT.findall(finder)
    for mapping in map(ast.literal_eval, _FINDER_MAPPING.findall(finder)):
        pairs += [(name, path) for name, path in mapping.items() if isinstance(path, str)]
    for name, path in pairs:
        tail = "/" + name.replace(".", "/")
        if path.endswith(tail):
            yield path.removesuffix(tail)
