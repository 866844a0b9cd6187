"""Kimi Code: its request names the skills, and loading each one shows which copy is meant."""

import html
import re
from pathlib import Path

from conformance import mock_model
from conformance.driver import Driver, Listing, Loaded, node
from conformance.mock_model import Call
from conformance.sandbox import Command, Sandbox

VARIABLES = {
    "KIMI_DISABLE_TELEMETRY": "1",
    "KIMI_CODE_NO_AUTO_UPDATE": "1",
    "KIMI_MODEL_PROVIDER_TYPE": "openai",
    "KIMI_MODEL_NAME": "model",
    "KIMI_MODEL_API_KEY": "made-up",
    "KIMI_MODEL_BASE_URL": mock_model.URL,
}
OWN_SKILLS = re.compile(r"^### (?:Project|User|Extra)\n(.*?)(?=^### )", re.S | re.M)
ENTRY = re.compile(r"^- (.+?): (.*?)(?=^- |^  When to use: |^  Workspace: |\Z)", re.S | re.M)
LOADED = re.compile(r'<skill-loaded name="([^"]*)"[^>]* dir="([^"]*)"')


def ask(box: Sandbox, modules: Path) -> Listing:
    command: Command = [*node(modules), modules / DRIVER.package / "dist/main.mjs", "-p", "hello"]
    prompt = mock_model.converse(box, command, VARIABLES).prompt
    offered = dict(ENTRY.findall("".join(OWN_SKILLS.findall(prompt))))
    if not offered:
        return {}
    calls = [Call("Skill", {"skill": name}) for name in offered]
    last = mock_model.converse(box, command, VARIABLES, finish=True, calls=calls).requests[-1]
    loaded = LOADED.findall("\n".join(mock_model.strings(last)))
    folders = {html.unescape(name): html.unescape(folder) for name, folder in loaded}
    return {
        box.key(folders[name], name): Loaded.of(
            name, description.strip()[: DRIVER.description_chars], True
        )
        for name, description in offered.items()
    }


DRIVER = Driver(
    id="kimi",
    package="@moonshot-ai/kimi-code",
    version="2.11.1",
    ask=ask,
    description_chars=100,
    batch_size=60,
    left_out=("off", "manual"),
    other_folders=("project/.kimi-code/skills", "home/.kimi-code/skills", "home/.kimi/skills"),
    settings={
        "home/.kimi-code/config.toml": (
            '# mine\r\ntelemetry = false\r\n\r\n[[skills.config]]\r\nname = "old" # gone\r\n'
            "enabled = false\r\n"
        )
    },
)
