"""Copilot CLI: plugins, configured folders and its lists of disabled skills."""

import json

from conformance.sandbox import Tree
from conformance.scenario import OWN, SWITCHED, USER, Scenario, clashes, one_in_each, skill, skills
from conformance.scenarios.layouts import FOLDERS

CONFIGURED: Tree = {
    **one_in_each("extra", "home/tilde", "project/relative", "more", "more/deep"),
    **skills(USER, "extra"),
    **skills("project/.claude/skills", "ignored"),
    "home/.copilot/settings.json": (
        '{"skillDirectories": ["$ROOT/extra", "~/tilde", "relative"],'
        ' "ignoredSkillsLocations": ["$ROOT/project/.claude"]}'
    ),
}
LISTS: Tree = {
    **SWITCHED,
    "home/.copilot/settings.json": '// mine\n{"disabledSkills": ["a", "D", "folder",]}',
    "project/.github/copilot/settings.json": '{"disabledSkills": ["b"]}',
    "project/.github/copilot/settings.local.json": '{"disabledSkills": ["c"]}',
}


def plugin(name: str, marketplace: str = "", *, enabled: bool = True) -> dict[str, object]:
    path = f"$ROOT/plugins/{name}"
    source = {} if marketplace else {"source": {"source": "local", "path": path}}
    record = {"name": name, "marketplace": marketplace, "cache_path": path, "enabled": enabled}
    return {**record, "installed_at": "2026-01-01T00:00:00Z", **source}


INSTALLED = [
    plugin("kit"),
    plugin("moved"),
    plugin("muted", enabled=False),
    plugin("bought", "shop"),
    plugin("refused", "shop"),
]
PLUGINS: Tree = {
    **skills("plugins/kit/skills", "from-plugin", "also-user", "also-own"),
    **skills("plugins/moved", "elsewhere/from-named-folder", "skills/from-usual-folder"),
    **one_in_each(*(f"plugins/{name}/skills" for name in ("muted", "bought", "refused"))),
    **skills(USER, "also-user"),
    **skills(OWN, "also-own"),
    **{
        f"plugins/{name}/plugin.json": json.dumps({"name": name})
        for name in ("kit", "muted", "bought", "refused")
    },
    "plugins/kit/commands/go.md": "Go.",
    "plugins/moved/.claude-plugin/plugin.json": '{"name": "moved", "skills": "./elsewhere"}',
    "home/.copilot/config.json": json.dumps({"installedPlugins": INSTALLED}),
    "home/.copilot/settings.json": (
        '{"enabledPlugins": {"bought@shop": true, "refused@shop": false}}'
    ),
}

# The project's skills come first, and a short one after the first that does not fit loses out too.
LARGE: Tree = {
    f"{folder}/s{n:02}/SKILL.md": skill(f"s{n:02}", "It's <b>. " * (1 if n == 23 else 50))
    for n, folder in enumerate([OWN, USER] * 12)
}

SCENARIOS = [
    Scenario(
        "with-prompt",
        {
            **skills(USER, "a", "b"),
            "home/.copilot/settings.json": '{"disabledSkills": ["a"]}',
            "project/.github/copilot/settings.json": '{"disabledSkills": ["b"]}',
        },
        headless=True,
        # With --prompt it ignores the project's settings, as `off` says.
        known_differences=(f"{USER}/b",),
    ),
    Scenario("budget", LARGE),
    Scenario("budget-variable", LARGE, variables={"SKILL_CHAR_BUDGET": "4000"}),
    Scenario(
        "overrides",
        one_in_each(*FOLDERS, "copilot/skills", "extra", "more"),
        variables={
            "COPILOT_HOME": "$ROOT/copilot",
            "COPILOT_SKILLS_DIRS": "$ROOT/extra,$ROOT/more",
        },
    ),
    Scenario("configured-folders", CONFIGURED),
    Scenario("plugins", PLUGINS),
    Scenario(
        "precedence",
        clashes(
            *(f"project/{d}{kind}/skills" for d in ("", "a/") for kind in (".github", ".agents")),
            *("project/a/.claude/skills", "home/.copilot/skills", USER),
        ),
        start="project/a",
    ),
    Scenario("disabled-lists", LISTS),
    Scenario("disabled-lists-untrusted", LISTS, trusted=False),
    Scenario("disabled-lists-from-below", LISTS, start="project/below"),
    Scenario("allow-all", LISTS, trusted=False, variables={"COPILOT_ALLOW_ALL": "true"}),
    Scenario("allow-all-as-1", LISTS, trusted=False, variables={"COPILOT_ALLOW_ALL": "1"}),
    Scenario(
        "invalid-settings",
        {
            **LISTS,
            "home/.copilot/settings.json": '{"disabledSkills": ["a"], "model": 5}',
            "project/.github/copilot/settings.json": '{"disabledSkills": ["b", 5]}',
        },
    ),
    Scenario("damaged-settings", {**LISTS, "home/.copilot/settings.json": "{"}),
]
KNOWN_DIFFERENCES = {"known-gaps": (f"{USER}/anchor-twice", f"{USER}/huge-number")}
