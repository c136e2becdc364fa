import random
from array import array
from itertools import combinations, islice

import pytest

from analyzers.duplicates.index import DuplicateIndex
from analyzers.duplicates.model import Form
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
        ("a.tsx", "function f() { return <%s /> }", "Open", "Close"),
        ("A.java", "class A { void f() { new B() { void g() { %s(); } }; } }", "open", "close"),
        ("A.java", "class A { void f() { g(B::%s); } }", "open", "close"),
        ("a.go", "package a\nfunc f() { g(a[%s]) }", "1:", ":1"),
        ("a.clj", "(defn f [a] (map #(%s %%) a))", "inc", "dec"),
    ],
)
def test_different_code_does_not_score_one(path, template, one, other):
    shared, together = overlap(path, template % one, template % other)
    assert shared < together


def test_javascript_is_compared_with_typescript():
    source = "function f(a, b) { if (a) { return g(a + b) } }"
    assert len({fingerprints(path, source)[0][0].shape for path in ("a.js", "a.ts", "a.tsx")}) == 1


def test_a_shape_is_the_same_in_every_release():
    # Triage files and baselines hold shapes.
    assert fingerprints("a.py", SHIP)[0][0].shape == "8f36da901b1246c6c110"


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
    [(form, prints)] = fingerprints("a.py", f"def f(): return g({list(range(20_000))})")
    assert form.nodes > 20_000 and len(prints) < 20


def entry(file, position, numbers):
    packed = array("Q", sorted(numbers, reverse=True)).tobytes()
    return Form(
        file, "python", "f", f"f#{position}", position, position, position, position, 1, packed.hex()
    ), packed


def random_file(rng, name, families):
    def variant():
        numbers = set(rng.choice(families))
        return numbers ^ set(rng.sample(range(60), rng.choice([0, 0, 1, 2, 4]))) or {0}

    return [entry(name, position, variant()) for position in range(rng.randrange(5))]


def all_pairs(files, threshold):
    forms = sorted(
        ((form, set(array("Q", prints))) for each in files.values() for form, prints in each), key=place
    )
    scored = [(len(a & b) / len(a | b), left, right) for (left, a), (right, b) in combinations(forms, 2)]
    return sorted((pair for pair in scored if pair[0] >= threshold), key=lambda pair: -pair[0])


def place(item):
    return item[0].file, item[0].line


def components(pairs):
    """Each set of connected forms with its first pair, in the order of those pairs."""
    group_of = {}
    for _, left, right in pairs:
        joined = group_of.get(left, {left}) | group_of.get(right, {right})
        group_of.update(dict.fromkeys(joined, joined))
    firsts = {}
    for pair in pairs:
        firsts.setdefault(frozenset(group_of[pair[1]]), pair)
    return list(firsts.items())


@pytest.mark.parametrize("threshold", [0.0, 0.3, 0.5, 0.75, 0.8, 0.82, 0.9, 1.0, 1.1])
@pytest.mark.parametrize("seed", range(4))
def test_the_index_equals_all_pairs_across_edits(seed, threshold):
    rng = random.Random(seed)
    families = [rng.sample(range(60), rng.choice([1, 4, 5, 10, 20, 40])) for _ in range(6)]
    index, files = DuplicateIndex(threshold), {}
    for _ in range(25):
        edited = {
            name: random_file(rng, name, families) for name in rng.sample("abcdefghij", rng.randint(1, 3))
        }
        files.update(edited)
        index.update(edited)
        if rng.random() < 0.7:
            expected = all_pairs(files, threshold)
            assert list(index.pairs()) == expected
            assert [(frozenset(group.forms), group.closest) for group in index.groups()] == components(
                expected
            )


def test_thousands_of_copies_are_one_group_and_their_pairs_come_lazily():
    index = DuplicateIndex(0.8)
    index.update({f"{number:05}": [entry(f"{number:05}", 1, range(30))] for number in range(20_000)})
    [group] = index.groups()
    assert (len(group.forms), group.score) == (20_000, 1.0)
    assert [pair.right.file for pair in islice(index.pairs(), 2)] == ["00001", "00002"]


def test_past_the_limit_near_copies_are_still_one_group_and_a_notice_says_so(monkeypatch):
    monkeypatch.setattr("analyzers.duplicates.index.LINK_LIMIT", 45)
    index = DuplicateIndex(0.8)
    index.update({"few": [entry("few", number, [*range(30), 100 + number]) for number in range(10)]})
    assert (len(list(index.pairs())), index.problems) == (45, [])
    index.update({"many": [entry("many", number, [*range(30), 200 + number]) for number in range(500)]})
    assert [len(group.forms) for group in index.groups()] == [510]
    assert len(list(index.pairs())) == 545 and "such as many" in index.problems[0].message
    assert not index.problems[0].blocking
    index.update({"many": []})
    assert (len(list(index.pairs())), index.problems) == (45, [])
    index.update({"few": []})  # Pairs that are gone make room for others.
    index.update({"few": [entry("few", number, [*range(30), 300 + number]) for number in range(10)]})
    assert (len(list(index.pairs())), index.problems) == (45, [])
