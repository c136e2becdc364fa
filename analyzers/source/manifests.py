"""The package that a file belongs to, for languages whose namespaces start with one."""

from pathlib import Path

from analyzers.languages.linking import Manifest
from analyzers.languages.model import Naming
from analyzers.source.scan import language_for


class Manifests:
    """Reads each manifest once, so it is good for one look at the project."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._found: dict[tuple[str, str], Manifest | None] = {}

    def nearest(self, path: str) -> Manifest | None:
        naming = language_for(path).naming
        return self._look(path.rpartition("/")[0], naming.manifest, naming) if naming.manifest else None

    def _look(self, folder: str, name: str, naming: Naming) -> Manifest | None:
        if (folder, name) not in self._found:
            try:
                package = naming.package((self._root / folder / name).read_text("utf-8-sig", "replace"))
            except (OSError, ValueError):
                package = None
            above = self._look(folder.rpartition("/")[0], name, naming) if folder and not package else None
            self._found[folder, name] = Manifest(folder, package) if package else above
        return self._found[folder, name]
