"""However a project is laid out and installed, its tests must import the copy, under its own interpreter."""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import pytest

from tests.python.harness import JUDGE, by_change, measure, statuses
from tests.support import require
from ubtui.workspace.request import Request

ADD = "def add(n):\n    return n + 2\n"
KILLED = {"add: + -> -": "killed"}
UV = str(Path(sys.executable).with_name("uv"))


def unit_test(module):
    return f"""
        import unittest
        from {module} import add

        class Add(unittest.TestCase):
            def test_add(self):
                self.assertEqual(add(2), 4)
    """


def environment(folder):
    venv.create(folder, symlinks=True)
    return next(folder.glob("lib/*/site-packages"))


def own_statuses(project, **settings):
    return statuses(project, python=None, operators="classic", **settings)


@pytest.mark.parametrize("route", ["fast", "plain"])
@pytest.mark.parametrize("install", ["path file", "import hook", "wheel"])
def test_an_installed_project_is_imported_from_the_copy(project, install, route):
    project.write({"lib/shop/__init__.py": ADD, "tests/test_shop.py": unit_test("shop")})
    site = environment(project.root / ".venv")
    if install == "path file":
        (site / "shop.pth").write_text(f"{project.root}/lib\n")
    elif install == "import hook":
        (site / "__editable___shop_finder.py").write_text(
            f"MAPPING: dict = {{'shop': '{project.root}/lib/shop'}}\n"
        )
    else:
        shutil.copytree(project.root / "lib/shop", site / "shop")
    assert own_statuses(project, route=route) == KILLED


@pytest.mark.parametrize("route", ["fast", "plain"])
def test_a_child_with_an_environment_of_its_own_imports_the_copy(project, route):
    project.write(
        {
            "lib/shop/__init__.py": """
                def isolated(): print(2 + 3)
                def cleared(): print(3 + 3)
                def scripted(): print(4 + 3)
            """,
            "tests/test_shop.py": """
                import os, subprocess, sys, unittest

                class Children(unittest.TestCase):
                    def test_all(self):
                        def output(*argv, **more): return subprocess.check_output(argv, **more).strip()
                        call = "import shop; shop.{}()".format
                        assert output(sys.executable, "-I", "-c", call("isolated")) == b"5"
                        assert output(sys.executable, "-c", call("cleared"), env={}) == b"6"
                        assert output("shop", env={"PATH": os.environ["PATH"]}) == b"7"
                        assert sys.prefix.endswith(".venv")
            """,
        }
    )
    site = environment(project.root / ".venv")
    (site / "shop.pth").write_text(f"{project.root}/lib\n")
    script = project.root / ".venv/bin/shop"
    script.write_text(f"#!{script.with_name('python')}\nimport shop\nshop.scripted()\n")
    script.chmod(0o755)
    assert list(own_statuses(project, route=route).values()) == ["killed"] * 3


def test_a_namespace_package_named_like_one_of_ubtuis_own(project):
    project.write(
        {"src/analyzers/themes/sums.py": ADD, "tests/test_sums.py": unit_test("analyzers.themes.sums")}
    )
    environment(project.root / "venv")
    assert own_statuses(project) == KILLED


def test_tests_that_reach_for_the_original_are_refused(project):
    project.write({"lib/shop.py": ADD, "tests/test_shop.py": unit_test("shop")})
    project.edit(
        "tests/test_shop.py",
        "import unittest",
        f"import sys, unittest; sys.path.insert(0, '{project.root}/lib')",
    )
    view = measure(project, operators="classic")
    assert by_change(view)["add: + -> -"].status == "pending"
    assert "not from the work copy" in view.problems[0].message


def test_each_project_of_a_monorepo_is_tested_in_its_own_folder_and_environment(project):
    for name in ("api", "web"):
        project.write(
            {
                f"packages/{name}/pyproject.toml": "",
                f"packages/{name}/src/{name}.py": ADD,
                f"packages/{name}/tests/test_it.py": unit_test(name).replace(
                    "import unittest", f"import unittest, only_{name}"
                ),
            }
        )
        (environment(project.root / f"packages/{name}/.venv") / f"only_{name}.py").touch()
    assert list(own_statuses(project).values()) == ["killed", "killed"]


def test_the_copy_has_ignored_files_and_the_repository_around_the_root(project):
    project.write(
        {
            ".gitignore": "secret.txt\n",
            "fixtures/expected.txt": "4",
            "app/secret.txt": "2",
            "app/sums.py": ADD,
            "app/test_sums.py": """
                from pathlib import Path
                import sums
                def test_add():
                    total = sums.add(int(Path("secret.txt").read_text()))
                    assert total == int(Path("../fixtures/expected.txt").read_text())
            """,
        }
    ).commit()
    inner = type(project)(project.root / "app")
    assert statuses(inner, operators="classic") == KILLED
    assert project.git("status", "--porcelain") == ""
    project.write({"fixtures/expected.txt": "5"})
    assert measure(inner).suites[0].state == "failed"


def test_a_project_that_is_a_pytest_plugin(project):
    project.write(
        {
            "pytest.ini": "[pytest]\naddopts = -p helpful\npythonpath = .\n",
            "helpful.py": "import pytest\n\n@pytest.fixture\ndef add():\n    return lambda n: n + 2\n",
            "test_helpful.py": "def test_add(add): assert add(2) == 4\n",
        }
    )
    verdict = by_change(measure(project, operators="classic"))["add: + -> -"]
    assert (verdict.status, verdict.route) == ("killed", "fork")


def test_a_uv_project(project):
    backend = '[build-system]\nrequires = ["uv_build"]\nbuild-backend = "uv_build"\n'
    project.write(
        {
            "pyproject.toml": f'[project]\nname = "shop"\nversion = "1"\n{backend}',
            "src/shop/__init__.py": ADD,
            "tests/test_shop.py": unit_test("shop"),
        }
    )
    subprocess.run([UV, "sync", "-q", "--python", sys.executable], cwd=project.root, check=True)
    assert own_statuses(project) == KILLED


def test_a_poetry_environment_outside_the_project(project):
    require("poetry")
    project.write(
        {
            "pyproject.toml": '[project]\nname = "shop"\nversion = "1"\nrequires-python = ">=3.9"\n',
            "poetry.lock": "",
            "shop.py": ADD,
            "tests/test_shop.py": unit_test("shop").replace("import unittest", "import unittest, only_here"),
        }
    )
    outside = {
        name: value for name, value in os.environ.items() if name not in ("VIRTUAL_ENV", "CONDA_PREFIX")
    }
    ask = ["poetry", "run", "python", "-c", "import sysconfig; print(sysconfig.get_path('purelib'))"]
    site = subprocess.run(
        ask, cwd=project.root, env=outside, check=True, capture_output=True, text=True
    ).stdout
    Path(site.strip(), "only_here.py").touch()
    assert own_statuses(project) == KILLED


@pytest.mark.parametrize("version", ["3.9", "3.10", "3.12", "3.13", "3.14", "3.14 coverage"])
def test_every_supported_interpreter_gives_the_same_results(project, version):
    version, *packages = version.split()
    require(f"python{version}")
    subprocess.run(
        [UV, "venv", "-q", "--python", shutil.which(f"python{version}"), project.root / ".venv"], check=True
    )
    subprocess.run(
        [UV, "pip", "install", "-q", "--python", project.root / ".venv", "pytest", *packages], check=True
    )
    project.write(
        {
            "shop.py": """
                import functools
                LIMIT = 1

                class Cart:
                    def total(self, prices: list, extra: int = 0) -> int:
                        return sum(price * 2 for price in prices if price > 5) + extra

                @functools.lru_cache
                def rate():
                    return f"{4 - 2}%"
            """,
            "test_shop.py": """
                import shop
                def test_warm(): shop.rate()
                def test_total(): assert shop.Cart().total([9]) == 18 * shop.LIMIT
                def test_again(): assert shop.Cart().total([]) == 0
                def test_rate(): assert shop.rate() == "2%"
            """,
        }
    )
    view = measure(project, JUDGE._replace(coverage=True), python=None)
    assert not view.problems
    assert [risk.coverage for risk in view.files["shop.py"].risks] == [100.0, 100.0]
    found = by_change(view)
    assert [name for name, verdict in found.items() if verdict.status != "killed"] == [
        "Cart.total: > -> >=",
        "Cart.total: + -> -",
    ]
    assert {found["Cart.total: * -> /"].route, found["Cart.total: 0 -> 1"].route} == {"fork"}

    # The second test to run a line must have been credited with it too.
    project.edit("test_shop.py", "def test_total(): assert shop.Cart().total([9]) == 18 * shop.LIMIT\n", "")
    view = measure(project, Request(coverage=True), python=None)
    assert [risk.coverage for risk in view.files["shop.py"].risks] == [100.0, 100.0]


@pytest.mark.parametrize("route", ["fast", "plain"])
def test_a_mutant_that_breaks_the_projects_own_pytest_plugin_is_killed(project, route):
    plugin = """
        NAMES = ["a"] * 2
        def pytest_configure(config): config.names = ["a"] + NAMES
        def pytest_collection_modifyitems(items): items[:] = items + []
    """
    settings = "[pytest]\naddopts = -p helpful\npythonpath = .\n"
    project.write({"helpful.py": plugin, "pytest.ini": settings, "test_it.py": "def test_it(): pass\n"})
    found = statuses(project, operators="standard", route=route)
    assert [found[name] for name in found if name.endswith(("* -> /", "+ -> -"))] == ["killed"] * 3


def test_an_environment_that_lies_over_another_has_its_packages(project, tmp_path):
    venv.create(tmp_path / "over", symlinks=True)
    (site,) = (tmp_path / "over").glob("lib/*/site-packages")
    below = str(Path(pytest.__file__).parents[1])
    (site / "overlay.pth").write_text(f"import site; site.addsitedir({below!r})\n")
    project.write({"sums.py": ADD, "test_sums.py": "import sums\ndef test_add(): assert sums.add(2) == 4\n"})
    assert statuses(project, python=str(tmp_path / "over/bin/python"), operators="classic") == KILLED
