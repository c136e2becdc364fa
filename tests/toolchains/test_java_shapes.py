"""Java's corners, in a module tested with JUnit 5. A comment gives the statuses of its line's mutants."""

from tests.support import require
from tests.toolchains.poms import pom
from tests.toolchains.switching import noted_statuses, statuses_by_line

SOURCE = """\
package shop;

import java.io.IOException;
import java.util.function.IntSupplier;

public class Shapes {
    enum Size {
        SMALL(1); // killed
        final int weight;
        Size(int weight) { this.weight = weight; }
    }
    record Pair(int a, int b) {
        Pair(int a) { this(a, a + a); } // killed
    }
    static final int[] TABLE = {0, 7}; // killed
    static final boolean READY;
    static { READY = true; } // killed
    final int size;

    Shapes(int size) {
        super();
        final int least = 1; // killed
        this.size = Math.max(size, least);
    }
    static void risky() throws IOException {}
    static void guarded() {
        try {
            risky(); // unviable
        } catch (IOException error) {
            throw new IllegalStateException(error);
        }
    }
    static void join(String é, String b, StringBuilder out) {
        String both = /* → 𝄞 */ é + b; // unviable
        out.append(both); // killed
    }
    static void spin(int[] seen) {
        while (true) { // unviable
            if (seen != null) return; // timeout
        }
    }
    static void count(int n, StringBuilder out) {
        for (long i = 2; i < n; i++) // survived timeout
            n = Math.abs(n);
        for (int i = 2; i < n; i += 2) out.setLength(i); // killed killed killed
    }
    static void label(int n, int[] out) {
        switch (n) {
            case 0: // unviable
            case 1: // unviable
                out[n] = 5;
        }
    }
    static void arrow(int n, int[] out) {
        int value = switch (n) {
            case 2 -> 1; // killed
            default -> n * n; // uncovered
        };
        out[n] = value;
    }
    static void bound(Object o, int[] out) {
        if (o instanceof String s && s.isEmpty()) out[2] = 5; // unviable
    }
    static void assigned(boolean a, int[] out) {
        int x;
        if (a && (x = 3) != 2) out[2] = x; // unviable killed
    }
    static void boxed(byte small, Object[] out) {
        Object value = -small; // killed
        out[2] = value;
    }
    static boolean chain(boolean a, boolean b, boolean c) {
        return a && b && c; // survived killed survived
    }
    static void later(int n, int[] out) {
        IntSupplier twice = () -> n + n; // killed
        out[2] = twice.getAsInt();
    }
    static void down(int n) {
        if (n == 2) return; // survived
        down(n - 2); // survived killed
    }
    static void place(int n, int[] out) {
        int sum = n /* one
            line */ + n; // survived
        out[2] = new Throwable().getStackTrace()[out[2]].getLineNumber();
    }
}
"""
TESTS = """
    package shop;

    import static org.junit.jupiter.api.Assertions.*;
    import static shop.Shapes.*;
    import org.junit.jupiter.api.*;

    class ShapesTest {
        final int[] out = new int[3];
        final StringBuilder text = new StringBuilder();

        @Test void loaded() { assertTrue(READY && TABLE[0] == 0 && Size.SMALL.weight == 1); }
        @Test void made() { assertEquals(5, new Pair(2).b() + new Shapes(0).size); }
        @Test void joined() { join("a", "b", text); guarded(); assertEquals("ab", text.toString()); }
        @Test void ends() { spin(out); down(4); }
        @Test void counts() { count(4, text); assertEquals(2, text.length()); }
        @Test void arrows() { label(0, out); bound("", out); arrow(2, out); assertEquals(1, out[2]); }
        @Test void boxes() { Object[] got = new Object[3]; boxed((byte) 0, got); assertEquals(0, got[2]); }
        @Test void lines() { place(1, out); assertEquals(%d, out[2]); }
        @Test @Tag("slow") void leftOut() { fail(); }
        @Nested class Inner {
            @Test void assigns() { assigned(true, out); assertEquals(3, out[2]); }
        }
        @org.junit.jupiter.params.ParameterizedTest
        @org.junit.jupiter.params.provider.ValueSource(ints = {0, 2})
        void doubles(int n) { later(n, out); assertEquals(2 * n, out[2]); }
        @TestFactory DynamicTest chains() {
            return DynamicTest.dynamicTest("one", () -> assertFalse(chain(true, false, false)));
        }
    }
"""


def test_each_shape_gets_the_verdict_of_the_edit_alone(project):
    require("mvn")
    file = "src/main/java/shop/Shapes.java"
    needs = ["org.junit.jupiter:junit-jupiter:5.10.1"]
    project.write(
        {
            "pom.xml": pom(needs=needs, surefire="<excludedGroups>slow</excludedGroups>", release=17),
            "src/main/java/module-info.java": "module shop {}",
            file: SOURCE.replace("\n", "\r\n").encode(),
            "src/test/java/shop/ShapesTest.java": TESTS % (SOURCE.count("\n") - 2),
        }
    )
    assert statuses_by_line(project, file) == noted_statuses(SOURCE)
