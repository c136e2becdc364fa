"""ubtui as a stranger gets it: installed into a new environment, and run far from the checkout."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import REPOSITORY

UV = str(Path(sys.executable).with_name("uv"))
SHOW_THEMES = (
    "import importlib.resources as r; print(*sorted(p.stem for p in (r.files('ubtui') / 'themes').iterdir()))"
)


def uv(*arguments):
    subprocess.run([UV, "-q", *arguments], check=True)


def wheel(folder):
    uv("build", "--wheel", "--out-dir", folder, REPOSITORY)
    return next(folder.glob("*.whl"))


def git_url(_):
    if not (REPOSITORY / ".git").exists():
        pytest.skip("not a git checkout")
    return f"git+{REPOSITORY.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_it_installs_with_its_themes_and_probes(project, tmp_path, monkeypatch, source):
    monkeypatch.delenv("XDG_CACHE_HOME")  # uv keeps its downloads there.
    environment = tmp_path / "environment"
    uv("venv", "--python", sys.executable, environment)
    uv("pip", "install", "--python", environment, source(tmp_path))
    project.write(
        {
            "analyzers/__init__.py": "def add(n):\n    return n + 2\n",
            "test_add.py": """
                import unittest, analyzers
                class Add(unittest.TestCase):
                    def test_add(self): self.assertEqual(analyzers.add(2), 4)
            """,
        }
    )

    def run(program, *arguments):
        env = {**os.environ, "XDG_CACHE_HOME": str(tmp_path / "cache"), "VIRTUAL_ENV": str(environment)}
        command = [environment / "bin" / program, *arguments]
        return subprocess.run(command, cwd=project.root, env=env, capture_output=True, text=True)

    mutants = json.loads(run("ubtui", "mutate", "--format", "json").stdout)["mutants"]
    assert [(mutant["status"], mutant["route"]) for mutant in mutants] == [("killed", "fork")] * 2
    assert run("python", "-Ic", SHOW_THEMES).stdout.split() == sorted(
        p.stem for p in REPOSITORY.glob("themes/*")
    )
    assert "ModuleNotFoundError" in run("python", "-Ic", "import themes").stderr
