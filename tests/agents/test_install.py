import json
import re
import tomllib

import click

from ubtui.cli import ubtui

THEIR_HOOK = {"hooks": [{"type": "command", "command": "make lint"}]}
THEIRS = {
    ".claude/settings.json": b"\xef\xbb\xbf"
    + json.dumps({"model": "é", "hooks": {"Stop": [THEIR_HOOK]}}, indent="\t").replace("\n", "\r\n").encode(),
    ".mcp.json": b'{"mcpServers": {"other": {"command": "other"}}}',
    ".codex/config.toml": b'# Mine.\nmodel = "big"\n\n[mcp_servers.other]\ncommand = "other"\n',
}
EVERY_AGENT = [f"--agent={name}" for name in ("claude", "codex", "cursor", "opencode")]


def test_install_shows_its_changes_keeps_the_rest_is_idempotent_and_is_undone_to_the_byte(bare):
    bare.project.write(THEIRS)
    preview = bare.run("agents", "install", "--dry-run", *EVERY_AGENT)
    assert '"command": "ubtui hook stop"' in preview.stdout and bare.files() == THEIRS

    assert bare.run("agents", "install", *EVERY_AGENT).stdout.startswith(preview.stdout)
    files = bare.files()
    claude = json.loads(files[".claude/settings.json"])
    assert claude["model"] == "é" and claude["hooks"]["Stop"][0] == THEIR_HOOK
    assert claude["hooks"]["PostToolUse"][0]["hooks"][0]["command"] == "ubtui hook edit"
    assert files[".claude/settings.json"].startswith(b"\xef\xbb\xbf{\r\n\t")
    server = {"command": "ubtui", "args": ["mcp"]}
    assert json.loads(files[".mcp.json"])["mcpServers"] == {"other": {"command": "other"}, "ubtui": server}
    assert json.loads(files[".cursor/mcp.json"])["mcpServers"]["ubtui"] == server
    assert json.loads(files["opencode.json"])["mcp"]["ubtui"]["command"] == ["ubtui", "mcp"]
    assert files[".codex/config.toml"].startswith(THEIRS[".codex/config.toml"])
    assert tomllib.loads(files[".codex/config.toml"].decode())["mcp_servers"]["ubtui"] == server

    assert bare.run("agents", "install", *EVERY_AGENT).stdout == "Nothing to change.\n"
    bare.run("agents", "uninstall")
    assert bare.files() == THEIRS and not (bare.project.root / ".agents").exists()


def test_uninstall_keeps_what_the_user_has_changed_since_and_what_another_agent_needs(bare):
    bare.project.write(THEIRS)
    bare.run("agents", "install", *EVERY_AGENT)
    bare.project.edit(".claude/settings.json", '"é"', '"new"')
    bare.project.edit(".claude/skills/ubtui/SKILL.md", "Done means", "Finished means")
    bare.project.edit(".codex/config.toml", "big", "small")

    bare.run("agents", "uninstall", "--agent=claude", "--agent=codex")

    files = bare.files()
    assert json.loads(files[".claude/settings.json"]) == {"model": "new", "hooks": {"Stop": [THEIR_HOOK]}}
    assert (
        files[".codex/config.toml"].strip() == THEIRS[".codex/config.toml"].replace(b"big", b"small").strip()
    )
    assert {".claude/skills/ubtui/SKILL.md", ".agents/skills/ubtui/SKILL.md"} <= files.keys()


def test_a_file_that_cannot_be_read_stops_the_whole_install(bare):
    for content in (b'{ // A comment.\n"mcpServers": {}}', b'{"mcpServers": []}'):
        bare.project.write({".mcp.json": content})
        done = bare.run("agents", "install", "--agent=claude")
        assert done.returncode == 1 and "Cannot edit .mcp.json" in done.stderr
        assert bare.files() == {".mcp.json": content}


def test_the_skill_has_the_projects_limits_and_only_commands_that_exist(bare):
    bare.project.write({"ubtui.toml": "crap_limit = 8\n"})
    bare.run("agents", "install", "--agent=claude")
    skill = bare.files()[".claude/skills/ubtui/SKILL.md"].decode()
    assert skill.startswith("---\nname: ubtui\ndescription:") and "CRAP is under 8" in skill
    commands = re.findall(r"`ubtui (\w+)([^`]*)`", skill)
    assert len(commands) > 3
    for name, rest in commands:
        ubtui.get_command(click.Context(ubtui), name).make_context(name, rest.split())


def test_with_no_agent_named_those_on_the_path_or_in_the_project_are_set_up(bare):
    for name in ("claude", "opencode"):
        (bare.home / "bin" / name).unlink()
    bare.project.write({".cursor/rules.md": ""})
    assert bare.run("agents", "install").returncode == 0
    assert {name.partition("/")[0] for name in bare.files()} == {".agents", ".codex", ".cursor"}
