"""The project's own Python, and what is installed for it."""

from __future__ import annotations

import contextlib
import os
import re
import shlex
import shutil
import zlib
from functools import cached_property
from pathlib import Path

from analyzers.cache import digest
from analyzers.errors import MeasureError, UsageError

OLDEST = (3, 9)
_ASK_PATHS = "import site; print(*site.getsitepackages(), site.getusersitepackages(), sep='\\n')"
_ADDED_SITE = re.compile(r"""addsitedir\(['"](/.+?)['"]\)""")
_VARIABLES = ("PYTHON", "PYTEST_", "DJANGO_SETTINGS_MODULE", "TZ", "LANG", "LC_ALL")
_IRRELEVANT = (
    "PYTHONDONTWRITEBYTECODE",
    "PYTHONUNBUFFERED",
    "PYTEST_CURRENT_TEST",
    "PYTEST_XDIST",
    "PYTEST_VERSION",
)


class Interpreter:
    def __init__(self, path: Path, origin: str) -> None:
        self.path = path  # Never resolved: a virtual environment is known by the link.
        self.origin = origin

    @cached_property
    def site_folders(self) -> list[Path]:
        prefix = self.path.parent.parent
        with contextlib.suppress(OSError):
            if not re.search(r"system-site-packages\s*=\s*true", (prefix / "pyvenv.cfg").read_text()):
                own = sorted(prefix.glob("lib/*/site-packages"))
                return [*own, *(below for folder in own for below in _layers_below(folder))]
        return [folder for line in self.ask(_ASK_PATHS).splitlines() if (folder := Path(line)).is_dir()]

    @cached_property
    def version(self) -> tuple[int, ...]:
        return tuple(map(int, self.ask("import sys; print('%d %d %d' % sys.version_info[:3])").split()))

    def has(self, package: str) -> bool:
        return any((folder / package).is_dir() for folder in self.site_folders)

    def install_command(self, package: str) -> str:
        installer = "{} -m pip install" if self.has("pip") else "uv pip install --python {}"
        return f"{installer.format(shlex.quote(str(self.path)))} {package}"

    def key(self) -> str:
        """The same for a fresh install of the same packages, so that CI can keep its cache."""
        installed = [_describe(entry) for folder in self.site_folders for entry in _entries(folder)]
        variables = [item for item in os.environ.items() if item[0].startswith(_VARIABLES)]
        variables = [item for item in variables if not item[0].startswith(_IRRELEVANT)]
        return digest(
            repr((os.path.realpath(self.path), sorted(filter(None, installed)), sorted(variables))).encode()
        )

    def ask(self, program: str) -> str:
        from analyzers.execution.process import Command, run

        finished = run(Command([str(self.path), "-c", program], Path("/")), timeout=60)
        if finished.code:
            raise MeasureError(
                f"{self.path} does not run. Name another with --python.", output=finished.output
            )
        return finished.output


def find_interpreter(root: Path, directory: str, named: str | None) -> Interpreter:
    if named:
        return Interpreter(_named(root, named), "set by you")
    home = root / directory
    for prefix, origin in _candidates(root, home):
        if (prefix / "bin/python").exists():
            return Interpreter(prefix / "bin/python", origin)
    if found := shutil.which("python3"):
        return Interpreter(Path(found).absolute(), "python3 on PATH")
    raise MeasureError("Found no Python for the project's tests. Name one with --python.")


def _named(root: Path, named: str) -> Path:
    named = os.path.expanduser(named)
    places = [Path(named).absolute(), root / named] if "/" in named or (root / named).is_dir() else []
    for place in [*places, *(place / "bin/python" for place in places), Path(shutil.which(named) or "")]:
        if place.is_file() and os.access(place, os.X_OK):
            return place.absolute()
    raise UsageError(f"There is no Python interpreter at {named}.")


def _candidates(root: Path, home: Path) -> list[tuple[Path, str]]:
    folders = [
        home,
        *(folder for folder in home.parents if folder.is_relative_to(root) or _is_workspace(folder)),
    ]
    names = filter(None, (os.environ.get("UV_PROJECT_ENVIRONMENT"), ".venv", "venv"))
    own = [(folder / name, "the project's environment") for name in names for folder in folders]
    own.sort(key=lambda candidate: -len(candidate[0].parts))
    poetry = [(prefix, "the project's Poetry environment") for prefix in _poetry_environments(home)]
    active = [
        (Path(prefix), "the active environment")
        for name in ("VIRTUAL_ENV", "CONDA_PREFIX")
        if (prefix := os.environ.get(name))
    ]
    return [*own, *poetry, *active]


def _layers_below(site: Path) -> list[Path]:
    """An environment can lie over another, as that of `uv run --with` does."""
    texts = (file.read_text(errors="replace") for file in sorted(site.glob("*.pth")))
    return [Path(name) for text in texts for name in _ADDED_SITE.findall(text) if os.path.isdir(name)]


def _is_workspace(folder: Path) -> bool:
    return (folder / "uv.lock").exists()


def _poetry_environments(home: Path) -> list[Path]:
    """Poetry names an environment for the project's path. Asking it would take half a second."""
    if not (home / "poetry.lock").exists():
        return []
    from base64 import urlsafe_b64encode
    from hashlib import sha256

    tag = urlsafe_b64encode(sha256(os.fsencode(os.path.realpath(home))).digest()).decode()[:8]
    caches = [
        Path(
            os.environ.get("POETRY_CACHE_DIR")
            or Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "pypoetry"
        ),
        Path.home() / "Library/Caches/pypoetry",
    ]
    folders = (
        [Path(chosen)]
        if (chosen := os.environ.get("POETRY_VIRTUALENVS_PATH"))
        else [cache / "virtualenvs" for cache in caches]
    )
    found = [prefix for folder in folders for prefix in folder.glob(f"*-{tag}-py*")]
    if len(found) != 1 and (poetry := shutil.which("poetry")):
        from analyzers.execution.process import Command, run

        asked = run(Command([poetry, "env", "info", "--path"], home), timeout=60)
        return [Path(line) for line in asked.output.splitlines()[-1:] if not asked.code]
    return found


def _describe(entry: os.DirEntry[str]) -> str:
    """A package's RECORD lists the hash of each of its files."""
    listing = f"{entry.path}/RECORD" if entry.name.endswith(".dist-info") else entry.path
    if listing.endswith(("/RECORD", ".py", ".pth")):
        with contextlib.suppress(OSError), open(listing, "rb", buffering=0) as file:
            return f"{entry.name} {zlib.crc32(file.read())}"
    return "" if entry.name == "__pycache__" else entry.name


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    try:
        return list(os.scandir(folder))
    except OSError:
        return []
