"""Kilo: the skills in its request. A corpus goes by its far quicker listing."""

import html
import json
from pathlib import Path

from conformance import mock_model
from conformance.driver import Driver, Listing, Loaded, find_program, xml_skills
from conformance.drivers import opencode
from conformance.sandbox import Command, Sandbox

BINARY = "@kilocode/cli-linux-*/bin/kilo"
QUIET = {
    **{name.replace("OPENCODE_", "KILO_"): value for name, value in opencode.QUIET.items()},
    "KILO_DISABLE_SESSION_INGEST": "1",
    "KILO_DISABLE_PRESENCE": "1",
    "KILO_TELEMETRY_LEVEL": "off",
}
SETTINGS = '{\n  "$schema": "https://app.kilo.ai/config.json",\n  // mine\n  "permission": %s,\n}\n'


def ask_names(box: Sandbox, modules: Path) -> Listing:
    binary = find_program(modules, BINARY)
    return {
        box.key(skill["location"], skill["name"]): Loaded.of(
            skill["name"], skill["description"], True
        )
        for skill in json.loads(box.run([binary, "debug", "skill"], QUIET))
        if skill["location"] != "builtin" and "description" in skill
    }


def ask(box: Sandbox, modules: Path) -> Listing:
    config = json.dumps(opencode.MOCK_MODEL)
    command: Command = [find_program(modules, BINARY), "run", "--title", "title", "hello"]
    prompt = mock_model.converse(box, command, {**QUIET, "KILO_CONFIG_CONTENT": config}).prompt
    return {
        box.key(html.unescape(path), name): Loaded.of(name, description, True)
        for name, description, path in xml_skills(prompt)
        if path != "builtin"
    }


DRIVER = Driver(
    id="kilo",
    package="@kilocode/cli-linux-x64",
    version="7.7.9",
    ask=ask,
    ask_names=ask_names,
    left_out=("off", "manual"),
    other_folders=(
        *(f"{base}/{own}/skills" for base in ("project", "home") for own in (".kilo", ".kilocode")),
        "project/.kilo/skill",
        "home/.config/kilo/skill",
        "home/.config/kilo/skills",
    ),
    # Kilo leaves this mark on its first start, when it also rewrites the settings that it finds.
    files={"home/.config/kilo/.bash-permission-migrated": ""},
    settings={
        "home/.config/kilo/kilo.jsonc": SETTINGS % '{"skill": "ask"}',
        "project/kilo.json": SETTINGS % '{"bash": "ask"}',
    },
)
