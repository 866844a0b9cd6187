"""Copilot CLI: `skill list`, and its request for which skills the model hears of."""

import json
import re
from pathlib import Path

from conformance import mock_model
from conformance.driver import Driver, Listing, Loaded, described_as, find_program, only_offered
from conformance.sandbox import Sandbox

BINARY = "@github/copilot-linux-*/copilot"
PROVIDER = {"COPILOT_PROVIDER_BASE_URL": mock_model.URL, "COPILOT_MODEL": "model"}


def ask(box: Sandbox, modules: Path) -> Listing:
    """Only an interactive session obeys a project's settings, and it needs a trusted folder."""
    terminal = _is_trusted(box) and not box.headless
    listing = ask_names(box, modules)
    command = [find_program(modules, BINARY), "--interactive" if terminal else "--prompt", "hello"]
    variables = {**quiet_variables(modules), **PROVIDER, "TERM": "xterm"}
    prompt = mock_model.converse(box, command, variables, terminal=terminal).prompt
    described = re.findall(r"(?s)<skill>\s*<name>(.*?)</name>", prompt)
    others = re.search(r"Additional skills available \(invoke by name\): (.*)", prompt)
    named = others[1].split(", ") if others else []
    return described_as(only_offered(listing, {*described, *named}, box), dict.fromkeys(named, ""))


def _is_trusted(box: Sandbox) -> bool:
    config = Path(box.environment.get("COPILOT_HOME", box.root / "home/.copilot"), "config.json")
    text = config.read_text(encoding="utf-8") if config.exists() else "{}"
    # Copilot puts comment lines at the top when it rewrites the file.
    folders = json.loads(re.sub(r"(?m)^\s*//.*", "", text)).get("trustedFolders", ())
    allows_all = box.variables.get("COPILOT_ALLOW_ALL") == "true"
    return allows_all or any(map(box.cwd.is_relative_to, folders))


def ask_names(box: Sandbox, modules: Path) -> Listing:
    command = [find_program(modules, BINARY), "skill", "list", "--json"]
    return {
        box.key(skill["path"], skill["name"]): Loaded.of(
            skill["name"], skill["description"], skill["enabled"]
        )
        for skill in json.loads(box.run(command, quiet_variables(modules)))
        if skill["source"] != "builtin"
    }


def quiet_variables(modules: Path) -> dict[str, str]:
    return {
        "COPILOT_OFFLINE": "true",
        "COPILOT_AUTO_UPDATE": "false",
        # It unpacks itself into the cache on first use, which is slow.
        "XDG_CACHE_HOME": str(modules.parent / "cache"),
    }


DRIVER = Driver(
    id="copilot",
    package="@github/copilot",
    version="1.0.102",
    ask=ask,
    sees_budget=True,
    ask_names=ask_names,
    trust={"home/.copilot/config.json": '{"trustedFolders": ["$ROOT/project"]}'},
    settings={
        "home/.copilot/settings.json": '{\n  // mine\n  "disabledSkills": ["old",]\n}\n',
        "project/.github/copilot/settings.json": "{}\n",
    },
)
