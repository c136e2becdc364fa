"""One small file for each language, with much of its syntax."""

SOURCES = {
    "a.py": """import os.path as p
from . import b
@cached
async def f(a: int, *, b=True) -> str:
    "Doc é."
    for x in [y for y in a if y not in b]:
        total += -x * 2 % 3
        log.info(f"{x!r:>{b}}")
    match a:
        case 1 if a is not None: g(a, k=0)
    return "→" if a >= 1 and not b else None
class C(B):
    size = lambda self: 1
""",
    "a.tsx": """import type { T } from "./t";
export * from "./b";
const c = require("./c");
app.get("/é", async (req, res) => { res.send(`${req?.a ?? 1}`); });
export default class A<T> extends B { #n = () => !this.x; static { i++; }
  f(a: number = 0): boolean { switch (a) { case 1: g(a, "→"); } return a >= 1 && <b c={a % 2} />; } }
""",
    "a.go": """package a
import (f "fmt"; "example.com/b")
var v = func() int { return -1 }
func (r *R[T]) F(a int, s string) (int, error) {
\tdefer g("é")
\tfor i := 0; i <= a && !b.Ok; i++ { switch { case a%2 == 0: a += 1 } }
\treturn a * 2, nil
}
""",
    "a.rs": """use crate::{b::{self, C as D}, e::*};
#[cfg(test)] mod tests { #[test] fn t() {} }
impl<'a> T for S<'a> {
    pub fn f(&self, a: i32) -> Option<bool> {
        let c = |x| x * -2; g::<u8>("é")?; debug!("{}", a + 1);
        match a { 0 if !self.0 => None, _ => Some(a >= 1 || super::h(a % 2)) }
    }
}
""",
    "A.java": """package shop;
import static shop.b.B.*;
@Entity class A<T> extends B { static { i++; } Runnable r = () -> g("é");
  A() { this(0); }
  int f(int a) { switch (a) { case 1 -> new C() { void h() { log.info("x"); } }; }
    return a >= 1 && !b ? -a % 2 : D.of(E::make); } }
""",
    "a.cljc": """(ns shop.a (:require [shop.b :as b] #?(:clj [shop [c] [d]])) (:import (java.io File)))
(defn- ^:private f "Doc é." ([a] (f a 0))
  ([a {:keys [b]}] (log/info a) (g! a "→") (cond (>= a 1) (inc a) :else #(mod % 2))))
(defmethod m :k [x] (some-> x first '(+ 1) #_(if a b)))
(defrecord R [a] P (h [_] (when (pos? a) true)))
""",
}
