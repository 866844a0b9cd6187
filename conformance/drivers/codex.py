"""Codex: its app server lists the skills, and its request shows which the model gets."""

import re
from collections.abc import Iterator
from pathlib import Path

from conformance import mock_model
from conformance.driver import (
    SHORTENED,
    Driver,
    Listing,
    Loaded,
    built_ins,
    find_program,
    only_sent,
)
from conformance.sandbox import Command, Sandbox

QUIET = {
    "analytics.enabled": "false",
    "feedback.enabled": "false",
    "check_for_update_on_startup": "false",
    "otel.metrics_exporter": '"none"',
    "features.daemon_updates": "false",
}
MOCK_MODEL = [
    '-cmodel_provider="mock"',
    f'-cmodel_providers.mock={{name = "mock", base_url = "{mock_model.URL}"}}',
]


def ask(box: Sandbox, modules: Path) -> Listing:
    listing = ask_names(box, modules)
    sent, own = {}, []
    for name, description, path in entries(prompt(box, modules)):
        if "/skills/.system/" in path:
            own.append(name)
        else:
            sent[box.key(path, name)] = Loaded.of(name, description, True)
    found = only_sent(listing, sent)
    for path, skill in sent.items():
        if skill.description not in ("", found[path].description):
            found[path] = skill._replace(description=SHORTENED)
    return found | built_ins(box, own)


def entries(text: str) -> Iterator[tuple[str, str, str]]:
    """The name, description and path of each skill in a prompt."""
    roots = dict(re.findall(r"(?m)^- `(r\d+)` = `(.*)`$", text))
    for name, description, file in re.findall(r"(?m)^- (.*?): (.*?) ?\(file: (.*)\)$", text):
        root, _, below = file.partition("/")
        yield name, description, f"{roots.get(root, root)}/{below}"


def prompt(box: Sandbox, modules: Path) -> str:
    command = [*quiet_command(box, modules), *MOCK_MODEL, "exec", "--skip-git-repo-check", "hello"]
    return mock_model.converse(box, command, {}).prompt


def ask_names(box: Sandbox, modules: Path) -> Listing:
    messages = [
        {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "c", "version": "0"}}},
        {"method": "initialized"},
        {"id": 2, "method": "skills/list", "params": {"cwds": [str(box.cwd)]}},
    ]
    (listed,) = box.call([*quiet_command(box, modules), "app-server"], {}, messages)["data"]
    return {
        box.key(skill["path"], skill["name"]): Loaded.of(
            skill["name"], skill["description"], skill["enabled"]
        )
        for skill in listed["skills"]
        if skill["scope"] != "system"
    }


def quiet_command(box: Sandbox, modules: Path) -> Command:
    """With telemetry off, and its bundled model list so that it does not wait for one."""
    binary = find_program(modules, "@openai/codex-linux-*/vendor/*/bin/codex")
    command = [binary, *(f"-c{key}={value}" for key, value in QUIET.items())]
    models = box.root / "codex-models.json"
    models.write_text(box.run([*command, "debug", "models", "--bundled"], {}), encoding="utf-8")
    return [*command, f'-cmodel_catalog_json="{models}"']


DRIVER = Driver(
    id="codex",
    package="@openai/codex",
    version="0.177.3",
    ask=ask,
    sees_budget=True,
    ask_names=ask_names,
    run=lambda box, modules, words: box.run([*quiet_command(box, modules), *words], {}),
    installed_files=("*/.codex/config.toml", "*/.codex/plugins/cache/**/*"),
    settings={
        "home/.codex/config.toml": (
            '# mine\n[[skills.config]]\nname = "old" # why\nenabled = false\n'
        ),
    },
)
