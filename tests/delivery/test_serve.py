"""The real server on stdio, through the SDK's client in both eras and through bare JSON-RPC."""

import json
import os
import shutil
import signal
import subprocess
from contextlib import asynccontextmanager

import anyio
import pytest
from mcp import Client, MCPError, StdioServerParameters, types
from mcp.server.subscriptions import PromptsListChanged, ToolsListChanged

from tests.helpers import (
    COMMAND,
    DESCRIPTION,
    Link,
    start,
    write_skill,
    write_tree,
)
from tests.needs import needs

pytestmark = [pytest.mark.slow, pytest.mark.anyio]


@asynccontextmanager
async def connect(*args, **options):
    command, *words = [*COMMAND, "serve", *map(str, args)]
    server = StdioServerParameters(command=command, args=words, env=dict(os.environ))
    with anyio.fail_after(120):
        async with Client(server, **options) as client:
            yield client


async def tools(client):
    return {tool.name: tool for tool in (await client.list_tools()).tools}


async def offered(client):
    tool = (await tools(client)).get("use_skill")
    return tool and tool.input_schema["properties"]["skill"]["enum"]


async def call(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    return ("error: " if result.is_error else "") + result.content[0].text


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_list_use_read_switch_off_and_prompt(cli, skills, choices, mode):
    write_tree(write_skill(skills, "chart"), {"notes.md": "Label the axes."})
    write_skill(skills, "deploy")
    write_skill(skills, "manual", extra="disable-model-invocation: true\n")
    choices(on=["chart", "manual"])
    async with connect(mode=mode) as client:
        assert await offered(client) == ["chart"]
        assert cli("prompt").out in (await tools(client))["use_skill"].description
        assert await call(client, "use_skill", skill="chart") == cli("use", "chart").out
        read = {"skill": "chart", "path": "notes.md"}
        assert await call(client, "read_skill_file", **read) == "Label the axes."
        for name in ("deploy", "manual"):
            assert "is not on" in await call(client, "use_skill", skill=name)
            assert "is not on" in await call(client, "read_skill_file", skill=name, path="SKILL.md")

        assert cli("off", "chart").code == 0
        assert list(await tools(client)) == ["read_skill_file"]
        assert "is not on" in await call(client, "use_skill", skill="chart")
        assert "is not on" in await call(client, "read_skill_file", **read)

        prompts = (await client.list_prompts()).prompts
        assert [(p.name, p.description) for p in prompts] == [
            (name, DESCRIPTION) for name in ("chart", "deploy", "manual")
        ]
        [message] = (await client.get_prompt("chart", {"words": "plot it"})).messages
        assert message.content.text == cli("use", "chart", "plot it").out
        assert await call(client, "read_skill_file", **read) == "Label the axes."


async def test_a_private_file_is_neither_listed_nor_read(project, choices):
    private = dict.fromkeys([".env", ".git/config", "mine.json"], "TOKEN=hunter2\n")
    write_tree(project, {".gitignore": ".env\nmine.json\n"})
    folder = write_tree(write_skill(project), private | {"notes.md": "Notes."})
    choices(on=["demo"])
    async with connect("--dir", folder) as client:
        listing = await call(client, "use_skill", skill="demo")
        assert "notes.md" in listing
        for path in private:
            answer = await call(client, "read_skill_file", skill="demo", path=path)
            assert "hunter2" not in answer
            assert answer.startswith(f"error: {path} is private")
            assert path not in listing


async def test_a_second_use_is_short_unless_reloaded_or_changed(project, choices):
    folder = write_skill(project, body="First.\nPast the cut.\n")
    choices("conversation", "chat", on=["demo"])
    args = ("--dir", folder, "--conversation", "chat", "--max-chars", 7)
    async with connect(*args, mode="legacy") as client:
        first = await call(client, "use_skill", skill="demo")
        assert "First.\n\n[The instructions are cut" in first
        assert "already loaded" in await call(client, "use_skill", skill="demo")
        assert await call(client, "use_skill", skill="demo", reload=True) == first
        write_skill(project, body="First.\nPast the CUT.\n")
        assert await call(client, "use_skill", skill="demo") == first


async def test_under_the_stateless_protocol_every_use_gets_the_body(skills, choices):
    write_skill(skills)
    choices(on=["demo"])
    async with connect() as client:
        await call(client, "use_skill", skill="demo")
        assert "Draw the chart." in await call(client, "use_skill", skill="demo")


async def test_a_client_that_cuts_descriptions_can_ask_for_the_catalog(skills, choices):
    descriptions = {f"skill-{n}": f"Does job {n}." + " And more." * 80 for n in range(17)}
    for name, description in descriptions.items():
        write_skill(skills, name, description=description)
    write_skill(skills, "hidden")
    choices(on=list(descriptions))
    async with connect() as client:
        assert "list_skills" in (await tools(client))["use_skill"].description[:2048]
        catalog = await call(client, "list_skills")
    assert [text for text in descriptions.values() if text not in catalog] == []
    assert "hidden" not in catalog


async def test_bad_input_is_explained_and_the_server_goes_on(project, skills, choices):
    files = {"logo.png": b"\0", "huge.txt": "x" * (2**21 + 1), "link": Link("../secret")}
    write_tree(write_skill(skills), files)
    write_tree(skills, {"secret": "hunter2"})
    write_skill(skills, "hidden")
    given = write_skill(project, "given")
    state = choices(on=["demo", "given"])
    refusals = {
        "../secret": "outside the skill's folder",
        "link": "outside the skill's folder",
        "a\0b": "outside the skill's folder",
        "logo.png": "is not UTF-8 text",
        "huge.txt": "larger than the limit",
        "x" * 4000: "has no file",
        "x/" * 2500: "a path of over 4,096 characters",
        7: "the argument path must be a string",
    }
    async with connect("--dir", given) as client:
        for path, why in refusals.items():
            answer = await call(client, "read_skill_file", skill="demo", path=path)
            assert answer.startswith("error: ")
            assert why in answer
        assert "did you mean demo?" in await call(client, "use_skill", skill="dmeo")
        assert "hidden" not in await call(client, "use_skill", skill="hiden")
        assert "must be a string" in await call(client, "use_skill")
        assert "true or false" in await call(client, "use_skill", skill="demo", reload="no")
        with pytest.raises(MCPError, match="no tool is named"):
            await client.call_tool("other", {})

        shutil.rmtree(given)
        assert "no skill is named given" in await call(client, "use_skill", skill="given")
        with pytest.raises(MCPError, match="no skill is named given"):
            await client.get_prompt("given")

        state.write_bytes(b"{")
        assert await offered(client) is None
        assert str(state) in await call(client, "use_skill", skill="demo")
        assert (await client.get_prompt("demo")).messages
        choices(on=["demo"])
        assert "Draw the chart." in await call(client, "use_skill", skill="demo")


async def test_a_subscriber_hears_of_changes(skills, choices):
    write_skill(skills)
    async with (
        connect() as client,
        client.listen(tools_list_changed=True, prompts_list_changed=True) as events,
    ):
        choices(on=["demo"])
        assert await anext(events) == ToolsListChanged()
        assert await offered(client) == ["demo"]
        write_skill(skills, "new")
        assert await anext(events) == PromptsListChanged()


async def test_an_older_client_hears_of_changes(skills, choices):
    write_skill(skills)
    send, heard = anyio.create_memory_object_stream(10)
    with send, heard:
        async with connect(mode="legacy", message_handler=send.send) as client:
            assert await offered(client) is None
            choices(on=["demo"])
            assert isinstance(await heard.receive(), types.ToolListChangedNotification)
            write_skill(skills, "new")
            assert isinstance(await heard.receive(), types.PromptListChangedNotification)


@needs("byte names")
def test_the_first_protocol_version_gets_only_protocol_on_stdout(skills, choices):
    folder = write_tree(write_skill(skills), {os.fsdecode(b"caf\xe9.md"): ""})
    write_tree(skills, {os.fsdecode(b"\xff/SKILL.md"): "---\ndescription: No name.\n---\n"})
    choices(on=["demo", os.fsdecode(b"\xff")])
    server = start("serve", stdin=subprocess.PIPE)

    def ask(method, **params):
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        print(json.dumps(request), file=server.stdin, flush=True)
        return json.loads(server.stdout.readline())["result"]

    client = {"name": "test", "version": "0"}
    hello = ask("initialize", protocolVersion="2024-11-05", capabilities={}, clientInfo=client)
    assert hello["protocolVersion"] == "2024-11-05"
    assert (
        hello["capabilities"]["tools"] == hello["capabilities"]["prompts"] == {"listChanged": True}
    )
    print('{"jsonrpc": "2.0", "method": "notifications/initialized"}', file=server.stdin)
    assert [tool["name"] for tool in ask("tools/list")["tools"]] == ["use_skill", "read_skill_file"]
    assert [prompt["name"] for prompt in ask("prompts/list")["prompts"]] == ["demo"]
    used = ask("tools/call", name="use_skill", arguments={"skill": "demo"})
    assert "caf\\udce9.md" in used["content"][0]["text"]
    missing = ask(
        "tools/call", name="read_skill_file", arguments={"skill": "demo", "path": "caf.md"}
    )
    assert "did you mean caf\\udce9.md?" in missing["content"][0]["text"]
    out, err = server.communicate()
    assert (server.returncode, out) == (0, "")
    assert err == f"used skill demo · {(folder / 'SKILL.md').stat().st_size} B\n"


def test_a_bad_start_is_an_error(cli, project):
    result = cli("serve", "--dir", "absent")
    assert (result.code, result.out) == (1, "")
    assert "no such folder" in result.err


@needs("signals")
@pytest.mark.parametrize(("interrupt", "code"), [("SIGINT", 130), ("SIGTERM", 143), (None, 0)])
def test_it_ends_quietly_on_a_signal_or_a_closed_pipe(project, interrupt, code):
    ping = '{"jsonrpc": "2.0", "id": 1, "method": "ping"}'
    with start("serve", stdin=subprocess.PIPE) as server:
        print(ping, file=server.stdin, flush=True)
        assert json.loads(server.stdout.readline())["id"] == 1
        if interrupt:
            server.send_signal(signal.Signals[interrupt])
        else:
            server.stdout.close()
            print(ping, file=server.stdin)
            server.stdin.close()
        assert (server.wait(60), server.stderr.read()) == (code, "")
