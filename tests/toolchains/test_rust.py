import subprocess
from pathlib import Path

import pytest

from analyzers.errors import MeasureError
from analyzers.toolchains.base import Outcome
from tests.support import require
from tests.toolchains.harness import Trying, coverage_by_name, suites_of, verdicts


def manifest(name, rest=""):
    return f'[package]\nname = "{name}"\nversion = "0.1.0"\nedition = "2021"\n{rest}'


def crate(project, source, rest=""):
    require("cargo")
    return project.write({"Cargo.toml": manifest("shop", rest), "src/lib.rs": source})


ADD = """
    pub fn add(a: u8, b: u8) -> u8 { a + b }
    #[test]
    fn adds() { assert_eq!(add(3, 2), 5) }
"""


def test_a_crate_is_measured_and_mutated_by_the_tests_of_another(project):
    require("cargo", "cargo-llvm-cov")
    project.write(
        {
            "Cargo.toml": '[workspace]\nmembers = ["price", "cart"]\nresolver = "2"\n',
            "price/Cargo.toml": manifest("price", "[lib]\ndoctest = false\ntest = false\n"),
            "price/src/lib.rs": """
                pub fn add(a: i32, b: i32) -> i32 {
                    a + b
                }

                pub fn adult(age: i32) -> bool {
                    age >= 18
                }

                pub fn unused(a: i32, b: i32) -> i32 { a - b }

                pub fn greet(hello: String, name: &str) -> String {
                    hello + name
                }

                #[cfg(windows)]
                pub fn on_windows(a: i32) -> i32 {
                    a * a
                }
            """,
            "cart/Cargo.toml": manifest("cart", '[dependencies]\nprice = { path = "../price" }\n'),
            "cart/tests/all.rs": """
                #[test]
                fn adds() {
                    price::adult(30);
                    price::greet(String::new(), "you");
                    assert_eq!(price::add(2, 3), 5);
                }
            """,
        }
    )
    assert coverage_by_name(project) == {
        "add": 100,
        "adult": 100,
        "unused": 0,
        "greet": 100,
        "on_windows": None,
    }
    assert verdicts(project) == {
        "add": "adds",
        "adult": "survived",
        "unused": "uncovered",
        "greet": "unviable",
        "on_windows": "unviable",
    }
    assert not (project.root / "target").exists()
    assert not (project.root / "Cargo.lock").exists()


def test_a_doctest_kills_though_coverage_cannot_see_it(project):
    require("cargo-llvm-cov")
    crate(
        project,
        "/// ```\n/// assert_eq!(shop::add(3, 2), 5);\n/// ```\npub fn add(a: u8, b: u8) -> u8 { a + b }\n",
    )
    project.write({"tests/other.rs": "#[test]\nfn other() {}\n"})
    assert verdicts(project) == {"add": "src/lib.rs - add (line 1)"}


@pytest.mark.parametrize("arguments", [["no_such_test"], ["--", "--no-such-flag"]])
def test_a_run_without_tests_is_an_error(project, arguments):
    assert Trying(crate(project, ADD), "rust", *arguments).run().outcome is Outcome.ERROR


def test_a_test_binary_that_aborts_has_failed(project):
    run = Trying(crate(project, ADD.replace("a + b", "std::process::abort()")), "rust").run(stop=True)
    assert (run.outcome, run.failed) == (Outcome.FAILED, ("cargo test --lib",))


def test_features_and_platforms_decide_what_is_built(project):
    source = """
        #[cfg(feature = "extra")]
        #[inline]
        fn extra() {} // extra
        #[cfg(not(feature = "extra"))]
        fn plain() {} // plain
        #[cfg(all(unix, any(windows, target_os = "none")))]
        mod never {
            fn inner() {} // never
        }
        #[cfg(any(windows, test, set_by_a_build_script))]
        fn doubtful() {} // always
        #[cfg(feature = "extra")]
        mod other;
        fn arms(a: u8) -> u8 {
            match a {
                #[cfg(windows)]
                0 => 1, // never
                _ => 2, // always
            }
        }
    """
    crate(project, source, "[features]\nextra = []\n")
    project.write({"src/other.rs": "", "build.rs": "fn main() {}", "examples/my-demo.rs": "fn main() {}"})
    lines = (project.root / "src/lib.rs").read_text().splitlines()
    marked = {number: line.partition("// ")[2] for number, line in enumerate(lines, 1) if "// " in line}

    def built(*arguments):
        trying = Trying(project, "rust", *arguments)
        assert trying.is_built("build.rs", 1)
        assert trying.is_built("examples/my-demo.rs", 1)
        marks = [mark for line, mark in marked.items() if trying.is_built("src/lib.rs", line)]
        return marks, trying.is_built("src/other.rs", 1)

    assert built() == (["plain", "always", "always"], False)
    assert built("--features", "extra") == (["extra", "always", "always"], True)


def test_missing_llvm_tools_are_named_and_not_installed(project, monkeypatch):
    require("cargo-llvm-cov")
    for name in ("LLVM_COV", "LLVM_PROFDATA"):
        monkeypatch.delenv(name, raising=False)
    sysroot = subprocess.check_output(["rustc", "--print", "sysroot"], text=True).strip()
    if any(Path(sysroot).glob("lib/rustlib/*/bin/llvm-cov")):
        pytest.skip("this compiler has its LLVM tools")
    with pytest.raises(MeasureError) as raised:
        Trying(crate(project, ADD), "rust").coverage()
    assert raised.value.fix == "rustup component add llvm-tools"


def test_a_package_that_the_workspace_excludes_is_a_suite_of_its_own(project):
    project.write({"Cargo.toml": '[workspace]\nexclude = ["old"]\n'})
    for name in ("a", "b", "old"):
        project.write({f"{name}/Cargo.toml": manifest(name), f"{name}/src/lib.rs": ""})
    assert [(suite.directory, len(suite.sources)) for suite in suites_of(project, "rust")] == [
        ("", 2),
        ("old", 1),
    ]


def test_the_doctor_names_the_coverage_tool_or_how_to_get_it(project, monkeypatch, tmp_path):
    require("cargo-llvm-cov")
    (suite,) = suites_of(crate(project, "pub fn f() {}"), "rust")
    assert suite.checks()[-1].found.startswith("cargo-llvm-cov ")
    monkeypatch.setenv("PATH", str(tmp_path))
    assert [check.found for check in suite.checks()] == [None]
