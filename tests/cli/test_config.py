import dataclasses
import re

import pytest

from analyzers.errors import UsageError
from tests.support import REPOSITORY
from ubtui.workspace.config import load_settings, user_file
from ubtui.workspace.settings import Settings


def test_a_project_needs_no_settings(project):
    assert load_settings(project.root) == Settings(project.root)


def test_flags_beat_the_project_file_which_beats_the_user_file(project):
    user_file().parent.mkdir(parents=True)
    user_file().write_text(
        'crap_limit = 30\nmin_lines = 9\ntheme = "light"\n[keys]\nedit = "o"\nquit = "Q"\n'
    )
    project.write({"ubtui.toml": 'crap_limit = 20\nmin_lines = 6\n[keys]\nedit = "v"\n'})
    settings = load_settings(project.root, crap_limit=8, min_lines=None)
    assert (settings.crap_limit, settings.min_lines, settings.theme) == (8, 6, "light")
    assert settings.keys == {"edit": "v", "quit": "Q"}


def test_settings_can_live_in_pyproject_as_windows_saves_it(project):
    project.write({"pyproject.toml": '\ufeff[tool.ubtui]\r\nexclude = ["générés/"]\r\n'.encode()})
    assert load_settings(project.root).exclude == ("générés/",)


def test_test_arguments_are_for_every_language_or_for_one(project):
    project.write({"ubtui.toml": 'test_args = ["-x"]'})
    settings = load_settings(project.root, test_args={"go": ["-tags", "db"]})
    assert (settings.test_args["python"], settings.test_args["go"]) == (("-x",), ("-tags", "db"))


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("crap_limt = 5", "ubtui.toml: unknown key 'crap_limt'. Did you mean 'crap_limit'?"),
        ('root = "/"', "ubtui.toml: unknown key 'root'"),
        ('crap_limit = "5"', "ubtui.toml: crap_limit must be a number, not '5'"),
        ("crap_limit = nan", "ubtui.toml: crap_limit must be above 0"),
        ("max_workers = true", "ubtui.toml: max_workers must be a whole number"),
        ("max_workers = 0", "ubtui.toml: max_workers must be above 0"),
        ("duplicate_threshold = 80", "duplicate_threshold must be above 0 and at most 1"),
        ('exclude = "docs"', "ubtui.toml: exclude must be a list"),
        ('exclude = ["docs", 3]', "ubtui.toml: exclude[1] must be a string"),
        ('operators = "all"', "operators must be one of 'classic', 'standard', 'full'"),
        ('test_args = "-x"', "ubtui.toml: test_args must be a list"),
        ('test_args.pyton = ["-x"]', "ubtui.toml: test_args.pyton is not one of"),
        ("crap_limit = ", "ubtui.toml: Invalid value"),
    ],
)
def test_a_bad_setting_is_refused_by_file_and_key(project, text, complaint):
    project.write({"ubtui.toml": text})
    with pytest.raises(UsageError, match=re.escape(complaint)):
        load_settings(project.root)


def test_two_project_files_are_refused_rather_than_one_ignored(project):
    project.write({"ubtui.toml": "min_lines = 5", "pyproject.toml": "[tool.ubtui]\nmin_lines = 6"})
    with pytest.raises(UsageError, match="Keep one"):
        load_settings(project.root)


def test_the_manual_lists_every_key():
    manual = (REPOSITORY / "docs" / "configuration.md").read_text()
    keys = {field.name for field in dataclasses.fields(Settings)} - {"root"}
    assert {key for key in keys if f"| `{key}` |" not in manual} == set()
