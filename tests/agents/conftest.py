import json
import os
import re
from pathlib import Path

import pytest

from conformance import sandbox
from skillctl.agents import claude_code
from tests.helpers import Link, write_tree
from tests.needs import require


@pytest.fixture
def loads(cli, home):
    """What an agent loads, as {its name for the skill: the path below the test's folder}."""

    def ask(agent, *before):
        result = cli(*before, "list", "--agent", agent, "--json")
        assert result.code == 0, result.err
        prefix = f"{home.parent}{os.sep}"
        paths = {skill["name"]: skill["path"] for skill in result.json["skills"]}
        return {name: Path(path.removeprefix(prefix)).as_posix() for name, path in paths.items()}

    return ask


def _expand_for_windows(box, text):
    """A scenario's text with its paths as each agent wants them on Windows."""

    def codex_key(found):
        return "projects." + json.dumps(str(box.root / f".{found[1]}"), ensure_ascii=False)

    text = re.sub(r'projects\."\$ROOT([^"]*)"', codex_key, text)
    text = text.replace('"!$ROOT', '"!/$ROOT')  # Gemini CLI's patterns start with a slash.
    if "amp.skills.path" in text:
        text = re.sub(r'(?<!"):', os.pathsep, text)
    return text.replace("$ROOT", box.root.as_posix())


@pytest.fixture
def enter(monkeypatch):
    """Build a scenario of the conformance suite, and make it this test's machine."""
    if os.name == "nt":
        monkeypatch.setattr(sandbox.Sandbox, "expand", _expand_for_windows)

    def build(scenario, driver, root):
        tree = {**scenario.tree(driver), **scenario.after_commands}
        if any(isinstance(content, sandbox.Link) for content in tree.values()):
            require("links")
        # The programs were recorded on a disk where skill.md is not SKILL.md.
        names = {path.rpartition("/")[2] for path in tree} - {"SKILL.md"}
        if "skill.md" in map(str.lower, names) or len(set(map(str.lower, tree))) < len(tree):
            require("case kept apart")
        if any("/nul/" in path for path in tree):
            require("odd names")
        if "GEMINI_CLI_SYSTEM_SETTINGS_PATH" in scenario.variables:  # Its folder's mode decides.
            require("modes")
        box = scenario.build(driver, root)
        variables = box.environment
        if os.name == "nt":  # As on the recorded machine, Hermes is in ~/.hermes and there is a sh.
            variables.setdefault("HERMES_HOME", str(box.root / "home/.hermes"))
            programs = write_tree(box.root / "bin", {"sh.exe": ""})
            monkeypatch.setenv("PATH", str(programs), prepend=os.pathsep)
        for variable, value in variables.items():
            monkeypatch.setenv(variable, value)
        for module in (claude_code, claude_code.settings):
            monkeypatch.setattr(module, "managed_folder", lambda: box.root / "etc/claude-code")
        return box

    return build


@pytest.fixture
def verdict(cli):
    """An agent's verdict on one skill, with the reason."""

    def ask(agent, skill):
        shown = cli("show", skill, "--agent", agent, "--json").json["skill"]
        return shown["agents"][agent], shown["reasons"][agent]["reason"]

    return ask


@pytest.fixture
def install_command(home, monkeypatch):
    """Put a command on PATH, as npm does it: a link into its package, or on Windows a script."""

    def install(command, package, version):
        on_windows = os.name == "nt"
        folder = home / "npm" / ("bin" if on_windows else "lib") / "node_modules" / package
        manifest = json.dumps({"name": package, "version": version})
        write_tree(folder, {"package.json": manifest, "bin/program": ""})
        (folder / "bin/program").chmod(0o755)
        launcher = {f"{command}.cmd": ""} if on_windows else {command: Link(folder / "bin/program")}
        write_tree(home / "npm/bin", launcher)
        monkeypatch.setenv("PATH", str(home / "npm/bin"), prepend=os.pathsep)

    return install
