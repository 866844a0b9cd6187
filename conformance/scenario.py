"""A layout of files to put before an agent, and helpers for writing one."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import combinations
from pathlib import Path

from conformance.driver import Driver
from conformance.sandbox import Link, Sandbox, Tree

OWN = "project/.agents/skills"
USER = "home/.agents/skills"
REPOSITORY: Tree = {
    "project/.git/HEAD": "ref: refs/heads/main\n",
    "project/.git/objects/.keep": "",
    "project/.git/refs/.keep": "",
}


@dataclass(frozen=True)
class Off:
    """Run `skillctl off NAME --SCOPE` before the agent is asked, and `reset` after."""

    name: str
    scope: str


@dataclass(frozen=True)
class Scenario:
    """Paths start at the sandbox's root, which holds `home` and `project`."""

    name: str
    files: Tree
    start: str = "project"
    variables: Mapping[str, str] = field(default_factory=dict)
    git: bool = True
    trusted: bool = True
    off: Off | None = None
    known_differences: tuple[str, ...] = ()
    """The paths that skillctl is known to get wrong."""
    commands: tuple[str, ...] = ()
    """The program's own commands that install plugins, run first. What they write is recorded."""
    after_commands: Tree = field(default_factory=dict)
    """Files to write once the commands have run."""
    built_in: Mapping[str, bool] = field(default_factory=dict)
    """Some of the agent's own skills, and whether the model must be told of each."""
    touches: tuple[str, ...] = ()
    """Files that the model reads first, after which every `conditional` skill must be offered."""
    headless: bool = False
    """Run without a terminal, even if the driver would use one."""

    def tree(self, driver: Driver) -> Tree:
        return {
            **(REPOSITORY if self.git else {}),
            **driver.files,
            **(driver.trust if self.trusted else {}),
            **self.files,
        }

    def build(self, driver: Driver, root: Path) -> Sandbox:
        variables = {**driver.variables, **self.variables}
        asked = tuple(self.built_in), self.touches, self.headless
        box = Sandbox(root.resolve(), self.start, variables, *asked)
        box.build(self.tree(driver))
        return box


def skill(name: str, description: str = "Plots charts.", extra: str = "") -> str:
    return f"---\nname: {name}\ndescription: {description}\n{extra}---\nDraw the chart.\n"


def skills(folder: str, *paths: str) -> Tree:
    """Plain skills below one folder, each named after its own folder."""
    return {f"{folder}/{path}/SKILL.md": skill(Path(path).name) for path in paths}


def one_in_each(*folders: str) -> Tree:
    """In each folder, a skill that is named after it."""
    return {f"{folder}/{_label(folder)}/SKILL.md": skill(_label(folder)) for folder in folders}


def clashes(*folders: str) -> Tree:
    """For each pair of folders, one name with a different skill in both."""
    return {
        f"{folder}/clash-{number}/SKILL.md": skill(f"clash-{number}", f"From {_label(folder)}.")
        for number, pair in enumerate(combinations(folders, 2))
        for folder in pair
    }


def shop(**plugins: Tree) -> Tree:
    """A local marketplace at `shop`, which both Claude Code and Codex can install from."""
    entries = [{"name": name, "source": f"./{name}"} for name in plugins]
    listed = {"name": "shop", "owner": {"name": "shop"}, "plugins": entries}
    tree: dict[str, str | bytes | Link] = {
        "shop/.claude-plugin/marketplace.json": json.dumps(listed)
    }
    for name, files in plugins.items():
        manifest = {".claude-plugin/plugin.json": json.dumps({"name": name, "version": "1.0.0"})}
        tree |= {f"shop/{name}/{path}": text for path, text in {**manifest, **files}.items()}
    return tree


def _label(folder: str) -> str:
    return folder.replace(".", "").replace("/", "-").removesuffix("-skills")


SWITCHED: Tree = {**skills(USER, "a", "b", "c", "d"), f"{USER}/folder/SKILL.md": skill("named")}
"""Skills for an agent's settings to act on. The last one's name is not its folder's."""
