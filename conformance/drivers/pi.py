"""pi: its RPC mode lists a command for each skill, and its request shows which the model gets."""

import html
import json
import re
from pathlib import Path

from conformance import mock_model
from conformance.driver import Driver, Listing, Loaded, node, only_offered
from conformance.sandbox import Command, Sandbox

QUIET = {"PI_OFFLINE": "1", "PI_SKIP_VERSION_CHECK": "1", "PI_TELEMETRY": "0"}
MODEL = {
    "id": "model",
    "name": "model",
    "input": ["text"],
    "contextWindow": 1_000_000,
    "maxTokens": 1000,
    "cost": {"input": 0, "output": 0, "cacheRead": 0, "cacheWrite": 0},
}
PROVIDER = {
    "baseUrl": mock_model.URL,
    "apiKey": "made-up",
    "api": "openai-completions",
    "models": [MODEL],
}


def ask(box: Sandbox, modules: Path) -> Listing:
    names = re.findall(r"(?s)<skill>\s*<name>(.*?)</name>", prompt(box, modules))
    return only_offered(ask_names(box, modules), set(map(html.unescape, names)), box)


def ask_names(box: Sandbox, modules: Path) -> Listing:
    command = [*_command(modules), "--no-session", "--mode", "rpc"]
    printed = box.run(command, QUIET, '{"type": "get_commands"}\n')
    replies = (json.loads(line) for line in printed.split("\n") if line)
    (reply,) = (reply for reply in replies if reply.get("command") == "get_commands")
    return {
        box.key(command["sourceInfo"]["path"], name): Loaded.of(name, command["description"], True)
        for command in reply["data"]["commands"]
        if command["source"] == "skill"
        for name in [command["name"].removeprefix("skill:")]
    }


def prompt(box: Sandbox, modules: Path) -> str:
    command = [*with_mock(box, modules), "--no-session", "--print", "hello"]
    return mock_model.converse(box, command, QUIET).prompt


def with_mock(box: Sandbox, modules: Path) -> Command:
    """An extension adds the mock, which leaves pi's own folder as the scenario has it."""
    extension = box.root / "mock-provider.js"
    code = f'export default (pi) => pi.registerProvider("mock", {json.dumps(PROVIDER)});'
    extension.write_text(code, encoding="utf-8")
    return [*_command(modules), "-e", extension, "--model", "mock/model"]


def _command(modules: Path) -> Command:
    return [*node(modules), modules / DRIVER.package / "dist/bundle/cli.js"]


DRIVER = Driver(
    id="pi",
    package="@earendil-works/pi-coding-agent",
    version="1.10.0",
    ask=ask,
    ask_names=ask_names,
    left_out=("off",),
    other_folders=("project/.pi/skills", "home/.pi/skills", "home/.pi/agent/skills"),
    trust={"home/.pi/agent/trust.json": '{"$ROOT/project": true}'},
    settings={
        "home/.pi/agent/settings.json": '{\r\n\t"skills": ["!old"],\r\n\t"theme": "dark"\r\n}',
        "project/.pi/settings.json": '{"quietStartup": true}\n',
    },
)
