"""Cursor: who wins a path, the packages below the start folder, its fields and local plugins."""

from conformance.sandbox import Link
from conformance.scenario import OWN, USER, Scenario, clashes, one_in_each, skill, skills
from conformance.scenarios.parsing import in_folders, only, plus

KINDS = (".cursor", ".claude", ".codex", ".grok", ".agents")
PROJECT = [f"project/{kind}/skills" for kind in KINDS]
HOME = [f"home/{kind}/skills" for kind in KINDS]
FIELDS = {
    "paths": plus("paths: src/*.py, *.md"),
    "paths-list": plus('paths: ["*.py"]'),
    "paths-empty": plus("paths: []"),
    "paths-number": plus("paths: 1"),
    "globs": plus('globs: "*.py"'),
    "globs-behind-paths": plus('paths: ""\nglobs: "*.py"'),
    "manual-undescribed": only("disable-model-invocation: true"),
    "long": skill("NAME", "x" * 2000),
}
PACKAGES = {
    **one_in_each(*(f"project/pkg/{kind}/skills" for kind in KINDS)),
    **one_in_each(
        *(f"project/{base}/.agents/skills" for base in ("a/b/c", ".hidden", "ignored", "dist")),
        "project/pkg/node_modules/x/.agents/skills",
        "project/private/.claude/skills",
        "project/private/.cursor/skills",
    ),
    **skills("project/pkg/.agents/skills", "same", "logs"),
    **skills(OWN, "same", "logs", "build"),
    **skills("home/store", "linked"),
    "project/links/.cursor/skills/linked": Link("home/store/linked"),
    "project/.gitignore": "ignored/\nprivate/.claude/\nprivate/.cursor/skills/\n",
}
PLUGINS = "home/.cursor/plugins/local"

SCENARIOS = [
    Scenario(
        "own-fields", in_folders(USER, FIELDS), known_differences=(f"{USER}/manual-undescribed",)
    ),
    Scenario(
        "links-inside",
        {
            **skills("home/store", "folder", "file", "twice"),
            **skills("project/store", "from-home"),
            f"{OWN}/folder": Link("home/store/folder"),
            f"{OWN}/file/SKILL.md": Link("home/store/file/SKILL.md"),
            f"{OWN}/twice": Link("home/store/twice"),
            f"{USER}/twice": Link("home/store/twice"),
            f"{USER}/from-home": Link("project/store/from-home"),
        },
    ),
    Scenario("precedence", clashes(*PROJECT, *HOME)),
    Scenario(
        "clash-by-path",
        {
            **skills(PROJECT[0], "group/a"),
            **skills(OWN, "a", "broken"),
            f"{PROJECT[0]}/broken/SKILL.md": skill("broken", "a: b"),
        },
    ),
    Scenario("packages", PACKAGES),
    Scenario("packages-from-inside", PACKAGES, start="project/pkg"),
    Scenario("packages-without-git", PACKAGES, git=False),
    Scenario(
        "codex-bundle",
        {
            **skills("home/.codex/skills", "skill-creator", "group/imagegen", ".system/a", "b"),
            **skills("project/.codex/skills", "skill-installer"),
            **skills(USER, "skill-creator"),
        },
    ),
    Scenario(
        "local-plugins",
        {
            **skills(f"{PLUGINS}/own/skills", "a", "b"),
            f"{PLUGINS}/own/.cursor-plugin/plugin.json": '{"name": "own"}',
            **skills(f"{PLUGINS}/root/skills", "c"),
            f"{PLUGINS}/root/plugin.json": '{"name": "root"}',
            **skills(f"{PLUGINS}/claude/skills", "d"),
            f"{PLUGINS}/claude/.claude-plugin/plugin.json": '{"name": "claude"}',
            **skills(f"{PLUGINS}/listed", "skills/e", "more/f"),
            f"{PLUGINS}/listed/.cursor-plugin/plugin.json": '{"name": "l", "skills": "./more/"}',
            **skills(f"{PLUGINS}/bare/skills", "g"),
            **skills(f"{PLUGINS}/damaged/skills", "h"),
            f"{PLUGINS}/damaged/.cursor-plugin/plugin.json": "{",
            **skills(PLUGINS, "single"),
            f"{PLUGINS}/single/.cursor-plugin/plugin.json": '{"name": "single"}',
            **skills(USER, "a"),
        },
    ),
]
KNOWN_DIFFERENCES = {
    "bytes": (f"{USER}/latin-1-description",),
    "descriptions": (f"{USER}/description-blank",),
    "known-gaps": tuple(f"{USER}/{name}" for name in ("anchor-twice", "merge-key", "odd-anchor")),
}
