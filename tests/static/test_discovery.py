import os
import random

import pytest

from analyzers.source.discovery import Discovery, affected_by
from tests.support import require


def found(project, paths, **settings):
    project.write({path: "" for path in paths.split() if not (project.root / path).exists()})
    return sorted(Discovery(project.root, **settings).find())


def test_only_the_product_is_found(project):
    others = """
        setup.py noxfile.py docs/conf.py examples/demo.py tests/helper.py shop/test_cart.py README.md
        fuzz/Cargo.toml fuzz/parse.rs benches/parse.rs
        env/pyvenv.cfg env/lib/six.py .tox/a.py .ubtui/a.py node_modules/a/index.js shop/_vendor/six.py
        build/lib/shop/cart.py web/package.json web/dist/index.js web/vite.config.ts web/.eslintrc.js
        web/coverage/prettify.js web/types.d.ts Cargo.toml build.rs target/debug/build/out.rs
    """
    assert found(project, f"shop/cart.py web/app.ts {others}") == ["shop/cart.py", "web/app.ts"]


def test_real_packages_keep_names_that_tools_use_too(project):
    real = """
        build/__init__.py coverage/report.py example/__init__.py out/writer.go shop/__init__.py
        shop/dist/normal.js shop/setup.py src/app.config.ts src/main/java/com/example/A.java
        src/target/mod.rs
    """
    assert found(project, real) == real.split()


def test_a_checkout_below_a_test_folder_has_sources(project):
    project.write({"test/spec/repo/a.py": ""})
    assert list(Discovery(project.root / "test/spec/repo").find()) == ["a.py"]


def test_symbolic_links_are_not_followed(project):
    project.write({"pkg/a.py": ""})
    (project.root / "pkg/loop").symlink_to(project.root)
    (project.root / "b.py").symlink_to("pkg/a.py")
    assert found(project, "") == ["pkg/a.py"]


def test_include_narrows_and_exclude_removes(project):
    paths = "src/a.py src/old/b.py src/vendor/c.py src/test_a.py tools/d.py"
    assert found(project, paths, include=["src/"], exclude=["old/"]) == ["src/a.py"]
    assert found(project, paths, include=["**/[bd].py"]) == ["src/old/b.py", "tools/d.py"]


def test_settings_bring_back_what_is_left_out_by_default(project):
    paths = "docs/conf.py shop/vendor/a.py shop/spec/b.py shop/spec/test_b.py"
    assert found(project, paths, include=["docs/conf.py"]) == ["docs/conf.py"]
    assert found(project, paths, exclude=["!vendor/", "!shop/spec/"]) == [
        "shop/spec/b.py",
        "shop/vendor/a.py",
    ]


@pytest.mark.parametrize(
    ("paths", "settings", "expected"),
    [
        ("pyvenv.cfg a.py", {}, "a.py"),
        ("docs/a.py docs/build/b.py", {"exclude": ["!docs/"]}, "docs/a.py docs/build/b.py"),
        ("a/package.json a/__init__.py a/docs/b.py a/setup.py", {}, "a/__init__.py a/docs/b.py a/setup.py"),
        ("a/spec/b.py a/spec/test/c.py spec/d.py", {"exclude": ["!/a/spec/"]}, "a/spec/b.py"),
        ("test/spec/a.py", {"exclude": ["!test/", "!spec/"]}, "test/spec/a.py"),
        ("setup.py test_a.py b.py", {"exclude": ["!setup.py", "!test_a.py", "b.py"]}, "setup.py test_a.py"),
        ("a/b.py a/c.py d.py", {"include": ["a/", "!c.py"]}, "a/b.py"),
        ("a/b.py a/.c.py a/.d/e.py", {"include": ["a"]}, "a/b.py"),
    ],
)
def test_settings_and_defaults_together(project, paths, settings, expected):
    assert found(project, paths, **settings) == expected.split()


def test_only_a_file_that_the_settings_name_is_read_even_if_generated(project):
    discovery = Discovery(project.root, include=["/a.py", "src/"], exclude=["!b.py", "c.py"])
    assert list(filter(discovery.insists_on, ["a.py", "b.py", "c.py", "src/d.py"])) == ["a.py", "b.py"]
    assert not Discovery(project.root).insists_on("a.py")


@pytest.mark.parametrize(
    ("under", "expected"), [("a", "a/b/c.py a/d.py"), ("a/b", "a/b/c.py"), ("a/d.py", "a/d.py"), ("a/x", "")]
)
def test_a_search_can_be_kept_to_one_path(project, under, expected):
    project.write(dict.fromkeys(["a/b/c.py", "a/d.py", "b/e.py"], ""))
    assert sorted(Discovery(project.root).find(under)) == expected.split()


def test_a_folder_that_cannot_be_read_is_noted_until_it_is_searched_again(project, monkeypatch):
    def scandir(path, real=os.scandir):
        if path.endswith("/locked/"):
            raise PermissionError(13, "Permission denied")
        return real(path)

    discovery = Discovery(project.write({"locked/a.py": "", "b.py": ""}).root)
    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", scandir)
        assert (list(discovery.find()), list(discovery.find("b.py"))) == (["b.py"], ["b.py"])
    assert discovery.unreadable == {"locked": "Permission denied"}
    assert (list(discovery.find("locked")), discovery.unreadable) == (["locked/a.py"], {})


def test_a_root_that_is_gone_has_no_sources(tmp_path):
    assert list(Discovery(tmp_path / "gone").find()) == []


@pytest.mark.parametrize(
    ("hint", "place"),
    [
        ("./a//b.py", "a/b.py"),
        ("", ""),
        ("a/b/.gitignore", "a/b"),
        ("a/b/package.json", "a/b"),
        ("a/dist/b/c.ts", "a/dist"),
        ("a/docs/__init__.py", "a/docs"),
        ("a/.git/info/exclude", ""),
    ],
)
def test_a_change_is_looked_into_as_far_as_it_can_reach(hint, place):
    assert affected_by(hint) == place


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("[a-b].py", "-.py c.py d/e/f.py"),
        ("[^a-b].py", "a.py b.py"),
        ("[a-a].py", "-.py b.py c.py d/e/f.py"),
        ("[]", "-.py a.py b.py c.py d/e/f.py"),
        ("[c].py", "-.py a.py b.py d/e/f.py"),
        ("[[:unknown:]].py", "-.py a.py b.py c.py d/e/f.py"),
        ("d/*\n!d/e/", "-.py a.py b.py c.py d/e/f.py"),
        ("d/**\n!d/e/", "-.py a.py b.py c.py"),
        ("/d**\n!d/\n!d/e/", "-.py a.py b.py c.py d/e/f.py"),
        ("d/**.py", "-.py a.py b.py c.py d/e/f.py"),
        ("/*.py", "d/e/f.py"),
        ("a.py*", "-.py b.py c.py d/e/f.py"),
    ],
)
def test_what_a_pattern_leaves(project, pattern, expected):
    project.write({".gitignore": pattern})
    assert found(project, "-.py a.py b.py c.py d/e/f.py") == expected.split()


def test_each_ignore_file_above_the_root_speaks_of_its_own_folder(project):
    project.write({".git/HEAD": "", ".gitignore": "/a/b/x.py", "a/.gitignore": "/b/y.py"})
    project.write(dict.fromkeys(["a/b/x.py", "a/b/y.py", "a/b/z.py"], ""))
    assert list(Discovery(project.root / "a/b").find()) == ["z.py"]


def test_ignore_files_above_the_root_apply_unless_they_ignore_it(project):
    project.write({".git/info/exclude": "local.py", ".gitignore": "/app/made.py\nscratch/"})
    project.write(dict.fromkeys(["app/a.py", "app/made.py", "app/local.py", "scratch/local.py"], ""))
    assert list(Discovery(project.root / "app").find()) == ["a.py"]
    assert list(Discovery(project.root / "scratch").find()) == ["local.py"]


def test_an_ignore_file_may_have_a_bom_and_crlf(project):
    project.write({".gitignore": b"\xef\xbb\xbfa.py\r\nb.py\r\n"})
    assert found(project, "a.py b.py c.py") == ["c.py"]


GLOBS = r"""
    a a/ /a b/ a/b a/* a/*/ a/** a/**/ **/b **/b/x.py a/**/x.py a/**/b/ /**/y.py * */ ** *.py /*.py */x.py
    x.py /x.py ?.py [xy].py [!x].py [a-c] [z-a] [[:alpha:]].py x**y.py \#.py #.py \!.py [ é.py
"""
PATTERNS = [*GLOBS.split(), "x.py  ", "s p.py"]


@pytest.mark.parametrize("seed", range(3))
def test_ignore_files_mean_what_they_mean_to_git(project, seed):
    require("git")
    rng = random.Random(seed)
    folders = ["", "a/", "b/", "a/a/", "a/b/", "a/c/b/", "b/a/"]
    names = ["x.py", "y.py", "xzy.py", "#.py", "!.py", "s p.py"]
    project.write({folder + name: "" for folder in folders for name in names}).git("init", "-q")
    for _ in range(25):
        rules = {
            file: "\n".join(rng.choice(["", "", "!"]) + each for each in rng.sample(PATTERNS, 3)).encode()
            for file in (".gitignore", "a/.gitignore", ".git/info/exclude")
        }
        listed = project.write(rules).git("ls-files", "-z", "--others", "--exclude-standard").split("\0")
        assert found(project, "") == sorted(path for path in listed if path.endswith(".py")), rules
