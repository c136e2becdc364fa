import pytest

from tests.support import require
from tests.toolchains.harness import suites_of
from tests.toolchains.switching import (
    after_saving,
    killers,
    measure,
    mutate,
    noted_statuses,
    outline,
    statuses_by_line,
)
from tests.toolchains.test_clojure import DEPS, PROJECT, SHOP
from ubtui.workspace.config import load_settings
from ubtui.workspace.workspace import Workspace

# The notes are the plain route's verdicts, but for `uncovered`, where its tests pass.
SHAPES = """\
(ns shapes (:require [clojure.string :as string]))
(def ^:const on true) ;; killed
(defn is-on [] on) ;; killed
(defmacro always [] true) ;; killed
(defn- helper [] true) ;; killed
(defmacro helped [] (helper))
(defn- slow [] true) ;; killed
(def cached (memoize slow))
(defn- later [] true) ;; killed
(def lazily (delay (later)))
(defonce calls (atom []))
(defn call [x] (swap! calls conj x)) ;; killed
(defprotocol Sized (big? [this]))
(defrecord Box [] Sized (big? [_] true)) ;; killed
(extend-protocol Sized String (big? [_] false)) ;; killed
(defmulti kind identity)
(defmethod kind :a [_] true) ;; killed
(defn spin [go] (loop [go go] (when go (recur false)))) ;; survived survived timeout
(defn deep [go] (if go (deep false) :end)) ;; killed survived killed
(defn half ^long [^long n] (bit-shift-right n 1)) ;; killed killed
(defn pick [k] (case k 1 :one 0 :two :many)) ;; killed unviable unviable
(defn branch [k] (if-let [{:keys [a]} k] a true)) ;; killed uncovered
(defn threaded [s] (-> s string/trim (some->> (map (fn [_] true))))) ;; killed killed
(defn literal [xs] (letfn [(f [] true)] (map #(if % (f) :no) xs))) ;; killed killed
(defn guarded [x] {:pre [x]} (try :ok (catch Exception _ false))) ;; killed uncovered
(defn ported [] #?(:cljs false :clj true)) ;; killed unviable killed
(defn quits [] (if-let [_ false] (System/exit (count [])) :on)) ;; killed error*
(defn unused [] true) ;; uncovered
"""
SHAPES_TEST = """
    (ns shapes-test (:require [clojure.test :refer :all] [shapes :as s]) (:import shapes.Box))
    (def set-up (atom false))
    (use-fixtures :once (fn [run] (reset! set-up true) (run)))
    (deftest at-load (is @set-up) (is (s/is-on)) (is (s/always)) (is (s/helped)))
    (deftest caches (is (s/cached)) (is @s/lazily) (is (= [1] (s/call 1))))
    (deftest types (is (s/big? (Box.))) (is (false? (s/big? ""))) (is (s/kind :a)))
    (deftest leaves-things-behind
      (is (not (get-method s/kind :b)))
      (defmethod s/kind :b [_] 1)
      (is (not (::own (methods print-method))))
      (defmethod print-method ::own [_ _])
      (is (not (satisfies? s/Sized 1)))
      (extend-type Long s/Sized (big? [_] 1))
      (is (not= 1 clojure.test/*stack-trace-depth*))
      (alter-var-root #'clojure.test/*stack-trace-depth* (constantly 1))
      (is (not (System/setProperty "left" "behind"))))
    (deftest loops (s/spin true) (is (= :end (s/deep true))))
    (deftest forms
      (is (= [2 :one :two 1] [(s/half 4) (s/pick 1) (s/pick 0) (s/branch {:a 1})]))
      (is (= [[true] [true :no] :ok] [(s/threaded " a") (s/literal [1 nil]) (s/guarded 1)]))
      (is (= [true :on] [(s/ported) (s/quits)])))
"""
ADD = "(ns sum)\n(defn add [a b] (+ a b))\n"


@pytest.fixture
def cli(project):
    require("clojure")
    return project.write({"deps.edn": DEPS % "", "src/sum.clj": ADD})


def with_test(project, body):
    return project.write({"test/sum_test.clj": f"(ns sum-test (:use clojure.test) (:require sum))\n{body}"})


def test_every_shape_gets_the_plain_verdict_and_no_state_is_left(project):
    require("clojure")
    project.write({"deps.edn": DEPS % "", "test/shapes_test.clj": SHAPES_TEST, "src/shapes.cljc": SHAPES})
    assert statuses_by_line(project, "src/shapes.cljc") == noted_statuses(SHAPES)


def test_leiningen_chooses_the_tests(project):
    require("lein")
    selecting = PROJECT.replace(":profiles", ":test-selectors {:default (complement :slow)} :profiles")
    slow = "(deftest ^:slow adult (is (price/adult? 18)))\n(deftest adds"
    project.write({"project.clj": selecting, **SHOP}).edit("test/shop/price_test.clj", "(deftest adds", slow)
    verdicts, _ = mutate(project)
    assert outline(verdicts) == [("killed", "switch"), ("survived", "switch")]
    assert verdicts[0].killed_by == "shop.price-test/adds"


def test_a_save_renews_the_verdict_and_a_hook_chooses_the_tests(cli):
    with_test(
        cli, "(deftest a (is (sum/add 1 1))) (deftest b (is (= 2 (sum/add 1 1)))) (defn test-ns-hook [] (a))"
    )
    cli.write({"src/sum.clj": ADD.replace("\n", " ; é\r\n")})
    with Workspace(load_settings(cli.root, operators="classic", max_workers=1)) as workspace:
        assert outline(result.verdict for result in measure(workspace)) == [("survived", "switch")]
        cli.edit("test/sum_test.clj", "[] (a)", "[] (b)")
        assert killers(after_saving(workspace, "test/sum_test.clj")) == [("sum-test/b", "switch")]


def test_a_macro_that_works_as_it_expands_is_expanded_for_each_run(cli):
    registers = "(def seen (atom 0)) (defmacro note [] (swap! seen inc)) (note)"
    verdicts, problems = mutate(with_test(cli, f"{registers} (deftest a (is (= @seen (sum/add 1 0))))"))
    assert (outline(verdicts), problems) == ([("survived", "switch")], "")


def test_a_throw_at_load_is_a_kill(cli):
    (verdict,), _ = mutate(with_test(cli, "(def half (/ 1 (sum/add 1 1))) (deftest a (is half))"))
    assert (verdict.killed_by, verdict.route) == ("a namespace (at load)", "switch")


def test_a_test_that_reads_the_source_sees_the_mutant(cli):
    verdicts, _ = mutate(with_test(cli, '(deftest a (is (.contains (slurp "src/sum.clj") "(+ a b)")))'))
    assert outline(verdicts) == [("killed", "switch")]


def test_a_source_that_loads_before_the_runner_takes_the_plain_route(cli):
    cli.write({"test/user.clj": "(ns user (:require sum))"})
    verdicts, problems = mutate(with_test(cli, "(deftest a (is (= 2 (sum/add 1 1))))"), coverage="none")
    assert outline(verdicts) == [("killed", "plain")]
    assert "loads sum before the test runner" in problems


@pytest.mark.parametrize(
    ("file", "text", "is_fast"),
    [
        ("deps.edn", '{:aliases {:test {:main-opts ["-m" "cognitect.test-runner" "-d" "t"]}}}', True),
        ("deps.edn", "{:aliases {:test {:exec-fn cognitect.test-runner.api/test}}}", True),
        ("deps.edn", "{:aliases {:test {:exec-fn cognitect.test-runner.api/test :exec-args {}}}}", False),
        ("deps.edn", '{:aliases {:test {:main-opts ["-m" "kaocha.runner"]}}}', False),
        ("project.clj", '(defproject a "1" :aliases {"test" ["run" "-m" "kaocha.runner"]})', False),
        ("project.clj", '(defproject a "1" :aliases {"all" ["do" "test" ["check"]]})', True),
    ],
)
def test_only_a_runner_known_to_call_clojure_test_is_kept_warm(project, file, text, is_fast):
    (suite,) = suites_of(project.write({file: text, "src/sum.clj": ADD}), "clojure")
    assert (suite.serving_arguments() is not None) is is_fast
