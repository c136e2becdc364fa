"""Each way of writing a switch in Rust, in a strict crate of the oldest edition."""

import textwrap

import pytest

from analyzers.toolchains.rust.switch.one_line import on_one_line
from tests.support import require
from tests.toolchains.switching import noted_statuses, statuses_by_line

# A comment gives the statuses of its line's mutants, in order. A star marks one that takes the plain route.
SHAPES = """
    #![no_std]
    #![forbid(unsafe_code)]

    pub const fn on() -> bool { true } // killed*

    pub const STEP: u8 = 4 * 2; // killed*

    pub fn both(a: bool, b: bool, c: bool) -> Result<(), ()> {
        if a && b && !c { Ok(()) } else { Err(()) } // survived killed killed
    }

    pub fn share(total: u8) -> (u8,) {
        let parts = 1; // unviable
        (total / parts,) // survived
    }

    pub fn last(pair: [u8; 2]) -> (u8,) { (pair[2 - 1],) } // unviable unviable

    pub fn promoted() -> &'static [u8] { &[1] } // killed

    pub fn bump(pairs: &mut [(u8, u8)]) {
        let (ref mut first, _) = pairs[0]; // killed
        *first += 2; // killed
    }

    pub fn closures(n: u8) -> (u8,) {
        let mut all = (n..9).map(move |each| each + n).skip(1); // killed killed
        (all.next().unwrap(),)
    }

    pub fn opaque(n: u8) -> impl Fn() -> u8 { move || n + 2 } // killed

    pub fn inferred(n: u8) -> Option<u8> {
        let found = Default::default();
        found // unviable
    }

    pub fn must() -> (u8,) { panic!(); } // unviable

    pub fn name(n: u8) -> char {
        match n {
            0 => 'a', // killed
            _ => '"',
        }
    }

    pub fn spin(mut n: u8) {
        while n != 4 { // survived
            n = n.saturating_add(1); // timeout
        }
    }

    pub fn deep(n: u64) {
        if n < 5 { deep(n.wrapping_add(1)) } // survived killed
    }

    pub fn place(n: &mut u8) -> (u32,) {
        *n = *n /* it's "so" */
            + 2; // survived
        (line!(),)
    }

    pub fn platform(n: &mut u8) {
        #[cfg(windows)]
        { *n += 2; } // unviable
        #[cfg(unix)]
        core::mem::swap(n, &mut 7); // killed
    }

    pub fn never(n: u8) -> (u8,) { (n * 2,) } // uncovered
"""
CHECKS = """
    extern crate shop;
    use shop::*;

    #[test] fn constants() { assert!(on() && STEP == 8) }
    #[test] fn logic() { assert!(both(true, true, false).is_ok() && both(false, false, false).is_err()) }
    #[test] fn values() { assert_eq!((share(6), last([3, 4]), promoted()), ((6,), (4,), &[1][..])) }
    #[test] fn places() { let mut pairs = [(3, 3)]; bump(&mut pairs); assert_eq!(pairs, [(5, 3)]) }
    #[test] fn types() { assert_eq!((closures(2), opaque(3)(), name(0)), ((5,), 5, 'a')) }
    #[test] fn ends() { spin(2); deep(2) }
    #[test] fn lines() { assert_eq!(place(&mut 3), (60,)) }
    #[test] fn built() { let mut n = 3; platform(&mut n); assert_eq!(n, 7) }
"""
MANIFEST = (
    '[package]\nname = "shop"\nversion = "0.1.0"\n[lib]\npath = "shop é.rs"\ntest = false\ndoctest = false\n'
)


def test_every_shape_of_site_gets_the_verdict_of_the_same_edit_by_hand(project):
    require("cargo")
    source = textwrap.dedent(SHAPES).lstrip("\n")
    saved_on_windows = b"\xef\xbb\xbf" + source.replace("\n", "\r\n").encode()
    project.write({"Cargo.toml": MANIFEST, "shop é.rs": saved_on_windows, "tests/all.rs": CHECKS})
    assert statuses_by_line(project, "shop é.rs") == noted_statuses(source)


@pytest.mark.parametrize(
    ("code", "flat"),
    [
        (b"a // it's\r\n+ /* \"\n */ b", b"a   +   b"),
        (b"f('\"', \"//\",\n'\\'')", b"f('\"', \"//\", '\\'')"),
        (b'"a\nb\\\n   c\\\\\nd"', rb'"a\nbc\\\nd"'),
        (b'br#"\\ "\n"#', rb'b"\\ \"\n"'),
        (b'x::<\'a>(r"\\",\n)', b'x::<\'a>(r"\\", )'),
    ],
)
def test_code_means_the_same_on_one_line(code, flat):
    assert on_one_line(code) == flat
