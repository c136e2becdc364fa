"""Real full and read-only file systems, mounted where only the test can see them."""

import json
import shlex
import shutil
import subprocess
import sys

import pytest

from tests.faults.samples import SUMS, VERDICTS, statuses
from tests.support import UBTUI

MUTATE = shlex.join([UBTUI, "mutate", "--format=json", f"--python={sys.executable}"])


@pytest.fixture
def shell(project):
    """Runs commands in the project, in a mount namespace that lasts for the test."""
    if not shutil.which("unshare") or subprocess.run(["unshare", "-rm", "true"]).returncode:
        pytest.skip("this system has no mount namespaces for users")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(["unshare", "-rm", "sh", "-c", "echo; read _"], **pipes) as holder:
        holder.stdout.readline()

        def run(command, status=0):
            enter = ["nsenter", "-t", str(holder.pid), "-U", "-m", "--preserve-credentials"]
            argv = [*enter, "sh", "-c", f'cd "$0" && {command}', project.root]
            done = subprocess.run(argv, capture_output=True, text=True)
            assert done.returncode == status, done.stderr
            assert "Traceback" not in done.stderr
            return done

        yield run


def test_tests_that_fail_for_lack_of_room_kill_no_mutant(project, shell, tmp_path, monkeypatch):
    (disk := tmp_path / "disk").mkdir()
    monkeypatch.setenv("XDG_CACHE_HOME", str(disk))
    # As the survivor's turn comes, a download fills the disk.
    script = f"""
        if [ -n "$DOWNLOAD" ] && ! grep -q 'n - 2' sums.py; then cat /dev/zero > {disk}/download; fi
        echo notes > "$TMPDIR/notes" && exec {sys.executable} -m unittest
    """
    project.write({**SUMS, "check.sh": script})
    shell(f"mount -t tmpfs -o size=4m tmpfs {disk}")
    mutate = f"{MUTATE} --test-command 'sh check.sh'"
    for _ in ("as it fills", "once it is full"):
        full = shell(f"DOWNLOAD=1 {mutate}", status=2)
        assert statuses(json.loads(full.stdout)) == {"add": "killed", "other": "pending"}
        assert "is full" in full.stderr or "No space left" in full.stderr
    assert statuses(json.loads(shell(f"rm {disk}/download; {mutate}", status=3).stdout)) == VERDICTS


def test_a_full_checkout_loses_neither_its_baseline_nor_its_cache(project, shell, tmp_path):
    shutil.copytree(project.write(SUMS).root, tmp_path / "files")
    shell('mount -t tmpfs -o size=2m tmpfs "$0"')
    shell(f"cp {tmp_path}/files/* . && {MUTATE}", status=3)
    record = f"{UBTUI} baseline --gate mutants --python {sys.executable}"
    before = shell(f"{record} && ls -A && cat ubtui-baseline.json").stdout.partition("Commit it.\n")[2]
    shell("cat /dev/zero > download", status=1)
    assert "No space left" in shell(record, status=4).stderr
    assert shell("rm download && ls -A && cat ubtui-baseline.json").stdout == before
    assert all(it["cached"] for it in json.loads(shell(MUTATE, status=3).stdout)["mutants"])


def test_a_read_only_checkout_is_measured(project, shell):
    project.write(SUMS).commit()
    shell('mount --bind "$0" "$0" && mount -o remount,bind,ro "$0"')
    done = shell(MUTATE, status=3)
    assert statuses(json.loads(done.stdout)) == VERDICTS
    assert "note: Cannot write to .metrics/: Read-only file system." in done.stderr
    assert "add" in shell(f"{UBTUI} crap --no-coverage").stdout
    shell(f"{UBTUI} dry --changed")


def test_a_folder_that_a_test_locked_is_still_cleared_away(project, shell):
    project.write({"left/inner/notes.txt": ""})
    remove = "import pathlib, analyzers.execution.workcopy as it; it.remove(pathlib.Path('left'))"
    # With no user mapped, not even root is above the permissions.
    shell("chmod 0 left/inner left && ! unshare -U ls left")
    shell(shlex.join(["unshare", "-U", sys.executable, "-c", remove]))
    assert not (project.root / "left").exists()
