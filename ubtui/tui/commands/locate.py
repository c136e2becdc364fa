"""Finding a test on disk from its name, however the runner spells that."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath

from analyzers.languages import is_test, language_of
from ubtui.tui.session import Spot, Unavailable
from ubtui.workspace.settings import Settings
from ubtui.workspace.watcher import watched_folders


def locate_test(root: Path, names: Sequence[str], spot: Spot | None) -> tuple[str, int]:
    """The first of `names` that can be found; else the test file that goes with `spot`."""
    files = sorted(
        path for paths in watched_folders(Settings(root)).values() for path in paths if language_of(path)
    )
    tests = [path for path in files if is_test(path)]
    # Rust keeps its tests in the source file.
    candidates = [*tests, spot.file] if spot else tests
    for name in list(dict.fromkeys(names))[:5]:
        for found in _by_name(root, name, candidates):
            return found
    for found in _by_subject(root, spot, tests) if spot else ():
        return found
    raise Unavailable("No test for this was found.")


def _by_name(root: Path, name: str, files: list[str]) -> Iterator[tuple[str, int]]:
    without_arguments = re.sub(r"\[.*\]$|\(.*\)$", "", name)
    parts = name.split(" > ") if " > " in name else re.split(r"::|[./#]", without_arguments)
    for file in sorted(files, key=lambda file: (file not in name, PurePosixPath(file).stem not in parts)):
        text = _read(root, file)
        # Start from the class or suite, since several may hold a test of the same name.
        start = max(_find(text, parts[-2], 0), 0) if len(parts) > 1 else 0
        position = max(_find(text, parts[-1], start), _find(text, parts[-1], 0))
        if position >= 0 or file in name:
            yield file, text.count("\n", 0, max(position, 0)) + 1


def _by_subject(root: Path, spot: Spot, tests: list[str]) -> Iterator[tuple[str, int]]:
    stem = PurePosixPath(spot.file).stem.strip("_").lower()
    function = re.split(r"[.:/]", (spot.function or stem).partition("#")[0])[-1]
    for file in sorted(tests, key=lambda file: stem not in PurePosixPath(file).stem.lower()):
        text = _read(root, file)
        position = _find(text, function, 0)
        if position >= 0 or stem in PurePosixPath(file).stem.lower():
            yield file, text.count("\n", 0, position if position >= 0 else len(text) - 1) + 1


def _find(text: str, word: str, start: int) -> int:
    found = re.compile(rf"(?<!\w){re.escape(word)}(?!\w)").search(text, start) if word else None
    return found.start() if found else -1


def _read(root: Path, file: str) -> str:
    try:
        return (root / file).read_bytes().decode(errors="replace")
    except OSError:
        return ""
