"""Keeps the test binaries, and learns how cargo and rustdoc would start them.

The keeper is their runner. It runs nothing and fails as a panic would, so they name its test.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from analyzers.execution.warden import TAG_VARIABLE

# rustdoc deletes a doctest's binary once it has run.
SCRIPT = """\
kept=$(mktemp -d "$(dirname "$0")/kept/XXXXXXXX") || exit
case $1 in */rustdoctest*/*) cp "$1" "$kept/doctest" || exit ;; esac
printf '%s\\0' "$PWD" "$@" > "$kept/start"
env -0 > "$kept/environment"
echo "ubtui kept ${kept##*/}"
exit 101
"""
_MERGED = "RUSTDOC_DOCTEST_BIN_PATH"
_OF_ONE_RUN = frozenset({TAG_VARIABLE, "TMPDIR", "UBTUI_WORKER", "PWD", "OLDPWD", "SHLVL", "_"})
_TARGET = re.compile(r"(.*?)^error: (?:doc)?test failed, to rerun pass `([^\n]*)`$", re.MULTILINE | re.DOTALL)
_KEPT = re.compile(r"^ubtui kept (\w+)$", re.MULTILINE)
_FAILED_DOCTEST = re.compile(r"^---- (.*) stdout ----\n(?:(?!---- ).*\n)*?ubtui kept (\w+)$", re.MULTILINE)
_FAILURE = re.compile(r"^---- .* stdout ----$", re.MULTILINE)
_PASSED_DOCTEST = re.compile(r"^test ((.*?) - .*\(line (\d+)\))(?: - should panic)? \.\.\. ok$", re.MULTILINE)


class Binary(NamedTuple):
    name: str  # A doctest's, or else what cargo calls the target.
    argv: Sequence[str]
    folder: str
    env: Mapping[str, str]
    is_doctest: bool = False  # A single one, which only its exit status speaks for.
    should_panic: bool = False


def kept_binaries(folder: Path, output: str) -> list[Binary]:
    """From the output of `cargo test --no-fail-fast`. Empty unless every test went through the keeper."""
    doctests = {key: name for name, key in _FAILED_DOCTEST.findall(output)}
    failed = [(target, _KEPT.findall(said)) for said, target in _TARGET.findall(output)]
    targets = {key: target for target, keys in failed for key in keys}
    binaries = sorted(
        _binaries(folder, doctests, targets, output), key=lambda each: (each.is_doctest, each.name)
    )
    all_compiled = len(doctests) == len(_FAILURE.findall(output)) and all(keys for _, keys in failed)
    # An older cargo runs doctests without the runner, and they pass.
    none_ran = len(_PASSED_DOCTEST.findall(output)) <= sum(each.should_panic for each in binaries)
    return binaries if all_compiled and none_ran else []


def _binaries(
    folder: Path, doctests: Mapping[str, str], targets: Mapping[str, str], output: str
) -> Iterator[Binary]:
    for kept in folder.iterdir():
        binary = _read(kept, f"cargo test {targets.get(kept.name, '--doc')}")
        doctest = kept / "doctest"
        if not doctest.exists():
            yield binary
            continue
        binary = binary._replace(argv=[str(doctest), *binary.argv[1:]])
        if kept.name in doctests:
            yield binary._replace(name=doctests[kept.name], is_doctest=True)
        elif _MERGED.encode() in (code := doctest.read_bytes()):
            # From the 2024 edition on, one harness holds many, and starts itself for each.
            yield binary._replace(env={**binary.env, _MERGED: str(doctest)})
        else:
            yield binary._replace(
                name=_panicking(code, output) or binary.name, is_doctest=True, should_panic=True
            )


def _read(kept: Path, name: str) -> Binary:
    folder, *argv = _words(kept / "start")
    pairs = (word.partition("=") for word in _words(kept / "environment"))
    env = {key: value for key, _, value in pairs if key not in _OF_ONE_RUN and os.environ.get(key) != value}
    return Binary(name, argv, folder, env)


def _words(path: Path) -> list[str]:
    return os.fsdecode(path.read_bytes()).split("\0")[:-1]


def _panicking(code: bytes, output: str) -> str | None:
    """A doctest that should panic has passed, and shown no output. Its `main` is named for its place."""
    for name, file, line in _PASSED_DOCTEST.findall(output):
        if re.sub(r"[^A-Za-z0-9]", "_", f"_doctest_main_{file}_{line}_").encode() in code:
            return str(name)
    return None
