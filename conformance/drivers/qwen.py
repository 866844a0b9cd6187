"""Qwen Code: its ACP server lists the skills, and its request shows which the model gets."""

import re
from pathlib import Path

from conformance import mock_model
from conformance.driver import Driver, Listing, Loaded, node, only_offered
from conformance.sandbox import Command, Sandbox

QUIET = {
    "QWEN_TELEMETRY_ENABLED": "false",
    "QWEN_USAGE_STATISTICS_ENABLED": "false",
    "QWEN_CODE_NO_RELAUNCH": "1",
    "QWEN_CODE_SKIP_UPDATE_CHECK_ONCE": "true",
}
PROVIDER = {"OPENAI_BASE_URL": mock_model.URL, "OPENAI_API_KEY": "made-up", "OPENAI_MODEL": "model"}


def ask(box: Sandbox, modules: Path) -> Listing:
    names = re.findall(r"<skill>\n<name>\n(.*)\n</name>", prompt(box, modules))
    return only_offered(ask_names(box, modules), set(names), box)


def ask_names(box: Sandbox, modules: Path) -> Listing:
    calls = {
        "initialize": {"protocolVersion": 1, "clientCapabilities": {}},
        "qwen/status/workspace/skills": {"cwd": str(box.cwd)},
    }
    messages = [{"jsonrpc": "2.0", "id": m, "method": m, "params": p} for m, p in calls.items()]
    return {
        box.key(skill["installedPath"], skill["name"]): Loaded.of(
            skill["name"], skill["description"], skill["status"] == "ok"
        )
        for skill in box.call([*_command(modules), "--acp"], QUIET, messages)["skills"]
        if skill["level"] != "bundled" and skill.get("disabledReason") != "inactive_extension"
    }


def prompt(box: Sandbox, modules: Path) -> str:
    command = [*_command(modules), "--auth-type", "openai", "--prompt", "hello"]
    return mock_model.converse(box, command, {**QUIET, **PROVIDER}).prompt


def _command(modules: Path) -> Command:
    return [*node(modules), modules / DRIVER.package / "cli-entry.js"]


DRIVER = Driver(
    id="qwen",
    package="@qwen-code/qwen-code",
    version="0.24.4",
    ask=ask,
    ask_names=ask_names,
    other_folders=("project/.qwen/skills", "home/.qwen/skills"),
    settings={
        "home/.qwen/settings.json": (
            '{\r\n\t// mine\r\n\t"$version": 4,\r\n\t"skills": {"disabled": ["old"]}\r\n}'
        ),
        "project/.qwen/settings.json": '{"$version": 4, "ui": {"hideTips": true}} // ours\n',
    },
)
