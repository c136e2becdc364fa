import os
import subprocess
import sys
from pathlib import Path

from tests.cli.samples import TESTED


def test_the_environment_that_pre_commit_makes_for_ubtui_is_not_taken_for_the_projects(project, tmp_path):
    users, hooks = Path(sys.executable).parent, tmp_path / "py_env-python3"
    (hooks / "bin").mkdir(parents=True)
    for name in ("python", "python3"):
        (hooks / "bin" / name).symlink_to(sys.executable)
    as_hook = f"import sys; from ubtui.cli import main; sys.prefix = {str(hooks)!r}; main()"
    env = {"PRE_COMMIT": "1", "VIRTUAL_ENV": str(hooks), "PATH": f"{hooks}/bin:{users}:{os.defpath}"}

    done = subprocess.run(
        [sys.executable, "-c", as_hook, "doctor"],
        cwd=project.write(TESTED).root,
        env={**os.environ, **env, "CONDA_PREFIX": ""},
        capture_output=True,
        text=True,
    )

    assert (done.returncode, f"{users}/python3 " in done.stdout) == (0, True), done.stdout + done.stderr
