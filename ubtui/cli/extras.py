"""The optional parts of ubtui, and how to add one to this very installation."""

import shlex
import sys
from importlib.util import find_spec
from pathlib import Path

# An extra's name, and the package that it brings.
_PACKAGES = {"mcp": "mcp", "cluster": "distributed"}


def command_to_install(extra: str) -> str | None:
    """None if it is there. A bare `pip` is no advice: under pipx or uv it belongs to another environment."""
    package = _PACKAGES[extra]
    if find_spec(package):
        return None
    from importlib.metadata import requires

    from analyzers.toolchains.python.interpreter import Interpreter

    requirement = next(line.partition(";")[0] for line in requires("ubtui") or () if line.startswith(package))
    if Path(sys.prefix, "pipx_metadata.json").exists():
        return shlex.join(["pipx", "inject", Path(sys.prefix).name, requirement])
    return Interpreter(Path(sys.executable), "ubtui's own").install_command(shlex.quote(requirement))
