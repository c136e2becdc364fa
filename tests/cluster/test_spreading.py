import contextlib
import json
import os
import shutil
import socket
import subprocess
import sys

import psutil
import pytest

from tests.cluster.loopback import Cluster
from tests.support import UBTUI, wait_until

IMPATIENT = {"DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT": "2s"}
SHOP = """
    def total(price, count):
        if count > 10:
            return price * count - 5
        return price * count

    def is_cheap(price):
        return price < 3 or price == 100

    def unused(price):
        return price + 1
"""
# On a worker, a failing test says where it is, and then waits for as long as the file `hold` exists.
TESTS = """
    import os, pathlib, time, unittest
    import shop

    class Shop(unittest.TestCase):
        def test_shop(self):
            right = (shop.total(2, 3), shop.total(2, 20), shop.is_cheap(1)) == (6, 35, True)
            if not right and "MACHINE" in os.environ:
                signals = pathlib.Path({signals!r})
                (signals / os.environ["MACHINE"]).write_text(os.getcwd())
                while (signals / "hold").exists():
                    time.sleep(0.05)
            self.assertTrue(right)
"""


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with contextlib.closing(Cluster(tmp_path_factory.mktemp("cluster"))) as started:
        started.add_workers("steady")
        yield started


@pytest.fixture
def signals(tmp_path):
    (tmp_path / "signals").mkdir()
    return tmp_path / "signals"


@pytest.fixture
def shop(project, signals):
    return project.write(
        {
            "shop.py": SHOP,
            "tests/test_shop.py": TESTS.format(signals=str(signals)),
            "ubtui.toml": "max_workers = 2\ntimeout_factor = 1000",
            ".gitignore": "secret.txt",
            "secret.txt": "key",
        }
    )


@contextlib.contextmanager
def running(project, address):
    argv = [UBTUI, "mutate", "--scheduler", address, "--format", "json"]
    env = {**os.environ, "VIRTUAL_ENV": sys.prefix}
    with subprocess.Popen(argv, cwd=project.root, env=env, stdout=subprocess.PIPE, text=True) as client:
        try:
            yield client
        finally:
            client.kill()


def statuses(document):
    return {mutant["id"]: mutant["status"] for mutant in document["mutants"]}


def still_running(processes):
    def runs(process):
        with contextlib.suppress(psutil.NoSuchProcess):
            return process.status() != psutil.STATUS_ZOMBIE

    return list(filter(runs, processes))


def test_verdicts_equal_a_local_run_though_a_worker_dies_and_last_until_an_edit(cluster, shop, signals):
    cluster.add_workers("doomed")
    (signals / "hold").touch()
    with running(shop, cluster.address) as client:
        wait_until(lambda: (signals / "steady").exists() and (signals / "doomed").exists(), 120)
        unpacked = {path.name for path in (cluster.folder / "doomed").glob("cache/*/guest-*/*/*/*")}
        orphans = psutil.Process(cluster.workers["doomed"].pid).children(recursive=True)
        cluster.kill("doomed")
        wait_until(lambda: not still_running(orphans) and not cluster.leftovers("doomed"))
        (signals / "hold").unlink()
        spread = statuses(json.loads(client.communicate(timeout=120)[0]))

    assert client.returncode == 3
    assert orphans and "shop.py" in unpacked and "secret.txt" not in unpacked
    assert (signals / "steady").read_text().startswith(str(cluster.folder / "steady"))
    assert set(spread.values()) == {"killed", "survived", "uncovered"}

    (signals / "steady").unlink()
    assert statuses(shop.json("mutate", "--scheduler", cluster.address)) == spread
    assert not (signals / "steady").exists()

    shutil.copytree(shop.root / ".ubtui", signals / "cache")
    assert statuses(shop.json("mutate", "--mutate-all")) == spread

    shutil.rmtree(shop.root / ".ubtui")
    shutil.copytree(signals / "cache", shop.root / ".ubtui")
    shop.edit("tests/test_shop.py", "self.assertTrue(right)", "pass")
    assert "killed" not in statuses(shop.json("mutate")).values()


def test_a_killed_client_leaves_nothing_on_a_worker(cluster, shop, signals):
    (signals / "hold").touch()
    with running(shop, cluster.address):
        wait_until((signals / "steady").exists, 120)
        processes = psutil.Process(cluster.workers["steady"].pid).children(recursive=True)
        assert processes and cluster.leftovers("steady")
    wait_until(lambda: not still_running(processes) and not cluster.leftovers("steady"))


def test_a_worker_that_lacks_what_the_tests_need_is_an_error(cluster, shop):
    shop.write({".gitignore": "generated.py", "tests/generated.py": ""})
    shop.edit("tests/test_shop.py", "import shop", "import shop, generated")
    done = shop.run("mutate", "--scheduler", cluster.address)
    assert done.returncode == 4
    assert "Worker tcp://127.0.0.1" in done.stderr
    assert "send_ignored" in done.stderr
    assert "No module named 'generated'" in done.stderr


def test_a_scheduler_without_workers_is_an_error(shop, tmp_path):
    with contextlib.closing(Cluster(tmp_path)) as empty:
        done = shop.run("mutate", "--scheduler", empty.address, env=IMPATIENT)
    assert done.returncode == 4
    assert "has no workers" in done.stderr


def test_a_scheduler_that_dies_is_an_error_with_no_traceback(shop, signals, tmp_path, capfd):
    (signals / "hold").touch()
    with contextlib.closing(Cluster(tmp_path)) as frail:
        frail.add_workers("last")
        with running(shop, frail.address) as client:
            wait_until((signals / "last").exists, 120)
            frail.scheduler.kill()
            assert client.wait(120) == 4
    (complaint,) = capfd.readouterr().err.splitlines()
    assert "Lost the Dask scheduler" in complaint


def test_an_unreachable_scheduler_is_an_error(shop):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        done = shop.run("mutate", "--scheduler", address, env=IMPATIENT)
    assert done.returncode == 4
    assert f"Cannot reach a Dask scheduler at {address}" in done.stderr


def test_the_kills_of_a_test_that_proves_flaky_on_a_worker_are_void(cluster, project, signals):
    # It kills the first mutant, does so again when asked to confirm, and fails once more.
    test = f"""
        import os, pathlib, unittest, sums
        class Sums(unittest.TestCase):
            def test_flaky(self):
                if sums.both(5) != [7, 8] and "MACHINE" in os.environ:
                    with open({str(signals / "runs")!r}, "a") as runs:
                        runs.write(".")
                        self.assertGreater(runs.tell(), 3)
    """
    settings = 'route = "plain"\noperators = "classic"\nmax_workers = 1\n'
    sums = "def both(n):\n    return [n + 2, n + 3]\n"
    project.write({"sums.py": sums, "test_sums.py": test, "ubtui.toml": settings})
    assert list(statuses(project.json("mutate", "--scheduler", cluster.address)).values()) == ["survived"] * 2
    assert len((signals / "runs").read_text()) > 3
