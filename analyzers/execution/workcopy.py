"""A disposable copy of the project, kept equal to a snapshot by touching only what differs."""

from __future__ import annotations

import contextlib
import marshal
import os
import shutil
import stat
from collections.abc import Iterator
from pathlib import Path

from analyzers.cache import digest
from analyzers.errors import MeasureError, Outdated
from analyzers.execution.tree import BYTECODE_FOLDER, DEPENDENCY_FOLDER, Entry, Tree, is_hashed

_GIT_STATE = ("HEAD", "index", "packed-refs", "shallow")
# Left alone by a repair: they are the copy's own, and only make it faster.
_KEPT = frozenset({BYTECODE_FOLDER, ".git", ".gradle", ".cpcache"})


class WorkCopy:
    def __init__(self, home: Path, tree: Tree) -> None:
        # The project keeps its folder name, which some builds and tests rely on.
        self.top = home / "copy" / tree.top.name
        self.root = self.top / tree.root.relative_to(tree.top)
        self.original = tree.top
        self._tree = tree
        self._ledger_path = home / "copied"
        self._ledger: dict[str, tuple[str, int, int]] = {}  # Path to digest, change time and size as written.
        self._checked = False
        with contextlib.suppress(OSError, ValueError, EOFError, TypeError):
            self._ledger = dict(marshal.loads(self._ledger_path.read_bytes()))

    def sync(self, tree: Tree) -> None:
        """Follow the user's edits. The first call also undoes whatever an earlier run left."""
        previous, self._tree = self._tree, tree
        if not self._checked or previous.entries.keys() != tree.entries.keys():
            self._checked = False
            self.repair()
            self._mirror_repository()
        elif tree is not previous:
            self._checked = False
            for path, entry in tree.entries.items():
                if entry.digest != previous.entries[path].digest:
                    self._copy(path, entry)
        self._checked = True

    def repair(self, keep: frozenset[str] = frozenset()) -> None:
        """Undo what the tests did to the copy, but for the stray files in `keep`."""
        self.root.mkdir(parents=True, exist_ok=True)
        for stray in self.strays() - keep:
            remove(self.root / stray)
        for path in sorted(self._tree.entries):
            entry = self._tree.entries[path]
            if not self._is_intact(path, entry):
                self._copy(path, entry)

    def strays(self) -> frozenset[str]:
        """What is in the copy and not in the project."""
        depth = len(self._tree.root.relative_to(self._tree.top).parts)
        folders = [path + "/" for path, entry in self._tree.entries.items() if entry.kind == "folder"]
        found = set()
        for folder in ["../" * level for level in range(depth + 1)] + folders:
            with contextlib.suppress(OSError):
                found |= {folder + name for name in os.listdir(f"{self.root}/{folder}") if name not in _KEPT}
        way_down = {
            "../" * (level + 1) + name for level, name in enumerate(self.root.parts[: -depth - 1 : -1])
        }
        return frozenset(found - self._tree.entries.keys() - self._tree.left_out - way_down)

    def counterpart(self, real: Path) -> Path | None:
        """Where a real path is in the copy, if it is."""
        inside = os.path.relpath(real, self._tree.root)
        copied = inside in self._tree.entries or (
            real.is_relative_to(self.original) and self._tree.root.is_relative_to(real)
        )
        return Path(os.path.normpath(self.root / inside)) if copied else None

    def read(self, path: str) -> bytes:
        return (self.root / path).read_bytes()

    @contextlib.contextmanager
    def edited(self, path: str, content: bytes) -> Iterator[None]:
        original = self.read(path)
        self._write(path, content)
        try:
            yield
        finally:
            (self.root / path).parent.mkdir(parents=True, exist_ok=True)
            self._write(path, original)
            self._note(path, self._tree.entries[path])

    def close(self) -> None:
        with contextlib.suppress(OSError):
            self._ledger_path.write_bytes(marshal.dumps(self._ledger))

    def _is_intact(self, path: str, entry: Entry) -> bool:
        try:
            status = os.lstat(f"{self.root}/{path}")
        except OSError:
            return False
        if entry.kind == "folder":
            return stat.S_ISDIR(status.st_mode)
        if entry.kind == "dependencies":
            return self._ledger.get(path, ("",))[0] == entry.digest
        return self._ledger.get(path) == (entry.digest, status.st_ctime_ns, status.st_size)

    def _copy(self, path: str, entry: Entry) -> None:
        source, target = self._tree.root / path, self.root / path
        try:
            remove(target)
            if entry.kind == "folder":
                target.mkdir()
            elif entry.kind == "dependencies":
                self._link_dependencies(source, target)
            elif entry.kind == "environment":
                target.symlink_to(source)
            elif entry.kind == "link":
                target.symlink_to(self._link_target(source))
            else:
                self._copy_file(path, entry)
            self._note(path, entry)
        except FileNotFoundError as error:
            raise Outdated from error
        except OSError as error:
            raise MeasureError(f"Cannot copy {path} to {self.root}: {error.strerror}.") from error

    def _copy_file(self, path: str, entry: Entry) -> None:
        source = self._tree.root / path
        if is_hashed(entry):
            content = source.read_bytes()
            if digest(content) != entry.digest:
                raise Outdated
            self._write(path, content)
        else:
            shutil.copyfile(source, self.root / path)
        os.chmod(self.root / path, stat.S_IMODE(source.stat().st_mode) | stat.S_IWUSR)

    def _write(self, path: str, content: bytes) -> None:
        target = f"{self.root}/{path}"
        if os.path.islink(target):
            os.unlink(target)  # Writing through it could reach the user's own file.
        # Truncating first would make some file systems flush to disk, at a cost greater than most kills.
        with open(os.open(target, os.O_WRONLY | os.O_CREAT, 0o666), "wb") as file:
            file.write(content)
            file.truncate()
        # Bytecode is checked by size and whole seconds, which an edit can leave as they were.
        folder, name = os.path.split(target)
        with contextlib.suppress(OSError):
            for compiled in os.listdir(f"{folder}/{BYTECODE_FOLDER}"):
                if compiled.partition(".")[0] == name.partition(".")[0]:
                    os.unlink(f"{folder}/{BYTECODE_FOLDER}/{compiled}")

    def _note(self, path: str, entry: Entry) -> None:
        status = os.lstat(f"{self.root}/{path}")
        self._ledger[path] = (entry.digest, status.st_ctime_ns, status.st_size)

    def _link_target(self, source: Path) -> Path:
        """Into the copy if the link leads to something copied, else to the real thing."""
        target = Path(os.path.realpath(source))
        return self.counterpart(target) or target

    def _link_dependencies(self, source: Path, target: Path) -> None:
        """One link per package, so that workspace packages resolve to the copy and caches stay private."""
        target.mkdir()
        for package in source.iterdir():
            if package.name.startswith("@") and not package.is_symlink() and package.is_dir():
                self._link_dependencies(package, target / package.name)
            elif not package.name.startswith((".cache", ".vite")) or source.name != DEPENDENCY_FOLDER:
                (target / package.name).symlink_to(
                    self._link_target(package) if package.is_symlink() else package
                )

    def _mirror_repository(self) -> None:
        """A repository of the copy's own that borrows the real one's objects, for tests that ask git."""
        real, own = self._tree.top / ".git", self.top / ".git"
        remove(own)
        if not real.is_dir():
            return
        with contextlib.suppress(OSError):
            (own / "objects/info").mkdir(parents=True)
            (own / "objects/info/alternates").write_bytes(os.fsencode(real / "objects") + b"\n")
            shutil.copytree(real / "refs", own / "refs")
            for name in _GIT_STATE:
                if (real / name).exists():
                    shutil.copyfile(real / name, own / name)


def remove(path: Path) -> None:
    """Whatever it is, even if a test took its permissions away."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path, ignore_errors=True)
        if path.exists():
            _unlock(path)
            shutil.rmtree(path, ignore_errors=True)
    else:
        with contextlib.suppress(FileNotFoundError, NotADirectoryError):
            path.unlink()


def _unlock(folder: Path) -> None:
    with contextlib.suppress(OSError):
        folder.chmod(0o700)
        for child in folder.iterdir():
            if child.is_dir() and not child.is_symlink():
                _unlock(child)
