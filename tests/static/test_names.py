"""What each language scores, under which name, and over which lines."""

import pytest

from tests.static.reading import facts

# A private function has a `-` before its key.
PYTHON = [
    ("def _a(): 1\ndef __b(): 1\ndef __c__(): 1\ndef _d__(): 1", "-_a, -__b, __c__, -_d__"),
    ("class A:\n def f(): 1\nclass A:\n def g(): 1", "A.f, A.g"),
]
SCRIPT = [
    ("class A { #a() {} private b() {} public c() {} 'd e'() {} }", "-A.#a, -A.b, A.c, A.d e"),
    ("const A = class { f() {} }; exports.B = class { g() {} }", "A.f, B.g"),
    ("export default class { f() {} }; use(class C { g() {} })", "default.f, C.g"),
    ("module.exports = class { f() {} }; use(class { g() {} })", "default.f, default.g"),
    ("module.exports = { f() {}, g: () => 1 }; use({ h() {} })", "f, g, h"),
    ("export default { f() {} }", "f"),
    ("module.exports = () => 1", "default"),
    ("export default function named() {}; use(function own() {})", "named, own"),
    ("const a = wrap(function own() {}), b = 1, c", "a"),
    ("a.b.c = () => 1", "a.b.c"),
    ("use([() => 1]); made()(() => 1); use(a, [b, () => 1])", "(anonymous), (anonymous)#2, (anonymous)#3"),
    ("() => 1", "(anonymous)"),
    ("(function () { function a() {} }).call(this)", "(wrapper), a"),
    ("(function (made) {})(function () { const a = () => 1 })", "(wrapper), (wrapper)#2, a"),
    ("define(['b'], function () { function a() {} })", "(wrapper), a"),
    ("(function () { function a() {} }).bind(this)", "(anonymous)"),
    ("(() => { const a = () => 1; class B { c() {} } })()", "(wrapper), a, B.c"),
    ("function f() { const a = () => 1; return { g() {} } }", "f"),
    ("function f() { class A { g() {} } }", "f, f.A.g"),
    ("app.get(`${base}/a`, () => { const b = () => 1 })", "GET ${base}/a"),
    ("api.all('*', () => 1); api.route('/a').get(guard).post(() => 1)", "ALL *, POST /a"),
    ("api.get('/a', guard).get('/b', () => 1); router.get('a', () => 1)", "GET /b, GET a"),
    ("app.set('x').get(() => 1)", "GET"),
    ("app.listen('/a', () => 1); get('/a', () => 1)", "(listen callback), (get callback)"),
    ("x = function () {}.get('/a')", "x"),
    ("declare module 'a' { function f() {} }", ""),
    ("new app.get('/a', () => 1)", "(get callback)"),
    ("app.get('/a', [() => 1]); app.get`${() => 1}`", "(anonymous), (anonymous)#2"),
]
GO = [
    ("func Open() {}\nfunc shut() {}\nfunc (Cart) Add() {}", "Open, -shut, Cart.Add"),
    ("var a = func() {}\nvar _ = []func(){func() {}}", "-a, -_"),
]
RUST = [
    ("impl a::Cart { pub fn f() {} } impl T for [u8] { pub fn g() {} }", "Cart.f, g"),
    ("fn f() { struct A; impl A { fn g() {} } }", "-f, -f.A.g"),
    ("enum E { A = call(|| 1) }", "-(anonymous)"),
    ("/// #[test]\n#[inline] fn f() {} #[test] fn t() {} fn g() {}", "-f, -g"),
    ("mod a { #![cfg(test)] fn t() {} } mod b { #![allow(x)] #[test] fn t() {} fn f() {} }", "-b.f"),
]
JAVA = [
    ("class A { private void f() {} public void g() {} void h() {} }", "-A.f, A.g, A.h"),
    (
        "abstract class A { abstract void f(); { g(); } static {} }",
        "-A.(initializer), -A.(static initializer)",
    ),
    ("enum A { B { void f() {} }, C(() -> { g(); }); }", "A.B.f, -A.C"),
    ("class A { Object a = new x.B<C>() { { g(); } }; }", "-A.$B.(initializer)"),
    ("class A { int a = switch (b) { default -> { yield 1; } }; }", ""),
]
CLOJURE = [
    ("(defn- a [] 1) (defn b []) (s/defn c [] 1) (defn d) (def ^:private e (fn [] 1))", "-a, b, c, -e"),
    ("(def a (memoize (fn [] 1))) (defonce b [#(inc %)]) (run! (fn [] 1) c)", "-a, -b, -(anonymous)"),
    ("(def a (fn [] 1))", "a"),
    ("(def a (let [b 1] (fn [] b))) (def c (vec 1))", "-a"),
    ("(deftype A [] P (f [_]) (g) ((h) 1)) (extend-type B P (f [_] 1))", "A.f, B.f"),
    ("(defn f [] (fn [] 1) (reify P (g [_] 1)))", "f"),
]
NAMES = {"a.py": PYTHON, "a.ts": SCRIPT, "a.go": GO, "a.rs": RUST, "A.java": JAVA, "a.clj": CLOJURE}


@pytest.mark.parametrize(("path", "source", "keys"), [(path, *row) for path in NAMES for row in NAMES[path]])
def test_functions_and_their_names(path, source, keys):
    assert ", ".join("-" * unit.private + unit.key for unit in facts(path, source).units) == keys


@pytest.mark.parametrize(
    ("path", "source", "namespace"),
    [
        ("pkgs/web/src/cart/total.ts", "function f() {}", "cart.total"),
        ("src/shop/__init__.py", "class Cart:\n def f(): pass", "shop.Cart"),
        ("__init__.py", "def f(): pass", "__init__"),
        ("src/my_shop/core.clj", "(defn f [] 1)", "my-shop.core"),
        ("a.clj", "(in-ns 'shop.core) (defn f [] 1)", "shop.core"),
        ("a.clj", "(ns) (in-ns (quote shop.core)) (defn f [] 1)", "shop.core"),
        ("a.clj", "(in-ns 'user) (ns shop.core (:gen-class)) (defn f [] 1)", "shop.core"),
        ("A.java", "class A { void f() {} }", "A"),
        ("A.java", "@B @C package shop.db; class A { void f() {} }", "shop.db.A"),
        ("a.js", "class A { f() { app.get('/a', () => 1) } }", "a"),
        ("src/deep/cart.rs", "fn f() {}", "crate::cart"),
    ],
)
def test_namespaces(path, source, namespace):
    assert facts(path, source).units[-1].namespace == namespace


@pytest.mark.parametrize(
    ("path", "source", "lines"),
    [
        ("a.py", "def f():\n a()\n b()", [(2, 3)]),
        ("a.py", "def f():\n 'Doc.'\nx = 1", [()]),
        ("a.py", "def f():", [()]),
        ("a.ts", "const f = () =>\n g(\n a)", [(2, 3)]),
        ("a.ts", "function f() {\n class A {\n g() {\n a()\n }\n }\n b()\n}", [(2, 3, 7), (4,)]),
        ("a.ts", "(() => {\n a()\n function g() {\n b() }\n c()\n})()", [(2, 3, 5), (4,)]),
        ("a.go", "func f() {\n type T int\n g()\n}", [(3,)]),
        ("a.rs", "fn f() {\n #[test]\n fn t() {\n a() }\n g()\n}", [(5,)]),
        ("a.clj", '(defn f\n "Doc."\n [a]\n (g)\n a)', [(4, 5)]),
        ("a.clj", "(defn f\n {:a 1\n :b 2}\n ([a]\n 1)\n ([a b]\n a))", [(5, 6, 7)]),
        ("a.clj", "(defmethod f [:a\n :b]\n [a]\n a)", [(4,)]),
        ("a.clj", "(def f (fn\n [a]\n a))\n(run (fn\n [a]\n a)\n #(g\n %))", [(3,), (6,), (7, 8)]),
        ("a.ts", "const f = () =>\n a", [(2,)]),
        ("a.clj", "(deftype A [] P (f\n [a]\n a))", [(3,)]),
    ],
)
def test_the_lines_of_a_body(path, source, lines):
    assert [unit.body_lines for unit in facts(path, source).units] == lines


@pytest.mark.parametrize(
    ("source", "forms"),
    [
        ("(ns a (:require b)) () (def a [(f 1)]) (def b (f 1))", ["def b"]),
        ("#?(:clj (run! a b)) ((f) 1) [(g 1)] (do (h 1))", ["run! a", "(anonymous)", "do"]),
        ("(defrecord A [] P (f [_] (g)))", ["defrecord A"]),
    ],
)
def test_clojure_forms_that_are_no_functions_are_compared_too(source, forms):
    assert [form.name for form, _ in facts("a.clj", source).forms()] == forms


def test_a_function_in_a_clojure_form_is_not_named_after_the_form():
    assert [unit.id for unit in facts("a.clj", "(when a (defn f [] 1))").units] == ["a.clj::f"]
