import json

from mcp import Client, StdioServerParameters

from tests.agents.stage import BETTER_TESTS, RISKY_COPIES, TEST_FILE
from tests.support import UBTUI


def connected(stage):
    return Client(StdioServerParameters(command=UBTUI, args=["mcp"], env=stage.env, cwd=stage.project.root))


async def call(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    return json.loads(result.content[0].text)


async def finished(client, tool, **arguments):
    for _ in range(30):
        if (reply := await call(client, tool, **arguments))["status"] != "running":
            return reply
    raise AssertionError("it never finished")


async def test_an_agent_lists_findings_reads_a_brief_fixes_and_checks(stage):
    async with connected(stage) as client:
        assert {tool.name for tool in (await client.list_tools()).tools} == {"check", "findings", "brief"}
        listed = await finished(client, "findings")
        (finding,) = listed["findings"]
        assert (listed["status"], finding["rule"], finding["line"]) == ("failed", "survived", 2)
        brief = (await finished(client, "brief", id=finding["id"]))["brief"]
        assert "2 |     if total >= 50:" in brief and "test_big_cart" in brief

        at_once = await call(client, "check", changed=False, wait_seconds=0)
        assert (at_once["status"], at_once["passed"]) == ("running", None)
        stage.project.write({TEST_FILE: BETTER_TESTS})
        assert (await finished(client, "check", changed=False))["passed"] is True

        mistyped = await client.call_tool("findings", {"paths": ["--help"], "wait_seconds": 20})
        assert mistyped.is_error and "is not a path" in mistyped.content[0].text

        stage.project.write({"many.py": "".join(f"def f{n}(a):\n    return a + 1\n" for n in range(40))})
        page = await finished(client, "findings", paths=["many.py"], gate="mutants", limit=1000)
        assert len(page["findings"]) == page["next_offset"] == 50 < page["total"]


async def test_a_copy_is_explained_without_running_the_tests(bare):
    bare.project.write({**RISKY_COPIES, "test_it.py": f"open({str(bare.home / 'ran')!r}, 'w').close()\n"})
    async with connected(bare) as client:
        (finding,) = (await finished(client, "findings", gate="duplicates"))["findings"]
        assert "def second(n):" in (await finished(client, "brief", id=finding["id"]))["brief"]
        (bare.project.root / "b.py").unlink()
        gone = await client.call_tool("brief", {"id": finding["id"], "wait_seconds": 20})
        assert gone.is_error and "It may be fixed" in gone.content[0].text
    assert not (bare.home / "ran").exists()
