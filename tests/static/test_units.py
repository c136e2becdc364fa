import marshal

import pytest

from analyzers.languages import is_test, language_of
from analyzers.source.scan import scan
from tests.static.reading import complexities, facts
from tests.static.samples import SOURCES


def test_python_decisions():
    source = """
        def f(a):
            if a and b or c:
                pass
            elif [x for x in a if x]:
                pass
            else:
                assert a
            for x in a:
                while x:
                    with x: pass
            try: pass
            except A: pass
            finally: pass
            match a:
                case 1 if b: pass
                case _: pass
            return 1 if a else 2
    """
    [unit] = facts("a.py", source).units
    assert unit.decision_lines == (2, 2, 2, 4, 4, 8, 9, 12, 15, 15, 16, 17)
    assert unit.complexity == 13


def test_every_branch_belongs_to_exactly_one_function():
    source = """
        def outer(a):
            def inner():
                if a: pass
            class Local:
                def method(self):
                    return a or b or c
            return lambda: a and b
        class Cart:
            @property
            def total(self): return 1
            @total.setter
            def total(self, value): pass
    """
    assert complexities("a.py", source) == {
        "outer": 3,
        "outer.Local.method": 3,
        "Cart.total": 1,
        "Cart.total#2": 1,
    }


def test_body_lines_hold_only_code_that_a_call_runs():
    source = '''
        @decorated
        def f(
            a=1,
        ):
            """Doc."""
            # A comment.
            x = g(
                a,
            )

            class Local:
                def method(self):
                    return 1
            return x
    '''
    outer, method = facts("a.py", source).units
    assert (outer.line, outer.end_line, outer.body_lines) == (2, 14, (7, 8, 11, 12, 14))
    assert method.body_lines == (13,)


def test_comments_braces_and_types_are_not_body_lines():
    source = "function f() {\n  /* a\n  b */\n  type T = 1\n  if (a) {\n    g()\n  }\n}\n"
    assert facts("a.ts", source).units[0].body_lines == (5, 6)


@pytest.mark.parametrize(
    ("other", "is_same"),
    [
        ("# it's new\ndef f(\n  a\n):\n  if a:  # why\n    g( 'x y' )\n\n    h()\n  # end\n", True),
        ("def f(a):\n    if a:\n        g('x y')\n    h()\n", False),
        ("def f(a):\n    if a:\n        g('xy')\n        h()\n", False),
        ("def f(a):\n    if a:\n        g('x y')\n        i()\n", False),
    ],
)
def test_the_digest_follows_the_code_and_not_the_layout(other, is_same):
    [unit] = facts("a.py", "def f(a):\n    if a:\n        g('x y')\n        h()\n").units
    assert (facts("a.py", other).units[0].digest == unit.digest) is is_same


def test_white_space_counts_inside_a_tagged_clojure_string():
    one, other = (facts("a.clj", f'(defn f [] #my/tag "{text}")').units[0] for text in ("a b", "ab"))
    assert one.digest != other.digest


@pytest.mark.parametrize("path", SOURCES)
def test_skimming_finds_the_same_functions_and_imports(path):
    skimmed, whole = (scan(path, SOURCES[path].encode(), shapes=shapes) for shapes in (False, True))
    for part in ("units", "imports"):
        assert marshal.loads(getattr(skimmed, part)) == marshal.loads(getattr(whole, part))


def test_typescript_decisions():
    source = """
        function f(a = 1) {
          if (a && b || (c ?? d)) {} else if (a?.b?.[0]?.()) {}
          for (;;) {} for (const x of a) {} while (a) {} do {} while (a)
          try {} catch {} finally {}
          switch (a) { case 1: case 2: default: }
          a ||= b ? 1 : 2
        }
    """
    assert complexities("a.ts", source) == complexities("a.js", source) == {"f": 18}


@pytest.mark.parametrize("path", ["a.ts", "a.tsx", "a.js", "a.jsx"])
def test_every_javascript_function_with_a_body_is_scored(path):
    source = """
        class Cart { constructor() {} #secret() {} field = () => 1; static { a && b } }
        function* generate() {}
        var old = function () {}
        const Wrapped = memo(() => { items.map(x => x ? 1 : 2) })
        const tools = { method() {}, "key": () => 1 }
        Cart.prototype.add = function () {}
        exports.run = () => 1
        program.action(() => 1)
        export default function () {}
        ;(function () { if (a) {} function inside() { if (b || c) {} } })()
    """
    assert complexities(path, source) == {
        **dict.fromkeys(["Cart.constructor", "Cart.#secret", "Cart.field", "generate", "old"], 1),
        **dict.fromkeys(["tools.method", "tools.key", "Cart.add", "run", "(action callback)", "default"], 1),
        "Cart.(static initializer)": 2,
        "Wrapped": 2,
        "(wrapper)": 2,
        "inside": 3,
    }


def test_route_callbacks_are_their_own_entries():
    source = """
        function mount(api) {
          api.get("/users", (q, r, next) => next(), (q, r) => { if (q) r.end() })
          api.route("/cart").get(() => 1).put(() => 1)
          app.use((q, r) => q || r)
          cache.get("key", () => a && b)
          http.get("/remote", () => a && b)
          i18n.use(() => a && b)
        }
    """
    units = facts("src/web/routes.js", source).units
    assert [(unit.name, unit.complexity) for unit in units] == [
        ("mount", 4),
        ("GET /users", 1),
        ("GET /users#2", 2),
        ("GET /cart", 1),
        ("PUT /cart", 1),
        ("USE", 2),
    ]
    assert {unit.namespace for unit in units} == {"web.routes"}


def test_the_grammar_is_chosen_by_extension():
    assert not facts("a.ts", "const id = <T>(x: T) => x").problem
    assert not facts("a.tsx", "const A = () => <b>{x}</b>").problem
    assert facts("a.ts", "const A = () => <b>{x}</b>").problem


def test_go_units():
    source = """
        package cart
        var Command = cobra.Command{Run: func() { if a {} }}
        func external()
        func (c *Cart[T]) total() {
            go func() { if a && b {} }()
            for range a {}
            switch a { case 1, 2: ; default: }
            select { case <-c: }
        }
    """
    run, total = facts("a.go", source).units
    assert (run.name, run.complexity) == ("Run", 2)
    assert (total.namespace, total.key, total.complexity, total.private) == (
        "cart.Cart",
        "Cart.total",
        7,
        True,
    )


def test_rust_units():
    source = """
        impl<'a> Show for Cart<'a> {
            pub fn show(&self) -> R {
                fn helper() { loop {} }
                let f = || &&a; g()?; match a { 1 => b || c, _ => d }
            }
        }
        mod inner { pub(crate) fn f() { if a {} } }
        trait T { fn bare(); fn provided() {} }
        static TABLE: Lazy<u8> = Lazy::new(|| if a { 1 } else { 2 });
    """
    assert [(u.namespace, u.name, u.complexity, u.private) for u in facts("src/lib.rs", source).units] == [
        ("crate::Cart", "show", 6, False),
        ("crate::inner", "f", 2, True),
        ("crate", "provided", 1, True),
        ("crate", "TABLE", 2, True),
    ]


@pytest.mark.parametrize(
    ("source", "is_product"),
    [
        ("#[cfg(test)]\nmod checks { fn f() -> u8 { 1 } }", False),
        ("mod tests { fn f() -> u8 { 1 } }", False),
        ("#![cfg(test)]\nfn f() -> u8 { 1 }", False),
        ("#[tokio::test]\n// Why.\n#[ignore]\nasync fn f() -> u8 { 1 }", False),
        ("#[cfg(all(unix, test))]\nimpl A { fn f() -> u8 { 1 } }", False),
        ("#[cfg(not(test))]\nfn f() -> u8 { 1 }", True),
        ("#[cfg(any(test, unix))]\nfn f() -> u8 { 1 }", True),
    ],
)
def test_rust_test_code_among_sources_is_neither_scored_nor_mutated(source, is_product):
    read = facts("src/lib.rs", source)
    assert (bool(read.units), bool(read.mutants("full"))) == (is_product, is_product)


def test_java_units():
    source = """
        package shop;
        class Cart {
            static { if (a) {} }
            Runnable hook = () -> { if (a) {} };
            Cart() { this.a = a ? 1 : 2; }
            private void add(List<?> a) {
                a.forEach(x -> { if (x && y) {} });
                new Runnable() { public void run() { while (a) {} } };
                switch (a) { case 1, 2 -> f(); default -> g(); }
            }
            void add() {}
            record Line(int n) { Line { for (;;) {} } }
        }
    """
    assert [(u.namespace, u.key, u.complexity) for u in facts("Cart.java", source).units] == [
        ("shop.Cart", "Cart.(static initializer)", 2),
        ("shop.Cart", "Cart.hook", 2),
        ("shop.Cart", "Cart.Cart", 2),
        ("shop.Cart", "Cart.add", 5),
        ("shop.Cart.$Runnable", "Cart.add.$Runnable.run", 2),
        ("shop.Cart", "Cart.add#2", 1),
        ("shop.Cart.Line", "Cart.Line.Line", 2),
    ]


@pytest.mark.parametrize(
    ("form", "added"),
    [
        ("(if a (and b c d) (when e f))", 3),
        ("(cond a 1 b 2 :else 3)", 3),
        ("(condp = x 1 :a 2 :b :c)", 2),
        ('(case k 1 "a" 2 "b" "c")', 3),
        ("(cond-> x a inc b dec)", 2),
        ("(some-> x f g)", 2),
        ("(do (some-> x) (condp))", 0),
        ('(do #_(if a b) "(if a b)" \\( (comment (if a b)))', 0),
        ("(map #(or % 1) [#'x x# ##Inf x' #js [(if a b)]])", 2),
    ],
)
def test_clojure_decisions(form, added):
    assert complexities("a.clj", f"(defn f [x] {form})") == {"f": 1 + added}


def test_clojure_units():
    source = """
        (ns ^:no-doc shop.cart)
        (defn ^:private ^String hidden [] 1)
        (defmethod area :circle [c] 1)
        (defmacro unless [a] `(if ~a 1))
        #?(:clj (defn now [] 1) :cljs (defn now [] 2))
        (def handler (fn [] 1))
        (defrecord Box [w] Shape (size [_] w))
        (extend-protocol Shape String (size [_] 1) nil (size [_] 0))
        #_(defn old [] 1)
        (comment (defn trial [] 1))
    """
    units = facts("a.cljc", source).units
    assert [unit.key for unit in units] == [
        *("hidden", "area :circle", "unless", "now", "now#2", "handler"),
        *("Box.size", "String.size", "nil.size"),
    ]
    assert (units[0].namespace, units[0].private) == ("shop.cart", True)


def test_syntax_that_the_grammar_rejects_leaves_the_other_functions():
    read = facts("a.py", "def f[T = int](a):\n    return a\n\ndef g(a):\n    return a or 1\n")
    assert [(unit.name, unit.partial) for unit in read.units] == [("f", True), ("g", False)]
    assert (read.problem.line, read.problem.blocking) == (1, False)


def test_a_rejected_type_is_a_notice_but_lost_code_blocks():
    assert not facts("a.ts", 'export type * as N from "./m"\nfunction f() {}').problem.blocking
    assert facts("a.py", "def f(:\n    return 1\n").problem.blocking
    assert facts("a.clj", "(defn f [a]\n  (inc a)\n").problem.blocking


@pytest.mark.parametrize(
    ("path", "source"),
    [
        ("a.py", "# ubtui: ignore - legacy\n@cached\ndef f(): pass\ndef g(): pass"),
        ("a.py", "def f(\n  a,\n):  # ubtui: ignore\n  pass\ndef g(): 'ubtui: ignore'"),
        ("a.rs", "// ubtui: ignore\n#[inline]\nfn f() {}\nfn g() {}"),
        ("a.rs", " /// ubtui: ignore\nfn f() {}\nfn g() {}"),
        ("a.ts", "/* ubtui: ignore */\nexport const f = () => {}\nconst g = () => {}"),
        ("a.clj", ";; ubtui: ignore\n(defn f [] 1)\n(defn g [] 1)"),
    ],
)
def test_an_ignore_comment_marks_one_function(path, source):
    assert [unit.suppressed for unit in facts(path, source).units] == [True, False]


TESTS = """
    tests/helpers.py pkg/test_a.py a_test.py conftest.py app/tests.py a_test.go
    src/a.spec.tsx src/__tests__/a.js src/shop/a_test.cljc tests/data.json
    tests/it.rs src/cart/tests.rs core/src/test/java/A.java src/integrationTest/java/A.java test/shop/a.clj
"""
NOT_TESTS = """
    contest.py latest/a.py spec/schema.go src/attest.ts src/main/java/shop/spec/A.java src/shop/spec/a.clj
    src/contest.rs README.md
"""


def test_tests_are_told_from_sources():
    assert [path for path in TESTS.split() if not is_test(path)] == []
    assert [path for path in NOT_TESTS.split() if is_test(path)] == []


def test_languages_by_extension():
    paths = ["a.mjs", "a.bb", "a.d.ts", "Makefile", "v1.py/notes"]
    assert list(map(language_of, paths)) == ["typescript", "clojure", None, None, None]
