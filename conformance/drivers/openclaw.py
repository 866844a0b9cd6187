"""OpenClaw: `skills list` and one turn with the mock model, with the project as its workspace."""

import html
import json
import re
from pathlib import Path

from conformance import mock_model
from conformance.driver import Driver, Listing, Loaded, node, only_sent, with_settings, xml_skills
from conformance.sandbox import Sandbox

QUIET = {"OPENCLAW_NO_AUTO_UPDATE": "1", "OPENCLAW_NO_RESPAWN": "1"}
# Its listing leaves out each skill's path, so this hook adds that one field as the code loads.
WITH_PATHS = """
import { registerHooks } from "node:module";
registerHooks({
  load(url, context, next) {
    const loaded = next(url, context);
    if (!url.includes("/skills-cli")) return loaded;
    const field = "modelVisible: s.modelVisible,";
    return { ...loaded, source: String(loaded.source).replace(field, "$& path: s.filePath,") };
  },
});
"""
PROVIDER = {
    "baseUrl": mock_model.URL,
    "apiKey": "made-up",
    "api": "openai-completions",
    "models": [{"id": "model", "name": "model", "contextWindow": 1_000_000}],
}


def ask(box: Sandbox, modules: Path) -> Listing:
    listing = ask_names(box, modules)
    turn = ["agent", "--local", "--agent=main", "--model=mock/model", "--message=hello"]
    command = [*node(modules), modules / "openclaw/openclaw.mjs", *turn]
    state = Path(box.environment.get("OPENCLAW_STATE_DIR", box.root / "home/.openclaw"))
    with with_settings(state / "openclaw.json", {"models": {"providers": {"mock": PROVIDER}}}):
        prompt = mock_model.converse(box, command, QUIET).prompt
    sent = {}
    for name, description, location in (map(html.unescape, e) for e in xml_skills(prompt)):
        path = re.sub("^~", box.environment["HOME"], location)
        if not Path(path).resolve().is_relative_to(modules):
            sent[box.key(path, name)] = Loaded.of(name, description, True)
    return only_sent(listing, sent)


def ask_names(box: Sandbox, modules: Path) -> Listing:
    hook = box.root / "with-paths.mjs"
    hook.write_text(WITH_PATHS, encoding="utf-8")
    command = [
        *node(modules),
        "--import",
        hook,
        modules / "openclaw/openclaw.mjs",
        "skills",
        "list",
        "--json",
    ]
    return {
        box.key(skill["path"], skill["name"]): Loaded.of(
            skill["name"], skill["description"], skill["modelVisible"]
        )
        for skill in json.loads(box.run(command, QUIET))["skills"]
        if not Path(skill["path"]).resolve().is_relative_to(modules)
    }


DRIVER = Driver(
    id="openclaw",
    package="openclaw",
    version="2026.9.6",
    ask=ask,
    ask_names=ask_names,
    batch_size=200,
    other_folders=("home/.openclaw/skills", "home/.openclaw/workspace/skills"),
    variables={"OPENCLAW_WORKSPACE_DIR": "$ROOT/project"},
    off_scopes=("global",),
    settings={
        "home/.openclaw/openclaw.json": (
            '{\n  // mine\n  "skills": {"entries": {"target": {"env": {"A": "b"}}}},\n}\n'
        ),
    },
)
