"""The switch route must reach the verdicts that making each edit by hand would."""

import pytest

from tests.support import Project, require
from tests.toolchains.switching import after_saving, killers, measure, mutate, outline
from ubtui.workspace.config import load_settings
from ubtui.workspace.workspace import Workspace

ADD = "pub fn add(a: u8, b: u8) -> u8 { a + b }\n"
ADDS = "#[test] fn adds() { assert_eq!(add(3, 2), 5) }\n"
NO_DOCTESTS = "[lib]\ndoctest = false\n"
# As an older cargo starts it.
WITHOUT_RUNNER = """#!/bin/sh
for word; do
    shift
    case $last$word in *--test-runtool*) ;; *) set -- "$@" "$word" ;; esac
    last=$word
done
exec rustdoc "$@"
"""


def manifest(name="shop", rest=NO_DOCTESTS, edition=2021):
    return f'[package]\nname = "{name}"\nversion = "0.1.0"\nedition = "{edition}"\n{rest}'


@pytest.fixture
def shop(project):
    require("cargo")
    return project.write({"Cargo.toml": manifest()})


@pytest.mark.parametrize("edition", [2018, 2024])
def test_doctests_kill_under_their_own_names(shop, edition):
    source = """
        /// ```
        /// assert_eq!(shop::add(3, 2), 5);
        /// ```
        pub fn add(a: u8, b: u8) -> u8 { a + b }
        /// ```should_panic
        /// shop::take(2, 3);
        /// ```
        /// ```no_run
        /// shop::unused(2);
        /// ```
        pub fn take(a: u8, b: u8) -> u8 { a - b }
        pub fn unused(a: u8) -> u8 { a + a }
    """
    shop.write({"Cargo.toml": manifest(rest="[lib]\ntest = false\n", edition=edition), "src/lib.rs": source})
    assert killers(mutate(shop)[0]) == [
        ("src/lib.rs - add (line 1)", "switch"),
        ("src/lib.rs - take (line 5)", "switch"),
        ("uncovered", ""),
    ]


def test_doctests_that_cannot_be_kept_send_the_suite_to_the_plain_route(shop, tmp_path, monkeypatch):
    rustdoc = tmp_path / "rustdoc"
    rustdoc.write_text(WITHOUT_RUNNER)
    rustdoc.chmod(0o755)
    monkeypatch.setenv("RUSTDOC", str(rustdoc))
    source = "/// ```\n/// assert_eq!(shop::add(3, 2), 5);\n/// ```\n" + ADD + "#[test] fn other() {}"
    verdicts, problems = mutate(shop.write({"Cargo.toml": manifest(rest=""), "src/lib.rs": source}))
    assert killers(verdicts) == [("src/lib.rs - add (line 1)", "plain")]
    assert "slower plain route" in problems


def test_a_child_runs_the_mutant_whatever_its_environment_and_harness(shop):
    checks = """
        fn main() {
            let child = std::process::Command::new(env!("CARGO_BIN_EXE_shop")).env_clear().output();
            assert_eq!(child.unwrap().stdout, b"5 6");
        }
    """
    targets = '[[bin]]\nname = "shop"\ntest = false\n[[test]]\nname = "own"\nharness = false\n'
    main = 'fn main() { let (a, b) = (3 + 2, 3 * 2); print!("{a} {b}") }'
    shop.write({"Cargo.toml": manifest(rest=targets), "src/main.rs": main, "tests/own.rs": checks})
    shop.write({"tests/other.rs": "#[test] fn other() {}"})
    assert killers(mutate(shop, max_workers=2)[0]) == [("cargo test --test own", "switch")] * 2


def test_workers_that_share_a_build_each_run_in_their_own_copy(shop):
    tests = """
        #[test] fn alone() {
            std::fs::create_dir("lock").unwrap();
            assert_eq!(std::env::var("INSTA_UPDATE").unwrap(), "no");
            std::thread::sleep(std::time::Duration::from_millis(300));
            std::thread::Builder::new().name("helper".into()).spawn(|| add(2, 2)).unwrap().join().unwrap();
        }
        #[test] #[should_panic] fn refuses() { take(2, 3); }
    """
    shop.write({"src/lib.rs": ADD + "pub fn take(a: u8, b: u8) -> u8 { a - b }" + tests})
    verdicts, problems = mutate(shop, max_workers=2)
    assert (killers(verdicts), problems) == ([("survived", "switch"), ("refuses", "switch")], "")


def test_a_likely_killer_runs_before_the_slow_tests(shop, tmp_path):
    slow = f"""
        #[test] fn slow() {{
            let before = std::fs::read_to_string("{tmp_path}/runs").unwrap_or_default();
            std::fs::write("{tmp_path}/runs", before + ".").unwrap();
            std::thread::sleep(std::time::Duration::from_secs(1));
        }}
    """
    assert killers(mutate(shop.write({"src/lib.rs": ADD + ADDS + slow}))[0]) == [("adds", "switch")]
    assert (tmp_path / "runs").read_text() == "."


def test_a_mutant_that_only_a_lint_refuses_is_unviable(shop):
    verdicts, _ = mutate(
        shop.write({"src/lib.rs": "#![deny(warnings)]\n" + ADD + ADDS}), operators="standard"
    )
    assert [verdict.status for verdict in verdicts] == ["unviable", "killed"]
    assert "unused variable" in verdicts[0].output


def test_code_that_the_build_runs_or_a_test_reads_takes_the_plain_route(shop):
    rest = NO_DOCTESTS + '[build-dependencies]\nsums = { path = "sums" }\n[workspace]\n'
    tests = """
        mod text;
        #[test] fn built() { assert_eq!(env!("SUM"), "5") }
        #[test] fn reads() { assert!(include_str!("text.rs").contains("a + b")) }
    """
    shop.write({"Cargo.toml": manifest(rest=rest), "src/lib.rs": tests, "src/text.rs": ADD})
    shop.write({"sums/Cargo.toml": manifest("sums", NO_DOCTESTS + "test = false\n"), "sums/src/lib.rs": ADD})
    shop.write({"build.rs": 'fn main() { println!("cargo:rustc-env=SUM={}", sums::add(3, 2)) }'})
    assert killers(mutate(shop)[0]) == [("reads", "plain"), ("built", "plain")]


def test_tests_that_notice_the_switches_send_the_suite_to_the_plain_route(shop):
    source = "fn at() -> u32 { column!() + 2 }\n#[test] fn column() { assert_eq!(at(), 20) }"
    verdicts, problems = mutate(shop.write({"src/lib.rs": source}))
    assert outline(verdicts) == [("killed", "plain")]
    assert "column. Using the slower plain route." in problems


def test_a_save_renews_only_the_packages_that_it_touches(shop):
    shop.write({"Cargo.toml": '[workspace]\nmembers = ["one", "two"]\nresolver = "2"\n'})
    for name in ("one", "two"):
        shop.write({f"{name}/Cargo.toml": manifest(name), f"{name}/src/lib.rs": ADD + ADDS})
    with Workspace(load_settings(shop.root, operators="classic", max_workers=1)) as workspace:
        first = [result.verdict for result in measure(workspace)]

        def after(old, new):
            """Each status, and whether it still comes from the first run."""
            shop.edit("two/src/lib.rs", old, new)
            now = after_saving(workspace, "two/src/lib.rs")
            return [(new.status, new.seconds == old.seconds) for new, old in zip(now, first, strict=True)]

        assert outline(first) == [("killed", "switch")] * 2
        after("a + b", "a + c")
        assert "does not build" in workspace.view.problems[0].message
        assert after("a + c", "a + b.max(b)") == [("killed", True), ("killed", False)]
        assert after("(3, 2), 5", "(3, 0), 3") == [("killed", True), ("survived", False)]
        assert not workspace.view.problems


def test_a_new_site_is_judged_by_another_member_that_starts_its_binary(shop):
    starts = """
        #[test] fn prints() {
            let tool = std::env::current_exe().unwrap().with_file_name("../tool");
            assert_eq!(std::process::Command::new(tool).output().unwrap().stdout, b"5");
        }
    """
    shop.write(
        {
            "Cargo.toml": '[workspace]\nmembers = ["tool", "checks"]\nresolver = "2"\n',
            "tool/Cargo.toml": manifest("tool", '[[bin]]\nname = "tool"\ntest = false\n'),
            "tool/src/main.rs": 'fn main() { let n = 3 + 2; print!("{n}") }',
            "tool/tests/built.rs": "",
            "checks/Cargo.toml": manifest("checks", ""),
            "checks/tests/all.rs": starts,
        }
    )
    assert killers(mutate(shop)[0]) == [("prints", "switch")]
    shop.edit("tool/src/main.rs", "3 + 2", "7 - 2")
    assert killers(mutate(shop)[0]) == [("prints", "switch")]


def test_a_crate_beside_the_root_is_in_the_instrumented_copy(project):
    require("cargo")
    project.write(
        {
            "shop/Cargo.toml": manifest(rest=NO_DOCTESTS + '[dependencies]\nfive = { path = "../five" }\n'),
            "shop/src/lib.rs": ADD + ADDS.replace("5", "five::FIVE"),
            "five/Cargo.toml": manifest("five"),
            "five/src/lib.rs": "pub const FIVE: u8 = 5;",
        }
    ).commit()
    assert killers(mutate(Project(project.root / "shop"))[0]) == [("adds", "switch")]
