import os
import sys

import pytest

from analyzers.source.git import (
    GitError,
    changed_lines,
    changes,
    describe,
    file_at,
    list_files,
    path_in_repository,
    touches,
)
from tests.support import Project

TEN_LINES = "".join(f"line_{number} = {number}\n" for number in range(1, 11))


@pytest.fixture
def repository(project):
    project.write({"a.py": TEN_LINES, "b.py": TEN_LINES.replace("line", "other")}).commit()
    return project


def test_staged_unstaged_and_untracked_changes_all_count(repository):
    repository.edit("a.py", "line_2 = 2", "line_2 = 0")
    repository.git("add", "a.py")
    repository.edit("a.py", "line_7 = 7\n", "")
    repository.write({"new/c.py": "x = 1\n", ".gitignore": "*.log\n", "run.log": "ignored"})
    assert changed_lines(repository.root) == {"a.py": {2, 6}, "new/c.py": None, ".gitignore": None}


def test_renames_binary_files_deletions_and_unusual_names(repository):
    names = ["café.py", 'tab\t"quote".py', "line\nbreak.py", "@@ -1 +1 @@.py"]
    repository.write({name: f"{TEN_LINES}# {len(name)}\n".replace("line", "n") for name in names})
    repository.write({"0.bin": b"\0\1", "gone1.py": "one = 1\n", "gone2.py": "two = 2\n"}).commit()
    repository.git("mv", "a.py", "moved.py")
    repository.git("mv", "b.py", "edited.py")
    repository.edit("edited.py", "other_9 = 9", "@@ -1 +1 @@")
    repository.git("rm", "-q", "gone1.py", "gone2.py")
    repository.write({"0.bin": b"\0\2"})
    for number, name in enumerate(names, 1):
        repository.edit(name, f"n_{number} = {number}", "changed = 0")
    found = changes(repository.root)
    edits = {name: {number} for number, name in enumerate(names, 1)}
    assert found.lines == {"0.bin": None, "edited.py": {9}, **edits}
    assert found.deleted == {"gone1.py", "gone2.py"}
    assert found.former_names == {"moved.py": "a.py", "edited.py": "b.py"}


def test_a_move_that_is_not_staged_changes_no_lines(repository):
    (repository.root / "a.py").rename(repository.root / "moved.py")
    repository.write({"copy.py": TEN_LINES.replace("line", "other"), "like.py": TEN_LINES.upper()})
    repository.write({"twin.py": TEN_LINES})
    found = changes(repository.root)
    assert (found.lines, found.deleted) == (dict.fromkeys(["copy.py", "like.py", "twin.py"]), set())
    assert found.former_names == {"moved.py": "a.py"}


def test_a_tracked_file_that_takes_the_text_of_a_deleted_one_is_edited(repository):
    (repository.root / "a.py").replace(repository.root / "b.py")
    found = changes(repository.root)
    assert (found.lines, found.deleted) == ({"b.py": set(range(1, 11))}, {"a.py"})


def test_reading_never_touches_the_index(repository):
    index = repository.root / ".git" / "index"
    os.utime(repository.root / "a.py", (1, 1))  # Makes git want to refresh the index.
    before = index.stat()
    assert changed_lines(repository.root) == {}
    assert describe(repository.root) == "main"
    assert (index.stat().st_ino, index.stat().st_mtime_ns) == (before.st_ino, before.st_mtime_ns)


def test_a_base_that_has_moved_on_is_not_blamed_on_this_branch(repository):
    repository.git("branch", "feature")
    repository.edit("b.py", "other_1 = 1", "other_1 = 0")
    repository.commit()
    repository.git("switch", "-q", "feature")
    repository.edit("a.py", "line_3 = 3", "line_3 = 0")
    repository.commit()
    assert changed_lines(repository.root, "main") == {"a.py": {3}}


def test_a_shallow_clone_is_told_how_to_get_the_merge_base(repository, tmp_path):
    repository.git("switch", "-q", "-c", "feature")
    repository.write({"c.py": "x = 1\n"}).commit()
    repository.git(
        "clone", "-q", "--depth=1", "--no-single-branch", repository.root.as_uri(), tmp_path / "clone"
    )
    with pytest.raises(GitError, match="too shallow") as raised:
        changed_lines(tmp_path / "clone", "origin/main")
    assert raised.value.fix == "git fetch --unshallow"


@pytest.mark.parametrize("base", ["nowhere", "--output=written"])
def test_an_unknown_base_is_named(repository, base):
    with pytest.raises(GitError, match=f"does not know the revision '{base}'"):
        changed_lines(repository.root, base)


def test_before_the_first_commit_everything_is_new(project):
    project.write({"a.py": "x = 1\n", "b.py": "y = 1\n"}).git("init", "-q", "-b", "main")
    project.git("add", "a.py")
    assert changed_lines(project.root) == {"a.py": None, "b.py": None}
    assert describe(project.root) == "main*"


def test_a_root_below_the_top_of_a_worktree_as_seen_from_a_hook(repository, tmp_path, monkeypatch):
    repository.write({"pkg/c.py": TEN_LINES}).commit()
    repository.git("worktree", "add", "-q", tmp_path / "tree")
    tree = Project(tmp_path / "tree")
    tree.edit("pkg/c.py", "line_4 = 4", "line_4 = 0")
    tree.edit("a.py", "line_1 = 1", "line_1 = 0")
    monkeypatch.setenv("GIT_DIR", tree.git("rev-parse", "--absolute-git-dir").strip())
    assert changed_lines(tree.root / "pkg") == {"c.py": {4}}
    assert (path_in_repository(tree.root), path_in_repository(tree.root / "pkg")) == ("", "pkg/")
    assert file_at(tree.root / "pkg", "HEAD", "c.py") == TEN_LINES.encode()
    assert file_at(tree.root / "pkg", "HEAD", "a.py") is None


def test_changes_inside_a_submodule_count(repository, tmp_path):
    library = Project(tmp_path / "library").write({"lib.py": TEN_LINES})
    library.commit()
    repository.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library.root, "sub")
    repository.commit()
    inner = Project(repository.root / "sub")
    inner.edit("lib.py", "line_5 = 5", "line_5 = 0")
    assert changed_lines(inner.root) == {"lib.py": {5}}
    inner.commit()
    assert changed_lines(repository.root) == {"sub/lib.py": {5}}
    inner.git("mv", "lib.py", "moved.py")
    assert changes(repository.root).former_names == {"sub/moved.py": "sub/lib.py"}
    (inner.root / "moved.py").unlink()
    assert changes(repository.root).deleted == {"sub/lib.py"}
    repository.git("submodule", "deinit", "-q", "-f", "sub")
    assert changed_lines(repository.root) == {}


def test_a_folder_that_git_ignores_does_not_pass_for_unchanged(repository):
    repository.write({".gitignore": "scratch/\n", "scratch/c.py": "x = 1\n"}).commit()
    with pytest.raises(GitError, match="is ignored by the repository around it"):
        changed_lines(repository.root / "scratch")
    repository.git("add", "--force", "scratch/c.py")
    assert changed_lines(repository.root / "scratch") == {"c.py": {1}}
    repository.write({"scratch/untracked.txt": ""}).commit()
    repository.git("rm", "-q", "scratch/c.py")
    assert changes(repository.root / "scratch").deleted == {"c.py"}


def test_without_a_repository(project):
    assert (describe(project.root), path_in_repository(project.root)) == (None, "")
    with pytest.raises(GitError, match="not in a git repository"):
        changed_lines(project.root)


def test_without_git(project, monkeypatch):
    monkeypatch.setitem(sys.modules, "git", None)
    with pytest.raises(GitError, match="Git is not installed") as raised:
        changed_lines(project.root)
    assert raised.value.status == 127


def test_any_other_complaint_of_git_is_passed_on(repository):
    repository.write({".git/config": "[broken"})
    with pytest.raises(GitError, match="git rev-parse failed: fatal: bad config"):
        changed_lines(repository.root)


def test_a_base_with_another_history_is_named(repository):
    repository.git("switch", "-q", "--orphan", "apart")
    repository.write({"c.py": ""}).commit()
    with pytest.raises(GitError, match="no commit in common"):
        changed_lines(repository.root, "main")


def test_hunks_of_any_size_are_told_apart_whatever_the_user_prefers(repository, monkeypatch):
    monkeypatch.setenv("GIT_DIFF_OPTS", "--unified=3")
    repository.edit("a.py", "line_1 = 1\n", "")
    repository.edit("a.py", "line_5 = 5\n", "x\ny\nz\n")
    repository.edit("a.py", "line_10 = 10\n", "line_10 = 10\nlast\n")
    repository.edit("b.py", "other_8 = 8", "x")
    assert changed_lines(repository.root) == {"a.py": {1, 4, 5, 6, 12}, "b.py": {8}}


def test_a_detached_head_is_described_by_its_commit(repository):
    repository.git("switch", "-q", "--detach")
    assert describe(repository.root) == repository.git("rev-parse", "HEAD")[:7]


def test_files_are_listed_by_the_ignore_files_in_a_repository_or_outside_one(project):
    project.write({".gitignore": "*.log", "a.py": "", "run.log": ""})
    assert list_files(project.root, "--others", "--exclude-standard") == [".gitignore", "a.py"]
    project.commit()
    assert list_files(project.root) == [".gitignore", "a.py"]


def test_a_change_touches_the_spans_that_hold_one_of_its_lines():
    changed = {"a.py": frozenset({5}), "new.py": None}
    spans = [("a.py", 1, 4), ("a.py", 1, 5), ("a.py", 5, 9), ("a.py", 6, 9), ("new.py", 1, 1), ("b.py", 1, 9)]
    assert [touches(changed, *span) for span in spans] == [False, True, True, False, True, False]
