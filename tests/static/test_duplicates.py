import pytest

from tests.static.reading import facts, fingerprints, overlap

SHIP = """def ship_cost(parcel, rate):
    weight = round(parcel.grams / 1000)
    if weight > 20:
        raise TooHeavy(parcel.code)
    return weight * rate
"""
WAGE = """def wage(shift, hourly):
    hours = round(shift.minutes / 60)
    if hours > 12:
        raise TooHeavy(shift.owner)
    return hours * hourly
"""


def test_clojure_forms_small_enough_to_count_by_hand():
    area, span = "(defn area [w h] (* w h))", "(defn span [a b] (- a b))"
    [(form, prints)] = fingerprints("a.clj", area)
    assert (form.nodes, len(prints), overlap("a.clj", area, span)) == (17, 10, (6, 14))


def test_clojure_maps_are_pairs_and_reader_macros_are_lists():
    # [:list f [:map [:keyword [:list g]]] [:list deref :symbol] [:list :literal]], a kept name being 3 nodes.
    [(form, _)] = fingerprints("a.clj", "(f ^:meta {:a (g)} #_dropped @x ())")
    assert form.nodes == 2 + 3 + (2 + 1 + 1 + 5) + 6 + 3


@pytest.mark.parametrize(
    ("old", "new", "shared_and_all"),
    [
        ("", "", (42, 42)),
        ("hours > 12:", "((hours > 12)):  # Why.", (42, 42)),
        ("    return", "    log(hours)\n    return", (40, 48)),
        ("TooHeavy", "TooLong", (34, 50)),
    ],
)
def test_python_scores(old, new, shared_and_all):
    assert fingerprints("a.py", SHIP)[0][0].nodes == 65
    assert overlap("a.py", SHIP, WAGE.replace(old, new)) == shared_and_all


def test_java_scores():
    total = """class A { int total(List<Item> items) {
        int sum = 0; for (Item it : items) { sum += it.price(); } return sum; } }"""
    mass = """class B { int mass(List<Part> parts) {
        int kg = 0; for (Part p : parts) { kg += p.weight(); } return kg; } }"""
    assert fingerprints("A.java", total)[0][0].nodes == 61
    assert overlap("A.java", total, mass) == (34, 52)
    assert overlap("A.java", total, mass.replace("weight", "price")) == (43, 43)


@pytest.mark.parametrize(
    ("path", "template", "one", "other"),
    [
        ("a.py", "def f(a): return %s(x for x in a)", "any", "all"),
        ("a.py", "def f(a): return a %s b", "in", "not in"),
        ("a.py", "def f(a): return a %s b", "is", "is not"),
        ("a.py", "def f(a): return a %s b", "//", "@"),
        ("a.py", "def f(a): return g(a[%s])", "1:", ":1"),
        ("a.rs", "fn f() { %s!(a); }", "panic", "println"),
        ("a.rs", "fn f() { assert!(a.%s()); }", "is_ok", "is_err"),
        ("a.rs", "fn f() { a.%s::<T>(); }", "sum", "product"),
        ("a.rs", "fn f() { g(0%s9); }", "..", "..="),
        ("a.ts", "class A { f() { this.#%s() } }", "open", "close"),
        ("a.ts", "function f() { return `${%s(a)}` }", "open", "close"),
        ("a.ts", "function f() { for (const a %s b) {} }", "in", "of"),
        ("a.js", "function f() { return g(a%sb) }", "?.", "."),
        ("a.tsx", "function f() { return <%s /> }", "Open", "Close"),
        ("A.java", "class A { void f() { new B() { void g() { %s(); } }; } }", "open", "close"),
        ("A.java", "class A { void f() { g(B::%s); } }", "open", "close"),
        ("a.go", "package a\nfunc f() { g(a[%s]) }", "1:", ":1"),
        ("a.clj", "(defn f [a] (map #(%s %%) a))", "inc", "dec"),
        ("a.clj", "(f #js [(%s a)])", "inc", "dec"),
        ("a.rs", "fn f() { assert!(%s!(a)); }", "matches", "cfg"),
        ("a.rs", "fn f() { %s::new(); }", "Vec", "Box"),
    ],
)
def test_different_code_does_not_score_one(path, template, one, other):
    shared, together = overlap(path, template % one, template % other)
    assert shared < together


@pytest.mark.parametrize(
    ("path", "template", "one", "other"),
    [
        ("a.py", "def f(a): return %s.g(a)", "one", "other"),
        ("a.py", "def f(a): return %s(a)", "g", "(g)"),
        ("a.py", "def f(a): return g(%s)", "'{a}'", "2"),
        ("a.py", "def f(a): return g(a.%s)", "one", "other"),
        ("a.rs", "fn f() { g!(%s, (a)); }", "one", "other"),
        ("a.rs", "fn f() { g!(%s b); }", "one", "other"),
        ("a.rs", "fn f() { g!(%s  (a)); }", "one", "other"),
        ("a.clj", "(f %s)", '#inst "2020"', "2"),
        ("a.clj", "(f %s)", "#?(:clj a :cljs b)", "a b"),
        ("a.clj", "(f %s)", "#:a{:b (g)}", "{:b (g)}"),
        ("a.clj", "(f %s)", "@a", "(deref a)"),
        ("a.clj", "(f (%s a))", ":one", ":other"),
    ],
)
def test_code_that_differs_only_in_names_values_or_spelling_scores_one(path, template, one, other):
    shared, together = overlap(path, template % one, template % other)
    assert shared == together


def test_a_function_has_the_same_fingerprints_wherever_it_stands():
    alone = [fingerprints("a.ts", source)[0][1] for source in ("function f(){g()}", "function h(){if(a){}}")]
    together = fingerprints("a.ts", "x = k + 1;function f(){g()}function h(){if(a){}}k()")
    assert [prints for _, prints in together] == alone


def test_a_form_takes_part_from_the_least_lines_and_nodes_on():
    read = facts("a.py", f"\n{SHIP}".encode())
    assert [len(list(read.forms(*least))) for least in [(5, 65), (6, 65), (5, 66)]] == [1, 0, 0]


def test_javascript_is_compared_with_typescript():
    source = "function f(a, b) { if (a) { return g(a + b) } }"
    assert len({fingerprints(path, source)[0][0].shape for path in ("a.js", "a.ts", "a.tsx")}) == 1


def test_boilerplate_ignored_functions_and_inner_functions_are_not_forms():
    source = """
        class A:
            def __init__(self, a, b):
                self.a = a
                self.b = b
            def get(self):
                return self.a
            def dismissed(self):  # ubtui: ignore
                return f(1)
            def outer(self):
                class Inner:
                    def method(self):
                        return f(1)
    """
    assert [form.key for form, _ in facts("a.py", source).forms()] == ["A.outer"]


def test_a_table_of_literals_has_few_fingerprints():
    [(form, prints)] = fingerprints("a.py", f"def f(): return g({list(range(2000))})")
    assert form.nodes > 2000 and len(prints) < 20
