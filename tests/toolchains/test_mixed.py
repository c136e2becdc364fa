from tests.support import require
from tests.toolchains.harness import path_with_only

FILES = {
    "web/package.json": '{"scripts": {"test": "node --test"}}',
    "web/add.js": "function add(a, b) {\n  return a + b;\n}\nmodule.exports = add;\n",
    "web/add.test.js": """
        require("node:test")("adds", () => require("node:assert").equal(require("./add")(2, 3), 5));
    """,
    "core/Cargo.toml": '[package]\nname = "core"\nversion = "0.1.0"\n',
    "core/src/lib.rs": "pub fn double(a: i32) -> i32 {\n    a + a\n}\n",
    "loose/Loose.java": "class Loose {\n    int square(int a) {\n        return a * a;\n    }\n}\n",
}


def test_a_missing_tool_leaves_the_other_languages_working(project, tmp_path):
    require("node")
    env = {"PATH": path_with_only(tmp_path / "bin", "node")}
    scores = project.write(FILES).json("crap", env=env)
    coverage = {function["name"]: function["coverage"] for function in scores["functions"]}
    assert coverage == {"add": 100, "double": None, "square": None}
    (cargo,) = (problem for problem in scores["problems"] if "cargo is not installed" in problem["message"])
    assert "install" in cargo["fix"]
    assert any("loose/Loose.java" in problem["message"] for problem in scores["problems"])

    mutants = project.json("mutate", "--operators", "classic", env=env)["mutants"]
    statuses = {mutant["file"]: mutant["status"] for mutant in mutants}
    assert statuses == {"web/add.js": "killed", "core/src/lib.rs": "pending", "loose/Loose.java": "pending"}
    assert project.run("crap", "--threshold", "10", env=env).returncode == 4


def test_a_coverage_command_is_read_and_an_old_report_is_not(project):
    old = "SF:core/src/lib.rs\nDA:1,1\nDA:2,1\nend_of_record\n"
    project.write({**FILES, "coverage/lcov.info": old})
    command = r"printf 'SF:add.js\nDA:2,0\nend_of_record\n' > web/lcov.info"

    def coverage(*flags):
        functions = project.json("crap", *flags)["functions"]
        return {function["name"]: function["coverage"] for function in functions if function["crap"]}

    assert coverage("--coverage-command", command) == {"add": 0}
    assert coverage("--use-existing-coverage") == {"double": 100}
    assert coverage("--no-coverage") == {}
