import pytest

from analyzers.errors import MeasureError
from analyzers.toolchains.base import Outcome
from tests.support import require
from tests.toolchains.harness import Trying, verdicts

SHOP = {
    "src/shop/price.clj": """
        (ns shop.price)

        (defn add [a b]
          (+ a b))

        (defn adult? [age]
          (>= age 18))
    """,
    "test/shop/price_test.clj": """
        (ns shop.price-test
          (:require [clojure.test :refer [deftest is]]
                    [shop.price :as price]))

        (deftest adds
          (is (price/adult? 30))
          (is (= 5 (price/add 2 3))))
    """,
}
# Neither build needs anything from Clojars. Leiningen's base profile would fetch a REPL from there.
DEPS = '{:mvn/repos {"clojars" nil} %s}'
PROJECT = '(defproject shop "1" :dependencies [[org.clojure/clojure "1.12.0"]] :profiles {:base {}})'


@pytest.fixture
def shop(project):
    require("clojure")
    return project.write({"deps.edn": DEPS % "", **SHOP})


@pytest.mark.parametrize(
    ("program", "build"), [("clojure", {"deps.edn": DEPS % ""}), ("lein", {"project.clj": PROJECT})]
)
def test_a_project_is_mutated(project, program, build):
    require(program)
    project.write({**build, **SHOP})
    assert verdicts(project, "--no-coverage") == {"add": "shop.price-test/adds", "adult?": "survived"}


def test_tests_are_found_where_maven_keeps_them(shop):
    (shop.root / "src/test").mkdir()
    (shop.root / "test").rename(shop.root / "src/test/clojure")
    assert Trying(shop, "clojure").run()[:3] == (Outcome.PASSED, (), 1)


def test_the_runner_of_the_test_alias_is_used(shop):
    runner = """
        (ns runner (:require clojure.test shop.price-test))
        (defn run [_] (println "own runner") (clojure.test/run-tests 'shop.price-test))
    """
    alias = ':aliases {#_#_:spec {} :test ; tests\n {:extra-paths ["test"] :exec-fn runner/run}}'
    shop.write({"deps.edn": DEPS % alias, "test/runner.clj": runner}).edit("src/shop/price.clj", "+", "-")
    run = Trying(shop, "clojure").run()
    assert "own runner" in run.output
    assert (run.failed, run.count) == (("shop.price-test/adds",), 1)


@pytest.mark.parametrize(
    ("form", "outcome", "failed"),
    [
        ("(def rate (/ 1 0))", Outcome.FAILED, ("a namespace (at load)",)),
        ("(unknown)", Outcome.DID_NOT_BUILD, ()),
    ],
)
def test_throwing_at_load_is_told_from_not_compiling(shop, form, outcome, failed):
    shop.edit("src/shop/price.clj", "(defn add", f"{form} (defn add")
    assert Trying(shop, "clojure").run()[:2] == (outcome, failed)


def test_a_command_of_the_users_own_that_does_not_compile_is_no_failure(shop):
    trying = Trying(shop, "clojure")
    finished = trying.bench.run(trying.suite.launch(trying.bench, ["-M", "-e", "(unknown)"]))
    assert trying.suite.read_shell_run(trying.bench, finished).outcome is Outcome.DID_NOT_BUILD


def test_cloverage_that_cannot_be_had_is_named_with_the_command_that_fetches_it(shop):
    with pytest.raises(MeasureError, match="cannot fetch Cloverage") as raised:
        Trying(shop, "clojure").coverage()
    assert raised.value.fix == """clojure -Sdeps '{:deps {cloverage/cloverage {:mvn/version "1.2.4"}}}' -P"""


def test_code_for_other_platforms_is_not_built(shop):
    both = "(defn f []\n  #?(:cljs (+ 1\n 2)\n     :clj (+ 3 4))\n  (+ 1 #?(:cljs 1)))\n"
    trying = Trying(shop.write({"src/shop/both.cljc": both, "src/shop/web.cljs": ""}), "clojure")
    assert [line for line in range(1, 6) if trying.is_built("src/shop/both.cljc", line)] == [1, 4, 5]
    assert not trying.is_built("src/shop/web.cljs", 1)
