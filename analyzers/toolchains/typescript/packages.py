"""package.json files, and which packages of a workspace depend on which."""

import json
import posixpath
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from analyzers.toolchains.shared import read_manifest

_DEPENDENCY_KINDS = ("dependencies", "devDependencies", "peerDependencies")
_INSTALLERS = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "package-lock.json": "npm"}


class Package(NamedTuple):
    folder: str
    name: str
    scripts: dict[str, str]
    needs: frozenset[str]
    members: tuple[str, ...]  # The patterns of a workspace.

    @classmethod
    def read(cls, root: Path, folder: str) -> "Package":
        manifest = _parse(read_manifest(root / folder / "package.json"))
        scripts = {
            name: text for name, text in _table(manifest.get("scripts")).items() if isinstance(text, str)
        }
        needs = frozenset(name for kind in _DEPENDENCY_KINDS for name in _table(manifest.get(kind)))
        members = (*_listed_members(manifest.get("workspaces")), *_pnpm_members(root / folder))
        return cls(folder, str(manifest.get("name")), scripts, needs, members)

    def workspace(self, root: Path) -> list["Package"]:
        """Its members, if it has any."""
        patterns = [pattern for pattern in self.members if pattern and not pattern.startswith(("!", "/"))]
        found = {path for pattern in patterns for path in _member_manifests(root / self.folder, pattern)}
        folders = {posixpath.normpath(posixpath.join(self.folder, path)) for path in found}
        return [Package.read(root, folder) for folder in sorted(folders - {self.folder, "."})]


def with_dependants(package: Package, workspace: list[Package]) -> list[Package]:
    """The package, then all that use it, the most direct first."""
    found = [package]
    for used in found:
        found += [other for other in workspace if used.name in other.needs and other not in found]
    return found


def install_command(root: Path, folder: str, package: str | None = None) -> str:
    """By the package manager that the project uses."""
    homes = [root / folder, *(root / folder).parents]
    manager = next(
        (name for home in homes for lock, name in _INSTALLERS.items() if (home / lock).exists()), "npm"
    )
    command = f"{manager} add -D {package}" if package else f"{manager} install"
    return f"cd {shlex.quote(folder)} && {command}" if folder else command


def _member_manifests(folder: Path, pattern: str) -> Iterator[str]:
    # `**` would walk every node_modules.
    for depth in ("*", "*/*", "*/*/*") if "**" in pattern else ("",):
        for manifest in folder.glob(f"{pattern.replace('**', depth)}/package.json"):
            if "node_modules" not in (path := manifest.parent.relative_to(folder)).parts:
                yield path.as_posix()


def _listed_members(workspaces: Any) -> list[str]:
    patterns = workspaces.get("packages") if isinstance(workspaces, dict) else workspaces
    return list(map(str, patterns)) if isinstance(patterns, list) else []


def _pnpm_members(folder: Path) -> Iterator[str]:
    listing = False
    for line in read_manifest(folder / "pnpm-workspace.yaml").splitlines():
        if line[:1].isalpha():
            listing = line.startswith("packages:")
        elif listing and line.lstrip().startswith("- "):
            yield line.partition("#")[0].strip(" -'\"")


def _parse(text: str) -> dict[str, Any]:
    try:
        return _table(json.loads(text))
    except ValueError:
        return {}


def _table(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
