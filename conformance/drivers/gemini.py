"""Gemini CLI: `skills list`, and its request for which skills the model hears of."""

import json
import re
from collections.abc import Sequence
from pathlib import Path

from conformance import mock_model
from conformance.driver import Driver, Listing, Loaded, node, only_sent, with_settings, xml_skills
from conformance.sandbox import Command, ProgramError, Sandbox

QUIET: dict[str, object] = {
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
}
ENTRY = re.compile(
    r"^(?P<name>[^\n]*) \[(?P<state>Enabled|Disabled)\]\n"
    r"  Description: (?P<description>.*?)\n  Location: +(?P<path>[^\n]*)$",
    re.MULTILINE | re.DOTALL,
)
SIGNED_IN = {"security": {"auth": {"selectedType": "gemini-api-key"}}}
VARIABLES = {
    "GEMINI_API_KEY": "made-up",
    "GOOGLE_GEMINI_BASE_URL": mock_model.ORIGIN,
    "GEMINI_TELEMETRY_ENABLED": "false",
    "GEMINI_CLI_NO_RELAUNCH": "1",
    "TERM": "xterm",
}


def ask(box: Sandbox, modules: Path) -> Listing:
    sent = {
        box.key(path, name): Loaded.of(name, description, True)
        for name, description, path in xml_skills(prompt(box, modules))
        if not Path(path).is_relative_to(modules)
    }
    return only_sent(ask_names(box, modules), sent)


def ask_names(box: Sandbox, modules: Path) -> Listing:
    with with_settings(_user_file(box), QUIET):
        printed = box.run([*program(modules), "skills", "list"], VARIABLES)
    return {
        box.key(entry["path"], entry["name"]): Loaded.of(
            entry["name"], entry["description"], entry["state"] == "Enabled"
        )
        for entry in ENTRY.finditer(printed)
    }


def prompt(box: Sandbox, modules: Path) -> str:
    """It runs without a terminal only in a trusted folder."""
    command = [*program(modules), "-m=model"]
    file = _user_file(box)
    text = file.read_text(encoding="utf-8") if file.exists() else ""
    # Of two `security` keys it would take the last, so the scenario's own is added to.
    if '"security"' in text:
        auth = json.dumps(SIGNED_IN["security"])[1:-1]
        file.write_text(re.sub(r'"security": *\{', rf"\g<0>{auth},", text), encoding="utf-8")
    with with_settings(file, QUIET | SIGNED_IN):
        try:
            return mock_model.converse(box, [*command, "--prompt=hello"], VARIABLES).prompt
        except ProgramError as error:
            if "not running in a trusted directory" not in str(error):
                raise
        # This is what the answer "Don't trust" to its question writes.
        with with_settings(file.with_name("trustedFolders.json"), {str(box.cwd): "DO_NOT_TRUST"}):
            command.append("--prompt-interactive=hello")
            return mock_model.converse(box, command, VARIABLES, terminal=True).prompt


def run(box: Sandbox, modules: Path, words: Sequence[str]) -> str:
    """Installing an extension asks whether to trust its folder and the start folder."""
    with with_settings(_user_file(box), QUIET):
        return box.run([*program(modules), *words], VARIABLES, "y\n")


def program(modules: Path) -> Command:
    return [*node(modules), modules / "@google/gemini-cli/bundle/gemini.js"]


def _user_file(box: Sandbox) -> Path:
    """The opt-outs go here, since it trusts no system file in /tmp."""
    home = box.environment.get("GEMINI_CLI_HOME", box.environment["HOME"])
    return Path(home, ".gemini", "settings.json")


DRIVER = Driver(
    id="gemini",
    package="@google/gemini-cli",
    version="0.72.0",
    ask=ask,
    ask_names=ask_names,
    run=run,
    installed_files=("*/.gemini/trustedFolders.json", "*/.gemini/extensions/**/*"),
    trust={"home/.gemini/trustedFolders.json": '{"$ROOT/project": "TRUST_FOLDER"}'},
    settings={
        "home/.gemini/settings.json": '{\r\n\t// mine\r\n\t"skills": {"disabled": ["old"]}\r\n}',
        "project/.gemini/settings.json": '{"ui": {"hideTips": true}} // ours\n',
    },
)
