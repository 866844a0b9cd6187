"""OpenCode 1: `debug skill` lists the skills, and only its request shows which are denied."""

import json
import re
from pathlib import Path

from conformance import mock_model
from conformance.driver import Driver, Listing, Loaded, find_program, only_offered
from conformance.sandbox import Sandbox

BINARY = "opencode-linux-*/bin/opencode"
QUIET = {
    "OPENCODE_DISABLE_AUTOUPDATE": "1",
    "OPENCODE_DISABLE_MODELS_FETCH": "1",
    "OPENCODE_DISABLE_LSP_DOWNLOAD": "1",
    "npm_config_offline": "true",
}
PROVIDER = {
    "npm": "@ai-sdk/openai-compatible",
    "options": {"baseURL": mock_model.URL},
    "models": {"model": {}},
}
MOCK_MODEL = {"model": "mock/model", "provider": {"mock": PROVIDER}}
SETTINGS = '{\n  "$schema": "https://opencode.ai/config.json",\n  // mine\n  "permission": %s,\n}\n'


def ask(box: Sandbox, modules: Path) -> Listing:
    listing = ask_names(box, modules)
    sent = re.findall(r"(?s)<skill>\s*<name>(.*?)</name>", prompt(box, modules))
    return only_offered(listing, set(sent), box)


def prompt(box: Sandbox, modules: Path) -> str:
    config = json.dumps(MOCK_MODEL)
    command = [find_program(modules, BINARY), "run", "--title", "title", "hello"]
    return mock_model.converse(box, command, {**QUIET, "OPENCODE_CONFIG_CONTENT": config}).prompt


def ask_names(box: Sandbox, modules: Path) -> Listing:
    skills = json.loads(box.run([find_program(modules, BINARY), "debug", "skill"], QUIET))
    return {
        box.key(skill["location"], skill["name"]): Loaded.of(
            skill["name"], skill.get("description", ""), True
        )
        for skill in skills
        if skill["location"] != "<built-in>"
    }


DRIVER = Driver(
    id="opencode",
    package="opencode-ai",
    version="1.19.5",
    ask=ask,
    ask_names=ask_names,
    settings={
        "home/.config/opencode/opencode.jsonc": SETTINGS % '{"skill": "ask"}',
        "project/opencode.json": SETTINGS % '{"bash": "ask"}',
    },
)
