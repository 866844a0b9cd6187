"""From a seed to a scenario: a layout, with one agent's folders, settings and plugins."""

import json
from collections.abc import Callable, Iterator, Mapping
from pathlib import PurePosixPath

from conformance.driver import Driver
from conformance.drivers import DRIVERS
from conformance.scenario import Scenario, shop
from conformance.setups.layout import Dice, Layout

_PLUGINS = ("kit", "tools")
_FOLDERS = (".agents", ".claude", ".codex", ".gemini", ".opencode")


class Setup(Layout):
    def __init__(self, dice: Dice) -> None:
        super().__init__(dice)
        self.variables: dict[str, str] = {}
        self.commands: list[str] = []

    def home(self, variable: str, folder: str = "") -> str:
        """Where the agent's user folder is. Now and then, its variable moves it."""
        if not self.dice.chance(12):
            return "home"
        self.variables[variable] = str(PurePosixPath("$ROOT/moved", folder))
        return "moved"

    def add_skills(self, user: list[str], project: list[str]) -> None:
        """Mostly in the folders that the agent reads, and some in other agents'."""
        others = [f"{folder}/skills" for folder in _FOLDERS]
        folders = [
            *self.dice.some(user, 1, 3),
            *(self.in_project(*project) for _ in range(self.dice.randint(1, 5))),
            *(f"home/{folder}" for folder in self.dice.some(others, 0, 2)),
            *(self.in_project(*others) for _ in range(self.dice.randint(0, 2))),
        ]
        self.dice.shuffle(folders)
        self.fill(folders)

    def add_plugins(self) -> list[str]:
        """A marketplace at `shop`. Returns the plugins to install from it."""
        if not self.dice.chance(55):
            return []
        self.files |= {p: str(text) for p, text in shop(**{n: {} for n in _PLUGINS}).items()}
        for plugin in _PLUGINS:
            manifest = json.dumps({"name": plugin, "version": "1.0.0"})
            self.files[f"shop/{plugin}/gemini-extension.json"] = manifest
            for _ in range(self.dice.randint(1, 4)):
                self.add_skill(f"shop/{plugin}/skills/{self.dice.name()}")
            if self.dice.chance(30):
                self.add_command(f"shop/{plugin}/commands")
        return self.dice.some(_PLUGINS, 1, 2)

    def settings_files(self, user: list[str], *project: str) -> list[str]:
        own = [self.in_project(*project) for _ in range(self.dice.randint(0, 3))]
        return [file for file in user if self.dice.chance(60)] + own

    def trust(self, levels: Mapping[str, int]) -> dict[str, str]:
        """A level for some of the folders around the start."""
        folders = self.dice.some([*self.bases, self.start, self.start], 0, 3)
        return {str(PurePosixPath("$ROOT", f)): self.dice.weighted(levels) for f in folders}

    def names(self) -> list[str]:
        """Some skills for a setting to name."""
        return list(dict.fromkeys(self.dice.name() for _ in range(self.dice.randint(0, 3))))

    def write_json(self, path: str, value: object) -> None:
        self.files[path] = json.dumps(value, indent=self.dice.choice((None, 2, "\t")))


def _claude_code(setup: Setup) -> None:
    dice, home = setup.dice, setup.home("CLAUDE_CONFIG_DIR", ".claude")
    plugins = setup.add_plugins()
    setup.add_skills([f"{home}/.claude/skills"], [".claude/skills"])
    for _ in range(dice.randint(0, 3)):
        setup.add_command(
            dice.choice((f"{home}/.claude/commands", setup.in_project(".claude/commands")))
        )
    levels = {"off": 4, "on": 2, "user-invocable-only": 2, "name-only": 1}
    rare = (
        {"permissions": {"deny": ["Skill"]}},
        {"permissions": {"deny": ["Skill(pdf)"]}},
        {"disableBundledSkills": True},
    )
    names = ".claude/settings.json", ".claude/settings.local.json"
    for file in setup.settings_files([f"{home}/.claude/settings.json"], *names):
        settings: dict[str, object] = {
            "skillOverrides": {name: dice.weighted(levels) for name in setup.names()}
        }
        if plugins and dice.chance(35):
            settings["enabledPlugins"] = {f"{dice.choice(_PLUGINS)}@shop": dice.chance(50)}
        if dice.chance(8):
            settings |= dice.choice(rare)
        if not plugins and dice.chance(8):  # Its commands refuse to write to an invalid file.
            settings["includeCoAuthoredBy"] = "no"
        setup.write_json(file, settings)
    if dice.chance(12):  # The built-in skills take about 6,400 characters.
        setup.variables["SLASH_COMMAND_TOOL_CHAR_BUDGET"] = str(dice.randint(6200, 6800))
    trusted = {folder: {"hasTrustDialogAccepted": True} for folder in setup.trust({"yes": 1})}
    state = "home/.claude.json" if home == "home" else "moved/.claude/.claude.json"
    setup.write_json(state, {"projects": trusted})
    if plugins:
        setup.commands.append("plugin marketplace add $ROOT/shop")
    for plugin in plugins:
        scope = dice.weighted({"user": 3, "project": 1, "local": 1})
        setup.commands.append(f"plugin install {plugin}@shop --scope={scope}")


def _codex(setup: Setup) -> None:
    dice, home = setup.dice, setup.home("CODEX_HOME", ".codex")
    plugins = setup.add_plugins()
    user = ["home/.agents/skills", f"{home}/.codex/skills"]
    setup.add_skills(user, [".agents/skills", ".agents/skills", ".codex/skills"])
    config = ["# Mine"]
    if dice.chance(5):
        config.append(f"project_root_markers = {dice.choice(([], ['.git', 'packages']))}")
    config += _codex_rules(setup)
    for folder, level in setup.trust({"trusted": 5, "untrusted": 1}).items():
        config.append(f'[projects."{folder}"]\ntrust_level = "{level}"')
    setup.files[f"{home}/.codex/config.toml"] = "\n".join(config) + "\n"
    for file in setup.settings_files([], ".codex/config.toml"):
        config = list(_codex_rules(setup))
        if plugins and dice.chance(60):
            enabled = json.dumps(dice.chance(30))
            config.append(f'[plugins."{dice.choice(_PLUGINS)}@shop"]\nenabled = {enabled}')
        setup.files[file] = "\n".join(config) + "\n"
    if plugins:
        setup.commands.append("plugin marketplace add $ROOT/shop")
        setup.commands += [f"plugin add {plugin}@shop" for plugin in plugins]


def _codex_rules(setup: Setup) -> Iterator[str]:
    dice = setup.dice
    if dice.chance(8):
        yield f"[skills]\ninclude_instructions = {json.dumps(dice.chance(50))}"
    if dice.chance(15):
        yield "[features]\nomit_skill_descriptions = false"
    for name in setup.names():
        folder = dice.choice(setup.skills or ["nowhere"])
        subjects = {f'name = "{name}"': 4, f'name = "kit:{name}"': 2}
        subject = dice.weighted(subjects | {f'path = "$ROOT/{folder}/SKILL.md"': 4})
        yield f"[[skills.config]]\n{subject}\nenabled = {json.dumps(dice.chance(25))}"


def _gemini(setup: Setup) -> None:
    dice, home = setup.dice, setup.home("GEMINI_CLI_HOME")
    plugins = setup.add_plugins()
    folders = [".agents/skills", ".gemini/skills"]
    setup.add_skills([f"{home}/{folder}" for folder in folders], folders)
    # It reads a project only in the start folder, which would otherwise often be empty.
    setup.bases += [setup.start] * 4
    setup.fill([f"{setup.start}/{folder}" for folder in dice.some(folders, 0, 2)])
    for file in setup.settings_files([f"{home}/.gemini/settings.json"], ".gemini/settings.json"):
        skills: dict[str, object] = {"disabled": setup.names()}
        if dice.chance(8):
            skills["enabled"] = dice.chance(50)
        no_check = {"security": {"folderTrust": {"enabled": False}}} if dice.chance(10) else {}
        setup.write_json(file, {"skills": skills, **no_check})
    levels = {"TRUST_FOLDER": 6, "TRUST_PARENT": 2, "DO_NOT_TRUST": 1}
    setup.write_json(f"{home}/.gemini/trustedFolders.json", setup.trust(levels))
    for plugin in plugins:
        how = dice.weighted({"install": 2, "link": 1})
        setup.commands.append(f"extensions {how} $ROOT/shop/{plugin} --consent")
        if dice.chance(20):
            scope = dice.choice(("user", "workspace"))
            setup.commands.append(f"extensions disable {plugin} --scope={scope}")


def _opencode(setup: Setup) -> None:
    """Its plugins are programs, and bring no skills folder."""
    dice, home = setup.dice, setup.home("XDG_CONFIG_HOME", ".config")
    folders = [".agents/skills", ".claude/skills", ".opencode/skills", ".opencode/skill"]
    own = f"{home}/.config/opencode"
    user = [f"{own}/skills", "home/extra", *(f"home/{folder}" for folder in folders[:3])]
    setup.add_skills(user, [*folders, "extra"])
    names = "opencode.json", "opencode.jsonc", ".opencode/opencode.json"
    for file in setup.settings_files([f"{own}/{dice.choice(names[:2])}"], *names):
        levels = {"deny": 4, "allow": 2, "ask": 1}
        patterns = [*setup.names(), *(wide for wide in ("db-*", "*") if dice.chance(15))]
        dice.shuffle(patterns)
        rules = {pattern: dice.weighted(levels) for pattern in patterns}
        permission = {"skill": dice.weighted(levels) if dice.chance(10) else rules}
        if dice.chance(10):
            permission["*"] = dice.choice(("allow", "ask"))
        settings: dict[str, object] = {"permission": permission}
        if dice.chance(10):
            settings = {"agent": {"build": settings}}
        if dice.chance(25):
            settings["skills"] = {"paths": dice.some(("~/extra", "extra"), 1, 2)}
        setup.write_json(file, settings)
    if dice.chance(10):
        switched = dice.choice(("CLAUDE_CODE_SKILLS", "EXTERNAL_SKILLS", "PROJECT_CONFIG"))
        setup.variables[f"OPENCODE_DISABLE_{switched}"] = "1"


AGENTS: Mapping[str, Callable[[Setup], None]] = {
    "claude-code": _claude_code,
    "codex": _codex,
    "gemini": _gemini,
    "opencode": _opencode,
}


def driver_for(seed: int) -> Driver:
    return DRIVERS[list(AGENTS)[seed % len(AGENTS)]]


def generate(seed: int) -> Scenario:
    setup = Setup(Dice(seed))
    AGENTS[driver_for(seed).id](setup)
    return Scenario(
        f"seed-{seed}",
        setup.files,
        setup.start,
        setup.variables,
        git=False,  # The setup has its own repository and its own trust.
        trusted=False,
        commands=tuple(setup.commands),
    )
