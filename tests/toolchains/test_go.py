import pytest

from analyzers.errors import MeasureError
from analyzers.toolchains import go
from analyzers.toolchains.base import Outcome
from tests.support import require
from tests.toolchains.harness import Trying, coverage_by_name, suites_of, verdicts

SHOP = {
    "go.mod": "module example.com/shop/v2\n\ngo 1.22\n",
    "price/price.go": """
        package price

        func Add(a, b int) int {
            return a + b
        }

        func Adult(age int, adult bool) bool {
            // Not a statement.
            if age >= 18 {
                println("adult")
            }
            return adult
        }

        func Unused(a, b int) int { return a - b }

        func Greet(hello, name string) string {
            return hello + name
        }
    """,
    "price/price_windows.go": "package price\n\nfunc OnWindows(a int) int {\n\treturn a * a\n}\n",
    "cart/cart_test.go": """
        package cart

        import (
            "testing"

            "example.com/shop/v2/price"
        )

        func TestAdd(t *testing.T) {
            price.Adult(5, false)
            price.Greet("Hello", "you")
            if price.Add(2, 3) != 5 {
                t.Fail()
            }
        }
    """,
}


@pytest.fixture
def shop(project):
    require("go")
    return project.write(SHOP)


def test_a_package_is_measured_and_mutated_by_the_tests_of_another(shop):
    assert coverage_by_name(shop) == {
        "Add": 100,
        "Adult": 66.6667,
        "Unused": 0,
        "Greet": 100,
        "OnWindows": None,
    }
    assert verdicts(shop) == {
        "Add": "example.com/shop/v2/cart.TestAdd",
        "Adult": "survived",
        "Unused": "uncovered",
        "Greet": "unviable",
        "OnWindows": "unviable",
    }


def test_a_result_is_never_taken_from_the_test_cache(shop):
    trying = Trying(shop, "go")
    runs = [trying.run(), trying.run()]
    assert [(run.outcome, run.count) for run in runs] == [(Outcome.PASSED, 1)] * 2
    assert "(cached)" not in runs[1].output


def test_a_failure_counts_though_test_main_hides_it(shop):
    hiding = 'package cart\nimport ("os"; "testing")\nfunc TestMain(m *testing.M) { m.Run(); os.Exit(0) }\n'
    shop.write({"cart/main_test.go": hiding}).edit("price/price.go", "a + b", "a - b")
    assert Trying(shop, "go").run().failed == ("example.com/shop/v2/cart.TestAdd",)


def test_a_panic_as_a_package_loads_is_a_failure(shop):
    shop.write({"price/init.go": 'package price\nfunc init() { panic("no") }\n'})
    assert Trying(shop, "go").run().failed == ("example.com/shop/v2/cart (at load)",)


@pytest.mark.parametrize("argument", ["-run=Nothing", "-no-such-flag"])
def test_a_run_without_tests_is_an_error(shop, argument):
    assert Trying(shop, "go", argument).run().outcome is Outcome.ERROR


def test_no_tests_means_no_coverage(shop):
    (shop.root / "cart/cart_test.go").unlink()
    with pytest.raises(MeasureError, match="no test ran"):
        Trying(shop, "go").coverage()


def test_build_tags_decide_what_is_built(shop):
    shop.write({"price/extra.go": "//go:build extra\n\npackage price\n"})
    assert not Trying(shop, "go").is_built("price/extra.go", 1)
    assert Trying(shop, "go", "-short", "-tags", "extra").is_built("price/extra.go", 1)


def test_mutants_build_in_a_cache_that_is_thrown_away(shop, tmp_path, monkeypatch):
    users = tmp_path / "users cache"
    (users / "00").mkdir(parents=True)
    (users / "00/warm-d").write_text("")
    monkeypatch.setenv("GOCACHE", str(users))
    trying = Trying(shop, "go")

    def next_cache():
        return trying.suite.build_command(trying.bench).env.get("GOCACHE")

    caches = [next_cache() for _ in range(go.BUILDS_PER_CACHE)]
    own = trying.bench.scratch / "go-cache"
    assert caches.count(None) == go.BUILDS_IN_USERS_CACHE
    assert caches[-1] == str(own)
    assert (own / "00/warm-d").exists()
    assert next_cache() is None
    assert not own.exists()


def test_a_workspace_is_one_suite_and_a_module_outside_it_another(project):
    require("go")
    files = {"go.work": "go 1.22\n\nuse (\n\t./shop // the main one\n\t./checks\n)\n"}
    files |= {f"shop/{name}": text for name, text in SHOP.items() if "cart" not in name}
    files |= {"checks/go.mod": "module checks\n\ngo 1.22\n", "checks/a_test.go": SHOP["cart/cart_test.go"]}
    assert Trying(project.write(files), "go").coverage()["shop/price/price.go"].lines[4] == (1, 1)
    project.write({"tool/go.mod": "module tool\n", "tool/a.go": "package tool\n"})
    assert [suite.directory for suite in suites_of(project, "go")] == ["", "tool"]
