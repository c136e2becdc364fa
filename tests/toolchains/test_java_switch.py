"""Warm JVMs must reach the verdicts that making each edit by hand, and running Maven, would."""

import pytest

from analyzers.mutation.plain import PlainRoute
from analyzers.mutation.route import Control, RouteUnsound
from analyzers.toolchains.base import Outcome, SuiteRun
from analyzers.toolchains.java.maven import MavenSuite
from analyzers.toolchains.java.switch import rig
from analyzers.toolchains.java.switch.recipe import read_recipe
from analyzers.toolchains.java.switch.state import outlives_a_test_class
from tests.support import require
from tests.toolchains.poms import pom
from tests.toolchains.switching import after_saving, killers, measure, mutate, outline
from ubtui.workspace.config import load_settings
from ubtui.workspace.workspace import Workspace

PRICE = "price/src/main/java/shop/Price.java"
CART_TEST = "cart/src/test/java/cart/CartTest.java"
SUM = "public class Sum { public static int add(int a, int b) { return a + b; } }"


@pytest.fixture(autouse=True)
def maven():
    require("mvn")


def with_test(project, body, **build):
    test = f"public class SumTest {{ @org.junit.Test public void adds() throws Exception {{ {body} }} }}"
    files = {"pom.xml": pom(**build), "src/main/java/Sum.java": SUM, "src/test/java/SumTest.java": test}
    return project.write(files)


def test_no_state_crosses_mutants_and_a_save_does_not_start_maven(project, monkeypatch):
    surefire = """
        <argLine>-Xmx200m "-Dgiven=a b"</argLine>
        <systemPropertyVariables><home>${basedir}/é</home></systemPropertyVariables>
        <environmentVariables><SHOP>open</SHOP></environmentVariables>
        <excludes><exclude>**/BrokenTest.java</exclude></excludes>
    """
    modules = "<packaging>pom</packaging><modules><module>price</module><module>cart</module></modules>"
    source = """
        package shop;
        public class Price {
            public static int calls;
            public static int add(int a, int b) { return a + b; }
            public static int loose(int a, int b) { calls++; return a * b; }
            public static int looser(int a, int b) { return a * b; }
            public static int unused(int a) { return a * a; }
        }
    """
    test = """
        package cart;
        import static org.junit.Assert.*;
        import java.io.File;
        import java.util.Locale;
        import shop.Price;
        public class CartTest {
            @org.junit.Test public void adds() { assertEquals(5, Price.add(2, 3)); }
            @org.junit.Test public void litters() throws Exception {
                assertEquals("a b open", System.getProperty("given") + " " + System.getenv("SHOP"));
                assertEquals(new File("é").getAbsolutePath(), System.getProperty("home"));
                assertEquals(0, Price.calls);
                assertNull(System.setProperty("litter", "left"));
                assertNotEquals(Locale.KOREA, Locale.getDefault());
                Locale.setDefault(Locale.KOREA);
                assertTrue(new File("target/test-classes/data.txt").exists());
                assertFalse(Thread.getAllStackTraces().toString().contains("runaway"));
                if (Price.loose(6, 3) + Price.looser(6, 3) != 36) {
                    new File("target/test-classes/data.txt").delete();
                    new Thread(() -> { while (true) Thread.yield(); }, "runaway").start();
                }
            }
        }
    """
    broken = "public class BrokenTest { @org.junit.Test public void fails() { throw new Error(); } }"
    project.write(
        {
            "pom.xml": pom("all", needs=(), rest=modules),
            "price/pom.xml": pom("price", needs=()),
            "cart/pom.xml": pom("cart", ["shop:price:1", "junit:junit:4.13.2"], surefire),
            "cart/src/test/resources/data.txt": "",
            "cart/src/test/java/BrokenTest.java": broken,
            PRICE: source,
            CART_TEST: test,
        }
    )
    adds, unused = ("cart.CartTest.adds", "switch"), ("uncovered", "")
    lives, dies = ("survived", "switch"), ("cart.CartTest.litters", "switch")
    with Workspace(load_settings(project.root, operators="classic", max_workers=1)) as workspace:
        assert killers(result.verdict for result in measure(workspace)) == [adds, lives, lives, unused]
        monkeypatch.delattr(MavenSuite, "_maven")
        project.edit(CART_TEST, "!= 36) {", "!= 36) { assertTrue(false);")
        project.edit(PRICE, "a * a", "a * a - a")
        assert killers(after_saving(workspace, CART_TEST, PRICE)) == [adds, dies, dies, unused, unused]


def test_tests_that_use_the_system_class_loader_get_a_new_jvm_for_each_run(project):
    body = """
        Class<?> sum = ClassLoader.getSystemClassLoader().loadClass("Sum");
        org.junit.Assert.assertSame(Sum.class, sum);
        org.junit.Assert.assertEquals(5, Sum.add(2, 3));
    """
    verdicts, problems = mutate(with_test(project, body))
    assert (outline(verdicts), problems) == ([("killed", "switch")], "")


def test_a_mutant_that_ends_the_jvm_is_left_to_maven(project):
    verdicts, _ = mutate(with_test(project, "if (Sum.add(2, 3) != 5) System.exit(0);"))
    assert outline(verdicts) == [("killed", "plain")]


def test_a_test_that_the_switches_make_far_slower_is_named_and_not_awaited(project, monkeypatch):
    monkeypatch.setattr(rig, "_SLOWDOWN", 1)
    monkeypatch.setattr(rig, "_SLOWDOWN_FLOOR_SECONDS", 0)
    body = 'if (getClass().getResource("/ubtui_/Probe.class") != null) Thread.sleep(1000000);'
    stopped = Control(SuiteRun(Outcome.ERROR), 0)
    monkeypatch.setattr(PlainRoute, "prepare", lambda *_: stopped)  # It would start Maven many times.
    _, problems = mutate(with_test(project, body), coverage="none")
    assert "SumTest.adds takes too long with mutants switched in" in problems


def test_a_plugin_that_could_rewrite_classes_is_not_imitated(tmp_path):
    steps = ["compiler:3.13.0:compile (default-compile)", "aspectj-maven-plugin:1.15.0:compile (default)"]
    with pytest.raises(RouteUnsound, match="aspectj:compile after the compiler"):
        read_recipe("".join(f"[INFO] --- {step} @ shop ---\n" for step in steps), tmp_path)


@pytest.mark.parametrize(
    ("code", "is_state"),
    [
        (
            'import static a.B.c; class A { static final String B = "static int x;"; static void c() {} }',
            False,
        ),
        ("class A { static int calls; }", True),
        ("class A { static final int[] SEEN = new int[1]; }", True),
        ("class A { static final int B = 1, SEEN[] = new int[1]; }", True),
        ("interface A { List<String> SEEN = new ArrayList<>(); }", True),
        ("enum A { ONE; int calls; }", True),
        ('class A { void b() { System.setProperty("c", "d"); } }', True),
        ("class A { void b(Path path) { Files.createFile(path); } }", True),
    ],
)
def test_test_classes_run_apart_only_where_nothing_could_pass_between_them(code, is_state):
    assert outlives_a_test_class(code) is is_state
