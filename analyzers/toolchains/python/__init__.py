"""Python: pytest or unittest, under the project's own interpreter."""

from collections.abc import Sequence
from pathlib import Path

from analyzers.folders import Nearest
from analyzers.toolchains.base import Suite, SuiteOptions
from analyzers.toolchains.python.suite import PythonSuite, pytest_is_configured

_PROJECT_FILES = ("pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini")
_TEST_FOLDERS = ("tests", "test")


def find_suites(root: Path, sources: Sequence[str], options: SuiteOptions) -> list[Suite]:
    """One suite, unless the root is only a home for projects that are each tested by themselves."""
    projects = Nearest(root, *_PROJECT_FILES).group(sources)
    separate = {folder: files for folder, files in projects.items() if folder and _stands_alone(root, folder)}
    claimed = {file for files in separate.values() for file in files}
    if rest := [source for source in sources if source not in claimed]:
        separate[""] = rest
    return [PythonSuite(root, folder, files, options) for folder, files in sorted(separate.items())]


def _stands_alone(root: Path, folder: str) -> bool:
    home = root / folder
    has_tests = any((home / name).is_dir() for name in _TEST_FOLDERS) or pytest_is_configured(home)
    has_environment = (home / ".venv").is_dir() or (home / "venv").is_dir()
    return has_tests and (has_environment or not pytest_is_configured(root))
