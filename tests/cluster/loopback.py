"""A real Dask scheduler and its workers, each a process with folders of its own, on 127.0.0.1."""

import json
import os
import subprocess
import sys

from tests.support import wait_until

_LOCAL = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
# Dask would otherwise spend more time on watching itself than on these tests.
_QUIET = {
    "DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED": "False",
    "DASK_DISTRIBUTED__ADMIN__TICK__INTERVAL": "1s",
    "DASK_DISTRIBUTED__ADMIN__SYSTEM_MONITOR__INTERVAL": "1h",
    "DASK_DISTRIBUTED__ADMIN__SYSTEM_MONITOR__GIL__ENABLED": "False",
}


class Cluster:
    def __init__(self, folder):
        self.folder = folder
        self.workers = {}
        file = folder / "scheduler.json"
        self.scheduler = self._start("scheduler", "scheduler", "--port", "0", "--scheduler-file", str(file))
        wait_until(lambda: file.exists() and file.read_text().rstrip().endswith("}"))
        self.address = json.loads(file.read_text())["address"]

    def add_workers(self, *names):
        for name in names:
            self.workers[name] = self._start(name, "worker", self.address, "--nthreads", "1", "--no-nanny")
        wait_until(lambda: all("Registered to" in (self.folder / name / "log").read_text() for name in names))

    def kill(self, name):
        worker = self.workers.pop(name)
        worker.kill()
        worker.wait()

    def leftovers(self, name):
        return list((self.folder / name / "cache/ubtui").glob("*"))

    def close(self):
        for name in list(self.workers):
            self.kill(name)
        self.scheduler.kill()
        self.scheduler.wait()

    def _start(self, name, kind, *args):
        home = self.folder / name
        home.mkdir()
        own = {
            "MACHINE": name,
            "VIRTUAL_ENV": sys.prefix,
            "XDG_CACHE_HOME": str(home / "cache"),
            "XDG_CONFIG_HOME": str(home / "config"),
            "DASK_TEMPORARY_DIRECTORY": str(home),
        }
        with (home / "log").open("w") as log:
            return subprocess.Popen(
                [sys.executable, "-m", f"distributed.cli.dask_{kind}", *args, *_LOCAL],
                cwd=home,
                env={**os.environ, **_QUIET, **own},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
