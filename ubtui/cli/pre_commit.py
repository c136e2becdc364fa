"""Running as a hook of the pre-commit framework."""

import os
import sys


def restore_users_environment() -> None:
    """pre-commit activates the environment that it made for ubtui, which would pass for the project's."""
    if not (os.environ.get("PRE_COMMIT") and os.path.basename(sys.prefix).startswith("py_env-")):
        return
    os.environ.pop("VIRTUAL_ENV", None)
    own = os.path.join(sys.prefix, "bin")
    os.environ["PATH"] = os.pathsep.join(folder for folder in os.get_exec_path() if folder != own)
