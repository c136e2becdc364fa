import pytest

from analyzers.errors import MeasureError
from analyzers.toolchains.base import Outcome
from tests.support import require
from tests.toolchains.harness import Trying, coverage_by_name, path_with_only, suites_of, verdicts

PRICE = """
    package shop;

    public class Price {
        public static int add(int a, int b) {
            return a + b;
        }

        public static int unused(int a) { return a; }

        public static String greet(String hello, String name) {
            return hello + name;
        }
    }
"""
TEST = """
    package cart;

    public class CartTest {
        @org.junit.Test
        public void adds() {
            shop.Price.greet("Hello", "you");
            org.junit.Assert.assertEquals(5, shop.Price.add(2, 3));
        }
    }
"""
PARENT = """
    <project>
      <modelVersion>4.0.0</modelVersion>
      <groupId>shop</groupId><artifactId>all</artifactId><version>1</version><packaging>pom</packaging>
      <modules><module>price</module><module>cart</module></modules>
      <properties>
        <maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target>
      </properties>
      <dependencies>
        <dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.13.2</version></dependency>
      </dependencies>
      <build><plugins><plugin>
        <artifactId>maven-surefire-plugin</artifactId><version>3.5.4</version>
        <configuration><argLine>-Xmx256m</argLine></configuration>
      </plugin></plugins></build>
    </project>
"""
SOURCES = {"price/src/main/java/shop/Price.java": PRICE, "cart/src/test/java/cart/CartTest.java": TEST}
COVERAGE = {"add": 100, "unused": 0, "greet": 100}


def module(name, rest=""):
    parent = "<parent><groupId>shop</groupId><artifactId>all</artifactId><version>1</version></parent>"
    return (
        f"<project><modelVersion>4.0.0</modelVersion>{parent}<artifactId>{name}</artifactId>{rest}</project>"
    )


@pytest.fixture
def maven(project):
    require("mvn")
    price = (
        "<dependency><groupId>shop</groupId><artifactId>price</artifactId><version>1</version></dependency>"
    )
    cart = module("cart", f"<dependencies>{price}</dependencies>")
    return project.write(
        {"pom.xml": PARENT, "price/pom.xml": module("price"), "cart/pom.xml": cart, **SOURCES}
    )


def test_maven_measures_and_mutates_across_modules_despite_a_custom_arg_line(maven):
    assert coverage_by_name(maven) == COVERAGE
    assert verdicts(maven) == {"add": "cart.CartTest.adds", "greet": "unviable"}
    assert not list(maven.root.glob("**/target"))


def test_gradle_measures_and_mutates_across_projects(project):
    require("gradle")
    build = """
        subprojects {
            apply plugin: 'java'
            repositories { mavenCentral() }
            dependencies { testImplementation 'junit:junit:4.13.2' }
        }
        project(':cart') { dependencies { implementation project(':price') } }
    """
    project.write({"settings.gradle": "include 'price', 'cart'\n", "build.gradle": build, **SOURCES})
    assert coverage_by_name(project) == COVERAGE
    assert verdicts(project) == {"add": "cart.CartTest.adds", "greet": "unviable"}
    assert not list(project.root.glob("**/build"))


def test_results_of_an_earlier_run_are_not_read_again(maven):
    maven.write(
        {"cart/target/surefire-reports/TEST-Old.xml": '<testsuite><testcase name="old"/></testsuite>'}
    )
    maven.write({"price/samples/Sample.java": "class Sample {}"})
    trying = Trying(maven, "java", "-DskipTests")
    run = trying.run()
    assert (run.outcome, run.count) == (Outcome.ERROR, 0)
    assert trying.is_built("price/src/main/java/shop/Price.java", 1)
    assert not trying.is_built("price/samples/Sample.java", 1)


def test_a_project_that_no_parent_lists_is_a_build_of_its_own(maven):
    maven.write({"samples/pom.xml": module("samples"), "samples/src/main/java/A.java": ""})
    maven.edit("pom.xml", "</modules>", "<!-- <module>samples</module> --></modules>")
    found = [(suite.directory, sorted(suite.build_folders)) for suite in suites_of(maven, "java")]
    assert found == [("", ["cart/target", "price/target", "target"]), ("samples", ["target"])]


def test_a_wrapper_is_used_only_once_its_distribution_is_there(project, tmp_path, monkeypatch):
    require("java")
    properties = "distributionUrl=file\\:///nowhere/gradle-8.5-bin.zip\n"
    project.write({"build.gradle": "", "gradlew": "", "gradle/wrapper/gradle-wrapper.properties": properties})
    trying = Trying(project.write({"src/main/java/A.java": ""}), "java")
    monkeypatch.setenv("PATH", path_with_only(tmp_path / "bin", "java"))
    monkeypatch.setenv("GRADLE_USER_HOME", str(tmp_path / "home"))
    with pytest.raises(MeasureError) as raised:
        trying.run()
    assert raised.value.fix == "sh gradlew --version"
    (tmp_path / "home/wrapper/dists/gradle-8.5-bin/hash/gradle-8.5/bin").mkdir(parents=True)
    assert trying.suite.test_command(trying.bench, stop_at_failure=False).argv[:2] == ["sh", "gradlew"]
