"""What a test does beyond its own memory: the files, processes and sockets that it uses."""

from __future__ import annotations

import contextlib
import os
import sys
from collections.abc import Callable, Sequence
from types import FrameType
from typing import Any

from . import wire
from .project import MANIFEST_VARIABLE, Project
from .wire import CHANCY, SHARES, SPAWNS, UNSEEN

CHILDREN_FOLDER = os.path.join(os.path.dirname(os.path.dirname(os.path.abspath(__file__))), "children")

_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_APPEND
_CHANGES = "os.remove os.rmdir os.mkdir os.chmod os.truncate os.utime shutil.rmtree".split()
_MOVES = "os.rename os.link os.symlink".split()
_SPAWNS = "os.fork os.forkpty os.system os.posix_spawn os.exec _posixsubprocess.fork_exec".split()
# These read source only to show it or to load it, and list folders only to find modules.
_MACHINERY = ("linecache", "tokenize", "coverage", "ubtui_probe")
_FINDERS = ("importlib._bootstrap", "_frozen_importlib", "importlib.metadata", "importlib_metadata")
_HARMLESS = ("/__pycache__", "/.hypothesis", "/.pytest_cache", "/.benchmarks")
_SPAWN_FLAGS = (wire.COPY_DIRTY, wire.TEMPORARY_DIRTY, wire.SPAWNED)


class Audit:
    def __init__(self, project: Project) -> None:
        self.reads: set[str] = set()
        self.traits: set[str] = set()
        self.written: set[str] = set()  # In the copy.
        self.loading = False  # The runner itself reads the whole project then, which no test depends on.
        self._project = project
        self._temporary = os.environ.get("TMPDIR", "/tmp") + "/"
        self._serves = False
        self._handlers: dict[str, Callable[..., None]] = {
            "open": self._open,
            "os.listdir": self._list,
            "os.scandir": self._list,
            "sqlite3.connect": self._connect_database,
            "subprocess.Popen": self._popen,
            "socket.bind": self._bind,
            "socket.connect": self._connect,
            "object.__getattr__": self._inspect,
            "cpython.run_file": lambda path: self._read(_absolute(path)),
            "_thread.start_new_thread": self._start_thread,
            "_thread.start_joinable_thread": self._start_thread,
            **dict.fromkeys(_CHANGES, lambda path, *_: self._write(_absolute(path))),
            **dict.fromkeys(_MOVES, self._move),
            **dict.fromkeys(_SPAWNS, self._spawn),
        }

    def install(self) -> None:
        sys.addaudithook(self.hear)
        sys.meta_path.insert(0, self)
        import inspect  # Not at the top, where it would slow each child interpreter.

        # No audit event tells of these.
        _spy_on(inspect, "getsourcelines", self._read_source)
        _spy_on(os, "stat", self._stat)
        _spy_on(__import__("_posixsubprocess"), "fork_exec", self._spawn)

    def hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in self._handlers:
            self._handlers[event](*arguments)

    def find_spec(self, name: str, *_: object, **__: object) -> None:
        """Finds nothing. A file of this name, should one appear, would change what the import does."""
        if self._is_asked_by_project():
            self.reads.add(f"module:{name.rpartition('.')[2]}")

    def take(self) -> tuple[set[str], set[str]]:
        taken = self.reads, self.traits
        self.reads, self.traits = set(), set()
        return taken

    def forget_fork(self) -> None:
        """The fork that made this process is not a test's doing."""
        self.take()
        for flag in _SPAWN_FLAGS:
            self._project.status[flag] = 0

    def _open(self, path: object, mode: object, flags: int) -> None:
        if isinstance(path, int) or _caller().startswith(_MACHINERY):
            return
        if flags & _WRITING:
            self._write(_absolute(path))
        if not flags & (os.O_WRONLY | os.O_TRUNC):
            self._read(_absolute(path))

    def _read(self, filename: str) -> None:
        path = self._project.relative(filename)
        if path is not None and not _is_harmless(filename) and self._is_asked_by_project():
            self.reads.add(f"file:{path}")
            if file := self._project.file(path):
                file.slots[wire.INSPECTED] = 1

    def _read_source(self, subject: Any = None, **_: object) -> None:
        import inspect

        with contextlib.suppress(TypeError, ValueError, OSError):
            self._read(_absolute(inspect.getfile(inspect.unwrap(subject))))

    def _stat(self, target: object = None, *_: object, **__: object) -> None:
        filename = _absolute(target)
        path = self._project.relative(filename)
        if path and not _is_harmless(filename) and self._is_asked_by_project():
            self.reads.add(f"exists:{path}" if path.endswith(".py") else f"file:{path}")

    def _list(self, target: object) -> None:
        path = self._project.relative(_absolute("." if target is None else target))
        if path is not None and not _caller().startswith(_FINDERS) and self._is_asked_by_project():
            self.reads.add(f"folder:{path}")

    def _write(self, filename: str) -> None:
        if not filename or filename.startswith(("/dev/", self._project.cache)) or _is_harmless(filename):
            return
        status = self._project.status
        if f"{filename}/".startswith(self._temporary):
            status[wire.TEMPORARY_DIRTY] = 1
        elif self._project.relative(filename) is not None:
            status[wire.COPY_DIRTY] = 1
            self.written.add(filename)
        elif _can_be_written(filename) and self._is_asked_by_project():
            self.traits.update((SHARES, CHANCY))

    def _move(self, source: object, target: object, *_: object) -> None:
        self._write(_absolute(source))
        self._write(_absolute(target))

    def _connect_database(self, path: object) -> None:
        if "memory" not in str(path):
            self._read(_absolute(path))
            self._write(_absolute(path))

    def _spawn(self, *_: object, **__: object) -> None:
        self.traits.update((SPAWNS, CHANCY))
        for flag in _SPAWN_FLAGS:
            self._project.status[flag] = 1

    def _popen(self, executable: object, arguments: Any, cwd: object, env: Any) -> None:
        self._spawn()
        words = (
            [str(word) for word in arguments] if isinstance(arguments, (list, tuple)) else [str(arguments)]
        )
        if _is_python(words) and not _can_report(words, os.environ if env is None else env):
            self.traits.add(UNSEEN)

    def _bind(self, socket: object, address: Any) -> None:
        self._serves = True
        self.traits.add(CHANCY)
        if isinstance(address, tuple) and address[1:2] != (0,):
            self.traits.add(SHARES)

    def _connect(self, *_: object) -> None:
        self.traits.update((CHANCY,) if self._serves else (CHANCY, SHARES))

    def _start_thread(self, *_: object) -> None:
        self.traits.add(CHANCY)

    def _inspect(self, function: Any, name: str) -> None:
        if name.endswith("defaults__") and not _caller().startswith(_MACHINERY):
            code = function.__code__
            file = self._project.file(self._project.relative(code.co_filename))
            is_marked = file and file.is_source and file.path not in self._project.unmarked
            if file and is_marked and (region := file.region_of(code)):
                file.slots[region.first_slot + wire.INSPECTED] = 1

    def _is_asked_by_project(self) -> bool:
        frame: FrameType | None = sys._getframe()
        while self.loading and frame and not frame.f_code.co_filename.startswith(self._project.top):
            frame = frame.f_back
        return frame is not None


class _Spy:
    """Not a function, which a class that holds it would turn into a method."""

    def __init__(self, original: Callable[..., Any], listener: Callable[..., None]) -> None:
        self.__wrapped__ = original
        self.__name__ = original.__name__
        self._listener = listener

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        self._listener(*arguments, **keywords)
        return self.__wrapped__(*arguments, **keywords)


def _spy_on(module: object, name: str, listener: Callable[..., None]) -> None:
    spy = _Spy(getattr(module, name), listener)
    setattr(module, name, spy)
    for supported in (os.supports_fd, os.supports_dir_fd, os.supports_follow_symlinks):
        if spy.__wrapped__ in supported:
            supported.add(spy)


def _absolute(path: Any, normal: Any = os.path.normpath, cwd: Any = os.getcwd) -> str:
    """Empty for what is not a path. The defaults keep it working while a test mocks `os`."""
    try:
        text = os.fsdecode(path)
        return str(normal(text if text.startswith("/") else f"{cwd()}/{text}"))
    except (TypeError, ValueError, OSError):
        return ""


def _caller() -> str:
    """The module that raised the event, as seen from a handler."""
    try:
        return str(sys._getframe(3).f_globals.get("__name__"))
    except ValueError:
        return ""


def _can_be_written(filename: str) -> bool:
    """Tests of error handling aim at folders that are not there."""
    return os.path.isdir(os.path.dirname(filename)) and not os.path.isdir(filename)


def _is_harmless(filename: str) -> bool:
    return any(part in filename for part in _HARMLESS)


def _is_python(words: Sequence[str]) -> bool:
    beside_interpreter = os.path.dirname(sys.executable)
    return any("python" in word or ".py" in word or word.startswith(beside_interpreter) for word in words[:3])


def _can_report(words: Sequence[str], env: Any) -> bool:
    isolated = any(word[:1] == "-" and word[1:].isalpha() and set(word) & set("IES") for word in words[1:3])
    return not isolated and MANIFEST_VARIABLE in env and CHILDREN_FOLDER in env.get("PYTHONPATH", "")
