"""After any edit, the verdicts and coverage that come from the cache equal those of a cold run."""

import os
import random
import shutil
import venv

import pytest

from tests.python.harness import JUDGE, by_change, measure
from tests.support import Project

# Each file is a template; each slot has spellings that keep the suite passing and change some verdict.
FILES = {
    "shop/__init__.py": "",
    "shop/rates.py": """
        import functools
        {constant}

        def ordinary():
            return 5

        def special():
            return {special}

        @functools.lru_cache(maxsize=None)
        def table():
            return {table}
    """,
    "shop/cart.py": """
        from shop import rates
        {padding}
        def rate(total):
            return rates.special() if total > rates.LIMIT else rates.ordinary()

        def net(total, fee={default}):
            return total - fee

        def lookup():
            return rates.table() * 2
    """,
    "conftest.py": """
        import pytest

        @pytest.fixture
        def total():
            return {fixture}
    """,
    "pytest.ini": "[pytest]\naddopts = {options}\n",
    "tests/fee.txt": "{data}",
    "tests/test_cart.py": """
        from pathlib import Path
        from shop import cart

        def test_warm():
            {warm}

        def test_rate(total):
            {assertion}

        def test_net():
            fee = int(Path(__file__).with_name("fee.txt").read_text())
            assert cart.net(9, fee) + fee == 9

        def test_lookup():
            assert cart.lookup() in (6, 6.0, 10, 14)
        {extra_test}
    """,
}
SLOTS = {
    "constant": ["LIMIT = 50", "LIMIT = 20", "LIMIT = 60"],
    "special": ["9", "5"],
    "table": ["5 + 2", "4 - 1", "3 + 2"],
    "padding": ["", "# moved down\n", "def unused(n): return n + 2\n"],
    "default": ["0", "1"],
    "fixture": ["50", "20", "7"],
    "options": ["", "-k 'not test_net'"],
    "data": ["0", "3"],
    "warm": ["cart.lookup()", "pass"],
    "assertion": ["assert cart.rate(min(total, cart.rates.LIMIT)) == 5", "cart.rate(total)", "pass"],
    "extra_test": ["", "def test_default(): assert cart.net(5) == 5 - cart.net.__defaults__[0] * 1"],
}
BOTH = JUDGE._replace(coverage=True)


def write(project, choice):
    slots = {slot: text.replace("\n", "\n        ") for slot, text in choice.items()}
    project.write({name: template.format(**slots) for name, template in FILES.items()})


def outcome(project):
    view = measure(project, BOTH)
    assert not view.problems
    return summary(view)


def summary(view):
    coverage = {risk.unit.id: risk.covered_lines for file in view.files.values() for risk in file.risks}
    return {name: verdict.status for name, verdict in by_change(view).items()}, coverage


def cold_outcome(project, folder):
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(project.root, folder, ignore=shutil.ignore_patterns(".ubtui"))
    return outcome(Project(folder))


def test_incremental_equals_cold_after_random_edits(project, tmp_path):
    dice = random.Random(os.environ.get("UBTUI_TEST_SEED", "0"))
    choice = {slot: spellings[0] for slot, spellings in SLOTS.items()}
    write(project, choice)
    seen = [outcome(project)]
    for slot in dice.sample(list(SLOTS), len(SLOTS)):
        choice[slot] = dice.choice([spelling for spelling in SLOTS[slot] if spelling != choice[slot]])
        write(project, choice)
        seen.append(outcome(project))
        assert seen[-1] == cold_outcome(project, tmp_path / "cold"), f"after editing {slot}"
    assert len({str(statuses) for statuses, _ in seen}) > 4


@pytest.fixture
def shop(project):
    write(project, {slot: spellings[0] for slot, spellings in SLOTS.items()})
    measure(project)
    return project


def rerun_functions(project):
    found = by_change(measure(project))
    return {name.partition(":")[0] for name, verdict in found.items() if not verdict.cached}


def test_only_what_an_edit_affects_is_run_again(shop):
    assert rerun_functions(shop) == set()
    shop.write({"README.md": "Words."}).edit("shop/cart.py", "def rate", "# A comment.\ndef rate")
    assert rerun_functions(shop) == set()
    # The value of `table` is cached, so its verdicts rest on the whole suite.
    shop.edit("shop/cart.py", "total - fee", "total - abs(fee)")
    assert rerun_functions(shop) == {"net", "table"}
    shop.edit("tests/test_cart.py", "+ fee == 9", "+ fee == 9, 'the fee comes off'")
    assert rerun_functions(shop) == {"net", "table"}
    shop.write({"tests/fee.txt": "2"})
    assert rerun_functions(shop) == {"net", "table"}
    shop.write({"tests/test_more.py": "from shop import cart\ndef test_more(): assert cart.net(5, 2) == 3\n"})
    assert rerun_functions(shop) == {"net", "table"}


def test_a_kill_falls_when_code_that_only_the_mutant_ran_is_edited(shop):
    assert by_change(measure(shop))["rate: > -> >="].status == "killed"
    shop.edit("shop/rates.py", "return 9", "return 5")
    assert by_change(measure(shop))["rate: > -> >="].status == "survived"


def test_a_branch_switch_and_back(shop, tmp_path):
    before = outcome(shop)
    shop.commit()
    shop.git("switch", "-qc", "other")
    write(shop, {slot: spellings[1] for slot, spellings in SLOTS.items()})
    shop.commit()
    assert before != outcome(shop) == cold_outcome(shop, tmp_path / "cold")
    shop.git("switch", "-q", "main")
    assert outcome(shop) == before


@pytest.mark.parametrize("editable", [False, True])
def test_an_installed_package_changes_verdicts(project, tmp_path, editable):
    venv.create(project.root / ".venv", symlinks=True)
    site = next(project.root.glob(".venv/lib/*/site-packages"))
    elsewhere = Project(tmp_path / "checker").root
    (site / "checker.pth").write_text(f"{elsewhere}\n")
    installed = (elsewhere if editable else site) / "checker.py"
    project.write(
        {
            "sums.py": "def add(n):\n    return n + 2\n",
            "test_sums.py": """
                import unittest, checker, sums
                class Add(unittest.TestCase):
                    def test_add(self): checker.check(sums.add(2))
            """,
        }
    )
    for check, status in (("assert n == 4", "killed"), ("pass", "survived")):
        installed.write_text(f"def check(n): {check}\n")
        assert by_change(measure(project, python=None, operators="classic"))["add: + -> -"].status == status


def test_a_file_that_a_test_only_looks_for_changes_verdicts(project):
    project.write(
        {
            "sums.py": "def add(n):\n    return n + 2\n",
            "test_sums.py": """
                import os, sums
                def test_add(): assert sums.add(2) == 4 or os.path.exists("lax")
            """,
        }
    )
    assert by_change(measure(project, operators="classic"))["add: + -> -"].status == "killed"
    project.write({"lax": ""})
    assert by_change(measure(project, operators="classic"))["add: + -> -"].status == "survived"
