"""What git knows about the project: what changed, and what a file used to be. Nothing here writes."""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from analyzers.errors import MeasureError
from analyzers.folders import repository_of

_HUNK = re.compile(rb"^@@ -\d+(?:,(\d+))? \+(\d+)(?:,(\d+))? @@", re.MULTILINE)
# Added and removed lines ("-" for a binary file), then the path, or the two paths of a rename.
_LISTED_FILE = re.compile(rb"([\d-]+)\t([\d-]+)\t(?:\0([^\0]+)\0)?([^\0]+)\0")
_SUBMODULE_MODE = "160000"
_FATAL = 128
_NOT_FOUND = 127

Lines = frozenset[int] | None  # None: the whole file.


class GitError(MeasureError):
    """A command exits with its `status`."""

    def __init__(self, message: str, status: int = _FATAL, *, fix: str | None = None) -> None:
        super().__init__(message, fix=fix)
        self.status = status


class Changes(NamedTuple):
    """The work tree against one commit: staged, unstaged and untracked alike."""

    revision: str | None  # None before the first commit.
    lines: dict[str, Lines]
    deleted: set[str]
    former_names: dict[str, str]


def touches(changed: Mapping[str, Lines], path: str, first: int, last: int) -> bool:
    lines = changed.get(path, frozenset())
    return lines is None or not lines.isdisjoint(range(first, last + 1))


def changed_lines(root: Path, base: str | None = None) -> dict[str, Lines]:
    """Lines that differ from HEAD, or from the merge base with `base`. A deletion marks the line above it."""
    return changes(root, base).lines


def changes(root: Path, base: str | None = None) -> Changes:
    found = _changes_since(root, _starting_point(root, base))
    if not (found.lines or found.deleted) and _attempt(root, "check-ignore", "."):
        raise GitError(f"{root} is ignored by the repository around it, so git cannot tell what changed.")
    return found


def file_at(root: Path, revision: str, path: str) -> bytes | None:
    return _attempt(root, "cat-file", "--end-of-options", "blob", f"{revision}:./{path}")


def describe(root: Path) -> str | None:
    """The branch or commit, starred when there are changes. None without git."""
    try:
        status = _paths(root, "status", "--porcelain=v2", "--branch", "-z", "--", ".")
    except GitError:
        return None
    headers = dict(line[2:].split(" ", 1) for line in status if line.startswith("# "))
    name = headers["branch.oid"][:7] if headers["branch.head"] == "(detached)" else headers["branch.head"]
    return name + "*" * (len(status) > len(headers))


def path_in_repository(root: Path) -> str:
    """Where the root lies in its repository, such as `packages/shop/`. Empty at the top, or without git."""
    if (root / ".git").exists():
        return ""
    return os.fsdecode(_attempt(root, "rev-parse", "--show-prefix") or b"").removesuffix("\n")


def list_files(folder: Path, *options: str) -> list[str]:
    """`git ls-files`, also outside a repository, where an empty one makes git apply the ignore files."""
    if repository_of(folder):
        return _paths(folder, "ls-files", "-z", *options)
    from tempfile import TemporaryDirectory

    with TemporaryDirectory() as empty:
        _git(folder, "init", "--quiet", "--bare", empty)
        return _paths(folder, f"--git-dir={empty}", "--work-tree=.", "ls-files", "-z", *options)


def _starting_point(root: Path, base: str | None) -> str | None:
    if base is None:
        return _commit(root, "HEAD")
    target = _commit(root, base)
    if target is None:
        raise GitError(f"Git does not know the revision {base!r}.", fix="git fetch origin")
    if fork := _attempt(root, "merge-base", target, "HEAD"):
        return fork.decode().strip()
    if _git(root, "rev-parse", "--is-shallow-repository").strip() == b"true":
        message = f"This clone is too shallow to hold the merge base with {base!r}."
        raise GitError(message, fix="git fetch --unshallow")
    raise GitError(f"HEAD and {base!r} have no commit in common.")


def _commit(root: Path, revision: str) -> str | None:
    try:
        found = _git(root, "rev-parse", "--quiet", "--verify", "--end-of-options", f"{revision}^{{commit}}")
    except GitError as error:
        if error.status == 1:
            return None
        raise
    return found.decode().strip()


def _changes_since(root: Path, revision: str | None) -> Changes:
    found = Changes(revision, {}, set(), {})
    if revision:
        _add_tracked(root, revision, found)
    also_staged = () if revision else ("--cached",)
    for path in _paths(root, "ls-files", "-z", "--others", "--exclude-standard", *also_staged):
        if (root / path).is_file():
            found.lines[path] = None
    if revision and found.deleted:
        _cancel_unstaged_moves(root, revision, found)
    for folder in _submodules(root):
        _add_submodule(root, folder, found)
    return found


def _add_tracked(root: Path, revision: str, found: Changes) -> None:
    # Plumbing, because `git diff` obeys the user's settings and locks the index whatever it is told.
    options = ("--numstat", "-z", "--patch", "--unified=0", "--find-renames", "--ignore-submodules=all")
    output = _git(root, "diff-index", *options, "--relative", revision, "--")
    listing, _, patch = output.partition(b"\0\0")
    hunks = _HUNK.finditer(patch)
    for added, removed, former, name in _LISTED_FILE.findall(listing + b"\0"):
        path = os.fsdecode(name)
        lines = None if added == b"-" else _take_lines(hunks, int(added) + int(removed))
        if former:
            found.former_names[path] = os.fsdecode(former)
        if not os.path.lexists(root / path):
            found.deleted.add(path)
        elif lines != frozenset():
            found.lines[path] = lines


def _take_lines(hunks: Iterator[re.Match[bytes]], size: int) -> frozenset[int]:
    """The next file's hunks, told by their size, because a patch's own headers quote unusual names."""
    lines: set[int] = set()
    while size > 0:
        removed, start, added = map(int, next(hunks).groups(b"1"))
        lines.update(range(start, start + added) or [max(start, 1)])
        size -= added + removed
    return frozenset(lines)


def _cancel_unstaged_moves(root: Path, revision: str, found: Changes) -> None:
    """After a plain `mv`, git sees a deletion and an untracked file."""
    new = [path for path, lines in found.lines.items() if lines is None and (root / path).is_file()]
    sizes = {path: str((root / path).stat().st_size) for path in new}
    for entry in _paths(root, "ls-tree", "-r", "-l", "-z", revision) if new else ():
        details, former = entry.split("\t", 1)
        alike = [path for path in sizes if former in found.deleted and sizes[path] == details.split()[-1]]
        _cancel_move(root, revision, former, alike, found)


def _cancel_move(root: Path, revision: str, former: str, candidates: list[str], found: Changes) -> None:
    for path in candidates:
        if path in found.lines and (root / path).read_bytes() == file_at(root, revision, former):
            del found.lines[path]
            found.deleted.remove(former)
            found.former_names[path] = former
            return


def _submodules(root: Path) -> list[str]:
    if not (root / ".gitmodules").exists():
        return []
    entries = _paths(root, "ls-files", "-z", "--stage")
    folders = [entry.split("\t", 1)[1] for entry in entries if entry.startswith(_SUBMODULE_MODE)]
    return [folder for folder in folders if (root / folder / ".git").exists()]


def _add_submodule(root: Path, folder: str, found: Changes) -> None:
    recorded = found.revision and _attempt(root, "rev-parse", "--verify", f"{found.revision}:./{folder}")
    inner = _changes_since(
        root / folder, _commit(root / folder, recorded.decode().strip()) if recorded else None
    )
    found.lines.update({f"{folder}/{path}": lines for path, lines in inner.lines.items()})
    found.deleted.update(f"{folder}/{path}" for path in inner.deleted)
    for path, former in inner.former_names.items():
        found.former_names[f"{folder}/{path}"] = f"{folder}/{former}"


def _paths(root: Path, *args: str) -> list[str]:
    return [os.fsdecode(name) for name in _git(root, *args).split(b"\0") if name]


def _attempt(root: Path, *args: str) -> bytes | None:
    try:
        return _git(root, *args)
    except GitError:
        return None


def _git(root: Path, *args: str) -> bytes:
    try:
        import git
    except ImportError as error:
        raise GitError("Git is not installed, so ubtui cannot tell what changed.", _NOT_FOUND) from error

    # A hook's variables name the repository as seen from its top, which need not be the root.
    # The last one would overrule `--unified`.
    unset = ("-u", "GIT_DIR", "-u", "GIT_WORK_TREE", "-u", "GIT_INDEX_FILE", "-u", "GIT_DIFF_OPTS")
    status, output, complaint = git.Git(root).execute(
        ["env", *unset, git.Git.GIT_PYTHON_GIT_EXECUTABLE, *args],
        env={"GIT_OPTIONAL_LOCKS": "0"},
        with_extended_output=True,
        with_exceptions=False,
        stdout_as_string=False,
        strip_newline_in_stdout=False,
    )
    if status and "not a git repository" in complaint:
        raise GitError(f"{root} is not in a git repository, so ubtui cannot tell what changed.", status)
    if status:
        raise GitError(f"git {args[0]} failed: {' '.join(complaint.split())}", status)
    return bytes(output)
