"""Droid: `droid.list_skills`, which also lists unusable skills, and then its request."""

import json
import re
from pathlib import Path
from typing import Any

from conformance import mock_model
from conformance.driver import Driver, Listing, Loaded, find_program, only_offered
from conformance.sandbox import Sandbox

BINARY = "@factory/cli-linux-*/bin/droid"
QUIET = {"FACTORY_DROID_AUTO_UPDATE_ENABLED": "false", "FACTORY_OTEL_ENABLED": "false"}
MODEL = {
    "model": "model",
    "displayName": "model",
    "provider": "generic-chat-completion-api",
    "baseUrl": mock_model.URL,
    "apiKey": "made-up",
}
CATALOG = re.compile(r"^Available skills \(.*?\n(.*?)\n</system-reminder>", re.M | re.S)
MANUAL = re.compile(r'^\s*disable-model-invocation: *"?(?i:true)', re.M)


def ask(box: Sandbox, modules: Path) -> Listing:
    """It does not say which skills are unusable: those that are held back for no other reason."""
    binary = find_program(modules, BINARY)
    listed, offered = _listed(box, binary), _offered(box, binary)
    listing = {
        box.key(skill["filePath"], skill["name"]): Loaded.of(
            skill["name"], skill["description"], skill["name"] in offered
        )
        for skill in listed
        if skill["location"] != "builtin"
        and (skill["name"] in offered or _is_off(skill) or _is_manual(skill))
    }
    return only_offered(listing, offered, box)


def _listed(box: Sandbox, binary: Path) -> Any:
    calls = {"initialize_session": {"machineId": "machine", "cwd": str(box.cwd)}, "list_skills": {}}
    envelope = {"jsonrpc": "2.0", "type": "request", "factoryApiVersion": "1.0.0"}
    messages = [
        {**envelope, "id": name, "method": f"droid.{name}", "params": params}
        for name, params in calls.items()
    ]
    formats = ["--input-format=stream-jsonrpc", "--output-format=stream-jsonrpc"]
    return box.call([binary, "exec", *formats], QUIET, messages)["skills"]


def _offered(box: Sandbox, binary: Path) -> set[str]:
    settings = box.root / "droid-model.json"
    settings.write_text(json.dumps({"customModels": [MODEL]}), encoding="utf-8")
    command = [binary, "exec", "--settings", settings, "--model", "custom:model-0", "hello"]
    prompt = mock_model.converse(box, command, {**QUIET, "FACTORY_API_KEY": "made-up"}).prompt
    return {line.partition(": ")[0] for line in "".join(CATALOG.findall(prompt)).split("\n")}


def _is_off(skill: Any) -> bool:
    """A file whose fields it refuses looks disabled too, but has lost its description."""
    return "disabledBy" in skill and bool(skill["description"])


def _is_manual(skill: Any) -> bool:
    text = Path(skill["filePath"]).read_text(encoding="utf-8", errors="replace")
    usable = skill["enabled"] and skill["content"] and re.fullmatch("[a-z0-9-]+", skill["name"])
    return bool(usable and MANUAL.search(text))


DRIVER = Driver(
    id="droid",
    package="@factory/cli-linux-x64",
    version="0.215.0",
    ask=ask,
    other_folders=tuple(
        f"{base}/{own}/skills" for base in ("project", "home") for own in (".factory", ".agent")
    ),
    settings={
        "home/.factory/settings.json": '{\n  // mine\n  "disabledSkills": ["old"]\n}\n',
        "project/.factory/settings.json": '{\r\n\t"diffMode": "unified"\r\n}',
    },
)
