"""Real projects' graphs, without the cost of starting a process."""

from ubtui.workspace.config import load_settings
from ubtui.workspace.request import Request
from ubtui.workspace.workspace import Workspace

SHOP = {
    "shop/__init__.py": "",
    "shop/domain/__init__.py": "",
    "shop/domain/order.py": "def total(lines):\n    return sum(lines)\n",
    "shop/domain/mailer.py": "import os\nfrom shop.web import routes\n",
    "shop/store/__init__.py": "from shop.domain import order\n",
    "shop/web/__init__.py": "",
    "shop/web/routes.py": "from shop import store\nfrom shop.domain import order\n",
}
LEVELS = '[architecture]\nlevels = [["shop.domain"], ["shop.store"], ["shop.web"]]\n'


def mapped(project, files=None):
    """A view with its architecture."""
    with Workspace(load_settings(project.write(files or {}).root)) as workspace:
        return workspace.measure(Request(duplicates=True, architecture=True))


def imports(project, files):
    """Each as "file:line target", with a `?` if it is type-only."""
    edges = mapped(project, files).architecture.graph.edges
    return [f"{edge.file}:{edge.line} {edge.target}{'?' * edge.type_only}" for edge in edges]


def violations(project, files):
    return [edge[:2] for edge in mapped(project, files).architecture.violations]
