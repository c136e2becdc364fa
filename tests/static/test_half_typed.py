"""Source as it is between two keystrokes. The examples are the same each run."""

import random

import pytest

from analyzers.languages import language_of
from analyzers.source.facts import read_facts
from analyzers.source.text import decode, splice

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
TYPED = ["", *"(){}[]<>\"'`#.,:;=\\@\n\r\t é→\0", "/*", '"""', "\udce9"]


def half_typed(source, chance):
    source = source.replace("\n", chance.choice(["\n", "\r\n"]))
    at, cut = chance.randrange(len(source)), chance.choice([0, 1, 2, 3, 5, 9, 20, 999])
    return (source[:at] + chance.choice(TYPED) + source[at + cut :]).encode(errors="surrogateescape")


@pytest.mark.parametrize("path", SOURCES)
def test_it_is_read_and_each_mutant_changes_just_what_it_says(path):
    for seed in range(80):
        check(path, half_typed(SOURCES[path], random.Random(seed)))


def check(path, content):
    facts, language = read_facts(path, content), language_of(path)
    spans = [*facts.units, *(form for form, _ in facts.forms())]
    assert all(0 <= it.start_byte < it.end_byte <= len(content) and it.line <= it.end_line for it in spans)
    assert all(it.line >= 1 for it in facts.imports)
    mutants = facts.mutants("full")
    assert len({it.id for it in mutants}) == len(mutants)
    assert len({it.key for it in facts.units}) == len(facts.units)
    for it in mutants:
        before, after = content[: it.start_byte], content[it.end_byte :]
        assert decode(content[it.start_byte : it.end_byte], language) == it.original != it.replacement
        assert splice(content, it) == before + it.replacement.encode() + after
        assert it.line == len((before + b".").splitlines())


@pytest.mark.parametrize("path", SOURCES)
def test_the_whole_sample_has_functions_imports_and_mutants(path):
    facts = read_facts(path, SOURCES[path].encode())
    assert not facts.problem
    assert facts.units and facts.imports and len(facts.mutants("full")) > 8


@pytest.mark.parametrize("name", ["lat", "hex", "rot13", "idna", "utf-16", "cp037", "undefined", "ascii"])
def test_an_encoding_that_cannot_be_right_does_not_stop_the_reading(name):
    content = f"# coding: {name}\ndef f(a):\n    return a + 'é'\n".encode()
    facts = read_facts("a.py", content)
    assert [unit.name for unit in facts.units] == ["f"]
    assert [splice(content, it) != content for it in facts.mutants("full")] == [True, True]


@pytest.mark.parametrize("line", [b"# a\n", b"  # a\r\n\r\n"])
def test_more_comments_in_a_row_than_the_grammar_can_take_are_refused_by_name(line):
    assert (
        "a.py has over 5,000 lines of comments"
        in read_facts("a.py", b"a = 1\n" + line * 100_000).problem.message
    )
    assert read_facts("a.py", (b"a = 1\n" + line * 5) * 1200).problem is None
