"""Each way of writing a switch in Go, in a module too old for generics."""

import textwrap

from tests.support import require
from tests.toolchains.switching import noted_statuses, statuses_by_line

# A comment gives the statuses of its line's mutants, in order. A star marks one that takes the plain route.
SHAPES = """
    package shop

    import (
        "errors"
        "runtime"
        "strings"
        "sync"
    )

    type Flag bool
    type Cents float32

    const Free = true // killed*

    var table = fill()
    var once sync.Once
    var cached, left int
    var pair func(bool) (int, error)

    func fill() (all []int) {
        all = append(all, 1) // killed
        return
    }

    func Cache() { once.Do(func() { cached = 1 }) } // killed killed

    func Leave() { left++ } // killed

    func Half(price Cents) (half Cents) {
        rate := 1 / 2.0 // killed
        half = price * Cents(rate) // killed
        return
    }

    func Both(a, b, c Flag) (n int) {
        if a && b && !c { // survived killed killed
            n = 5
        }
        return
    }

    func Name(n uint8) (name string) {
        switch n {
        case 0: // unviable
            name = "none"
            fallthrough
        case 1: // unviable
            name += "!"
        }
        return
    }

    func Trim(s string) string {
        trimmed := strings.TrimSpace(s)
        return trimmed // unviable
    }

    func Fail() error { return errors.New("no") } // unviable*

    func Must() int { panic("no") } // unviable

    func Spin(n int) (last int) {
        for i := 2; i != n; i++ { // killed timeout
            last = i
        }
        return
    }

    func Line(wanted bool) (line int) {
        for range [...]bool{
            wanted,
            true, // survived
        } {
            _, _, line, _ = runtime.Caller(0) // killed
        }
        return
    }

    func Reuse() (err error) {
        defer func() { err = err }() // survived
        n, err := pair(true) // killed*
        _ = n
        return
    }

    func Never(n int) {
        twice := n * 2 // uncovered
        _ = twice
    }
"""
CHECKS = """
    package shop

    import ("errors"; "testing")

    var sentinel = errors.New("sentinel")

    func pairOf(bad bool) (int, error) {
        if bad { return 0, sentinel }
        return 0, nil
    }

    func expect(t *testing.T, holds bool) {
        t.Helper()
        if !holds { t.Fail() }
    }

    func TestPrime(t *testing.T) { Cache(); Leave() }
    func TestLeftBehind(t *testing.T) { expect(t, cached == 1 && left == 1 && table[0] == 1 && Free) }
    func TestHalf(t *testing.T) { expect(t, Half(3) == 1.5) }
    func TestBoth(t *testing.T) { expect(t, Both(true, true, false) == 5 && Both(false, false, false) == 0) }
    func TestName(t *testing.T) { expect(t, Name(0) == "none!") }
    func TestSpin(t *testing.T) { t.Run("to five", func(t *testing.T) { expect(t, Spin(5) == 4) }) }
    func TestLine(t *testing.T) { expect(t, Line(true) == 74) }
    func TestReuse(t *testing.T) { pair = pairOf; expect(t, Reuse() == sentinel) }
"""


def test_every_shape_of_site_gets_the_verdict_of_the_same_edit_by_hand(project):
    require("go")
    shop = project.write({"go.mod": "module shop\n\ngo 1.12\n"})
    source = textwrap.dedent(SHAPES).lstrip("\n")
    saved_on_windows = b"\xef\xbb\xbf" + source.replace("\n", "\r\n").encode()
    shop.write({"shop é.go": saved_on_windows, "shop_test.go": CHECKS})
    assert statuses_by_line(shop, "shop é.go") == noted_statuses(source)
