"""A small project to try ubtui on. Its faults are deliberate."""

import contextlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

_PROJECT = Path(__file__).with_name("project")


@contextlib.contextmanager
def scratch_copy() -> Iterator[Path]:
    """Its tests need nothing installed, and run under ubtui's own interpreter."""
    with tempfile.TemporaryDirectory(prefix="ubtui-demo-", ignore_cleanup_errors=True) as folder:
        root = Path(folder).resolve() / "shop"
        shutil.copytree(
            _PROJECT, root, ignore=shutil.ignore_patterns("__pycache__"), copy_function=shutil.copyfile
        )
        (root / "ubtui.toml").write_text(f"python = {json.dumps(sys.executable, ensure_ascii=False)}\n")
        _commit(root)
        yield root


def _commit(root: Path) -> None:
    """So that the keys which compare with git have something to show. The demo also works without."""
    env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    env |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_SYSTEM": os.devnull}
    git = ["git", "-c", "user.name=Demo", "-c", "user.email=demo@example.com"]
    with contextlib.suppress(OSError):
        for arguments in (["init", "-b", "main"], ["add", "."], ["commit", "-m", "Open the shop"]):
            subprocess.run([*git, *arguments], cwd=root, env=env, capture_output=True, check=False)
