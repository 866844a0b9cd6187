"""Claude Code: its names, settings, plugins and budget."""

import json
from typing import Any

from conformance.sandbox import Link, Tree
from conformance.scenario import Off, Scenario, clashes, one_in_each, shop, skill, skills
from conformance.scenarios.parsing import described, in_folders, only, plus

USER, OWN = "home/.claude/skills", "project/.claude/skills"
COMMANDS = "home/.claude/commands"
USER_FILE = "home/.claude/settings.json"
SHARED_FILE, LOCAL_FILE = "project/.claude/settings.json", "project/.claude/settings.local.json"
LETTERS = skills(USER, *"abcdef")


def levels(**by_folder: object) -> str:
    return json.dumps({"skillOverrides": by_folder})


# Parsing and naming

FRONTMATTER = {
    "flag-after-dashes": only("description: a --- b\ndisable-model-invocation: true"),
    "any-tool": plus("allowed-tools: *"),
    "comma-first": described(", then plots."),
    "colon-under-digit-key": plus("step1: a: b"),
    "colon-under-spaced-key": plus("note : a: b"),
    "hash-after-colon": described("Use: issue #12"),
    "hash-beside-colon": only("description: Fix issue #12\nnote: a: b"),
    "block-beside-colon": only("description: |\n  Plots.\nnote: a: b"),
    "list-beside-colon": only("description: [a, b]\nnote: a: b"),
    "map-beside-colon": only("description: {a: b}\nnote: a: b"),
    "quoted-beside-colon": only('description: "Plots." # why\nnote: a: b'),
    "control-character": plus("note: a \x01 b"),
    "nul": plus("note: a \x00 b"),
    "tab-beside-spaces": plus("note:\n  a: b\n\tc: d"),
    "tab-before-key": plus("note: a\n\tc: d"),
    "star-in-list": plus("files:\n  - *.md"),
    "level-quoted-line": plus('metadata:\n  note: "a\n  b"'),
    "level-flow-line": plus("metadata:\n  tags: [\n  a\n  ]"),
    "deep-flow-line": plus("metadata:\n  tags: [\n    a\n]"),
    "second-document": plus("...\nnote: a"),
    "heading-without-space": only("name: NAME", "#Charts\n"),
    "line-of-100": only("name: NAME", "x" * 100),
    "line-of-101": only("name: NAME", "x" * 101),
    "no-text": "",
    "flag-padded": plus('disable-model-invocation: " true "'),
    "flag-unknown": plus("disable-model-invocation: maybe"),
    "for-nobody": plus("disable-model-invocation: true\nuser-invocable: false"),
}
PATHS = (
    '"src/**/*.py"',
    '"**"',
    '"**/*"',
    '"/**"',
    '"**, a"',
    '"**,**"',
    '["**"]',
    "[a]",
    "[]",
    "5",
)
SIZES = {
    "at-limit": skill("at-limit").ljust(1_000_000, "x"),
    "past-limit": skill("past-limit").ljust(1_000_001, "x"),
    "long-frontmatter": plus("#" * 65_000),
    "too-long-frontmatter": plus("#" * 66_000),
}
NAMES: Tree = {
    f"{folder}/SKILL.md": skill(name)
    for folder, name in {
        f"{USER}/angle": "a<b",
        f"{USER}/invisible": "a\u200bb",
        f"{USER}/longest": "x" * 256,
        f"{USER}/too-long": "x" * 257,
        f"{USER}/built-in-skill": "code-review",
        f"{USER}/built-in-command": "compact",
        f"{USER}/built-in-alias": "review",
        f"{USER}/capital": "Compact",
        f"{USER}/first": "twice",
        f"{USER}/second": "twice",
        f"{USER}/wants-a-folder": "held",
        f"{OWN}/held": "held",
        f"{USER}/wants-a-command": "typed",
        f"{USER}/simplify": "simplify",
        f"{USER}/claude-api": "claude-api",
        f"{USER}/users-reserved-name": "workflow-authoring",
        f"{OWN}/workflow-authoring": "reserved-folder",
        f"{OWN}/reserved-name": "claude-api",
        f"{USER}/vendor-name": "Anthropic-Skills:pdf",
        f"{USER}/anthropic-skills": "vendor-folder",
        f"{OWN}/Synced": "synced-folder",
        f"{USER}/synced/by-hand": "by-hand",
    }.items()
} | {f"{COMMANDS}/typed.md": "Draw.\n", "project/.claude/commands/claude-api.md": "Draw.\n"}
COMMAND_FILES: Tree = {
    f"{COMMANDS}/{path}": text
    for path, text in {
        "folder/SKILL.md": skill("other-name"),
        "folder/reference.md": "Notes.\n",
        "folder/below/deep.md": "Draw.\n",
        "lower/skill.md": "Draw.\n",
        "lower/reference.md": "Notes.\n",
        ".hidden.md": "Draw.\n",
        "blank.md": "",
        "with-paths.md": skill("with-paths", extra="paths: a\n"),
        "anthropic-skills/pdf.md": "Draw.\n",
    }.items()
}

# Folders and settings files

WORKTREE: Tree = {
    "project/.git/worktrees/tree/HEAD": "ref: refs/heads/tree\n",
    "project/.git/worktrees/tree/commondir": "../..\n",
    "project/.git/worktrees/tree/gitdir": "$ROOT/tree/.git\n",
    "tree/.git": "gitdir: $ROOT/project/.git/worktrees/tree\n",
    **LETTERS,
    **skills(OWN, "from-main"),
    "project/.claude/commands/main-command.md": "Draw.\n",
    SHARED_FILE: levels(a="off"),
    LOCAL_FILE: levels(b="off"),
    "tree/.claude/settings.json": levels(c="off"),
    "tree/.claude/settings.local.json": levels(d="off"),
}
SUBMODULE: Tree = {
    "project/.git/modules/module/HEAD": "ref: refs/heads/main\n",
    "project/module/.git": "gitdir: ../.git/modules/module\n",
    **LETTERS,
    **skills(OWN, "from-outside"),
    LOCAL_FILE: levels(a="off"),
    "project/module/.claude/settings.local.json": levels(b="off"),
}
LAYERS: Tree = {
    **LETTERS,
    USER_FILE: levels(f="off"),
    "home/.claude/settings.local.json": levels(e="off"),
    SHARED_FILE: levels(a="off", f="on"),
    LOCAL_FILE: levels(b="off", c="on"),
    "project/below/.claude/settings.json": levels(b="on", e="off", d="on"),
    "project/below/.claude/settings.local.json": levels(c="off", d="off"),
}
LEVELS: Tree = {
    **LETTERS,
    f"{USER}/folder/SKILL.md": skill("named"),
    f"{USER}/by-folder/SKILL.md": skill("other-name"),
    f"{USER}/model-only/SKILL.md": skill("model-only", extra="user-invocable: false\n"),
    f"{USER}/flagged/SKILL.md": skill("flagged", extra="disable-model-invocation: true\n"),
    f"{COMMANDS}/group/command.md": "Draw.\n",
    USER_FILE: levels(
        **dict.fromkeys(("a", "C", "d*", "named", "group:command"), "off"),
        **dict.fromkeys(("b", "by-folder", "model-only"), "user-invocable-only"),
        flagged="on",
    ),
}
BESIDE_AN_OVERRIDE: dict[str, dict[str, Any]] = {
    "false-level": {"skillOverrides": {"a": "off", "c": False}},
    "unknown-level": {"skillOverrides": {"a": "off", "c": "OFF"}},
    "number-for-text": {"model": 5},
    "null-for-text": {"language": None},
    "text-for-flag": {"includeCoAuthoredBy": "no"},
    "null-for-flag": {"disableBundledSkills": None},
    "out-of-range": {"skillListingBudgetFraction": 2},
    "text-for-list": {"permissions": {"allow": "Bash"}},
    "unknown-mode": {"permissions": {"defaultMode": "always"}},
    "missing-member": {"statusLine": {"type": "command"}},
    "text-for-plugin": {"enabledPlugins": {"kit@shop": "yes"}},
    "tolerated": {"unknown": 1, "theme": 5, "hooks": 5, "permissions": {"allow": [5]}},
}


def beside_an_override(name: str, text: str) -> Scenario:
    """The user's file may be ignored, while the project's stays in force."""
    files = {**skills(USER, "a", "b"), USER_FILE: text, SHARED_FILE: levels(b="off")}
    return Scenario(f"settings-{name}", files)


def denying(name: str, rule: str) -> Scenario:
    files = {
        **skills(USER, "a"),
        USER_FILE: json.dumps({"permissions": {"deny": [rule]}}),
        SHARED_FILE: json.dumps({"permissions": {"deny": ["Bash"], "allow": ["Skill"]}}),
    }
    return Scenario(f"deny-{name}", files)


# Plugins

STORE = "home/.claude/plugins"
CACHE = f"{STORE}/cache/shop"


def manifest(folder: str, name: str, **more: object) -> Tree:
    return {f"{folder}/.claude-plugin/plugin.json": json.dumps({"name": name, **more})}


def installed_shop(entries: dict[str, dict[str, Any]], *, local: bool = False) -> Tree:
    """A marketplace whose plugins are all installed, and enabled unless their name says not."""
    folder = "shop" if local else f"{STORE}/marketplaces/shop"
    on_disk = {"source": "directory", "path": "$ROOT/shop"}
    known = {
        "source": on_disk if local else {"source": "github", "repo": "example/shop"},
        "installLocation": f"$ROOT/{folder}",
        "lastUpdated": "2026-01-01T00:00:00.000Z",
    }
    listed = [{"name": name, "source": f"./{name}", **more} for name, more in entries.items()]
    installs = {
        f"{name}@shop": [
            {"installPath": f"$ROOT/{CACHE}/{name}", "version": "1", "scope": "user"}
            | ({"scope": "project", "projectPath": "$ROOT/other"} if name == "elsewhere" else {})
        ]
        for name in entries
    }
    enabled = {f"{name}@shop": True for name in entries if name != "not-enabled"}
    files = {
        f"{STORE}/known_marketplaces.json": {"shop": known},
        f"{STORE}/installed_plugins.json": {"version": 2, "plugins": installs},
        f"{folder}/.claude-plugin/marketplace.json": {
            "name": "shop",
            "owner": {"name": "shop"},
            "plugins": listed,
        },
        USER_FILE: {"enabledPlugins": enabled, "skillOverrides": {"kit:plain": "off"}},
    }
    return {path: json.dumps(value) for path, value in files.items()}


KIT: Tree = {
    **installed_shop({"kit": {}}),
    **manifest(f"{CACHE}/kit", "kit"),
    **in_folders(
        f"{CACHE}/kit/skills",
        {
            "plain": skill("plain"),
            "prefixed": skill("kit:with-prefix"),
            "renamed": skill("other-name"),
            "spaced": skill("Two Words"),
            "wants-plain": skill("plain"),
            "v1.2": only("description: Plots."),
            "claude-api": skill("claude-api"),
            "undescribed": only("name: undescribed"),
            "only-when": only("when_to_use: For charts.\nuser-invocable: true"),
            "with-paths": plus("paths: a"),
            "also-command": skill("also-command"),
        },
    ),
    f"{CACHE}/kit/commands/also-command.md": skill("also-command", "The command."),
    f"{CACHE}/kit/commands/file.md": skill("named-command"),
    f"{CACHE}/kit/commands/bare.md": "Draw.\n",
    f"{CACHE}/kit/commands/group/deep.md": skill("deeper"),
    f"{CACHE}/kit/commands/v2.1.md": only("description: Plots."),
}
ONE: dict[str, Any] = {"skills": ["./skills/one"]}
MANIFESTS: dict[str, dict[str, Any]] = {
    "not-enabled": {"defaultEnabled": True},
    "elsewhere": {},
    "more": {"skills": "./more"},
    "lists-one": ONE,
    "lists-renamed": {"skills": ["./renamed"]},
    "bare-path": {"skills": "more"},
    "own-commands": {"commands": ["./extra.md"]},
    "at-the-root": ONE,
}
ENTRIES: dict[str, dict[str, Any]] = {
    **{name: {} for name in (*MANIFESTS, "no-manifest", "damaged", "single")},
    "at-the-root": {"source": "./"},
    "shares-the-root": {"source": "./", "strict": False, **ONE},
}


def plugin_folders(base: str) -> Tree:
    tree: Tree = {
        f"{base}/damaged/.claude-plugin/plugin.json": "{",
        f"{base}/lists-renamed/renamed/SKILL.md": skill("other-name"),
        f"{base}/single/SKILL.md": skill("alone"),
        f"{base}/own-commands/extra.md": skill("extra"),
        f"{base}/own-commands/commands/replaced.md": skill("replaced"),
    }
    for name in sorted(ENTRIES.keys() - {"single"}):
        tree = {**tree, **skills(f"{base}/{name}", "skills/one", "skills/two", "more/three")}
    for name, more in MANIFESTS.items():
        tree = {**tree, **manifest(f"{base}/{name}", name, **more)}
    return tree


IN_SKILLS_FOLDERS: Tree = {
    **skills(USER, "on", "on/skills/in-on", "muted", "muted/skills/in-muted"),
    **skills(USER, "opt-in", "opt-in/skills/in-opt-in"),
    **skills(OWN, "own", "own/skills/in-own"),
    **manifest(f"{USER}/on", "on"),
    **manifest(f"{USER}/muted", "quiet"),
    **manifest(f"{USER}/opt-in", "opt-in", defaultEnabled=False),
    **manifest(f"{OWN}/own", "own"),
    USER_FILE: json.dumps({"enabledPlugins": {"quiet@skills-dir": False}}),
}
DECLARED_SHOP: Tree = {
    **{
        path: text
        for path, text in installed_shop({"kit": {}}, local=True).items()
        if STORE not in path
    },
    **skills("shop/kit/skills", "live"),
    USER_FILE: json.dumps(
        {
            "enabledPlugins": {"kit@shop": True},
            "extraKnownMarketplaces": {
                "shop": {"source": {"source": "directory", "path": "$ROOT/shop"}}
            },
        }
    ),
}

# The budget. A skill that has lost its description is recorded with an empty one.


def budget(name: str, count: int, settings: dict[str, Any], **variables: str) -> Scenario:
    """Long descriptions, so that few skills fill the room, and a short one that comes last."""
    files = in_folders(USER, {f"s{n:02}": described("x" * 1200) for n in range(count)})
    uses = {"s03": {"usageCount": 2, "lastUsedAt": 0}, "s02": {"usageCount": 1, "lastUsedAt": 0}}
    return Scenario(
        f"budget-{name}",
        {
            **files,
            f"{USER}/tail/SKILL.md": skill("named", "Plots <b>.", "when_to_use: For charts.\n"),
            USER_FILE: json.dumps(settings),
            "home/.claude.json": json.dumps({"skillUsage": uses}),
        },
        variables={"SLASH_COMMAND_TOOL_CHAR_BUDGET": "", **variables},
    )


BUDGETS = [
    budget("default-model", 21, {}),
    budget("older-model", 4, {"model": "claude-sonnet-4-5"}),
    budget(
        "older-long-window",
        8,
        {"model": "claude-sonnet-4-5[1m]", "skillListingBudgetFraction": 0.003},
    ),
    budget("model-variable", 4, {"model": "opus"}, ANTHROPIC_MODEL="claude-opus-4-6"),
    budget(
        "moved-alias",
        4,
        {"model": "sonnet", "env": {"ANTHROPIC_DEFAULT_SONNET_MODEL": "claude-sonnet-4-6"}},
    ),
    budget("short-window", 4, {}, CLAUDE_CODE_DISABLE_1M_CONTEXT="1"),
    budget("other-maker", 4, {"model": "local-model"}, CLAUDE_CODE_MAX_CONTEXT_TOKENS="300000"),
    budget("no-built-ins", 8, {"model": "claude-haiku-4-5", "disableBundledSkills": True}),
    budget(
        "fewer-built-ins",
        4,
        {
            "model": "claude-haiku-4-5",
            "skillOverrides": {"dataviz": "off", "code-review": "name-only"},
        },
    ),
    budget("short-descriptions", 4, {"model": "claude-haiku-4-5", "skillListingMaxDescChars": 700}),
    Scenario(
        "budget-wide-characters",
        in_folders(USER, {f"s{n}": described("图" * 500) for n in range(4)}),
        variables={"SLASH_COMMAND_TOOL_CHAR_BUDGET": "9000"},
    ),
]

MANUAL = "disable-model-invocation: true\n"
BEHIND_MANUAL: Tree = {
    **{f"{USER}/{n}/SKILL.md": skill(n, "Mine.", MANUAL) for n in ("a", "b", "simplify")},
    f"{USER}/c/SKILL.md": skill("named", "Mine.", MANUAL),
    f"{USER}/d/SKILL.md": skill("d", "Mine."),
    **skills(USER, "loop"),
    **skills(OWN, "a"),
    "project/.claude/commands/b.md": skill("b"),
    f"{OWN}/c/SKILL.md": skill("named"),
    f"{OWN}/d/SKILL.md": skill("d", extra=MANUAL),
}
WEB = "project/packages/web/.claude/skills"
PACKAGES: Tree = {
    **skills(OWN, "at-the-root"),
    **skills(WEB, "in-package", "silenced"),
    "project/packages/web/.claude/commands/not-read.md": "Draw.\n",
    "project/packages/web/page.txt": "Text.\n",
    LOCAL_FILE: levels(silenced="off"),
}
NOT_STRICT: dict[str, dict[str, Any]] = {
    "lists-nothing": {},
    "lists-skills": ONE,
    "lists-no-skills": {"skills": []},
    "lists-commands": {"commands": ["./commands"]},
    "lists-agents": {"agents": []},
    "lists-hooks": {"hooks": {}},
    "lists-styles": {"outputStyles": "./styles"},
    "lists-servers": {"mcpServers": {}, "lspServers": {}},
}
CONFLICTS: Tree = {
    **installed_shop({name: {"strict": False, **more} for name, more in NOT_STRICT.items()}),
    **skills(CACHE, *(f"{name}/skills/one" for name in NOT_STRICT)),
    **{p: text for name in NOT_STRICT for p, text in manifest(f"{CACHE}/{name}", name).items()},
}
MANAGED: Tree = {
    **LETTERS,
    USER_FILE: levels(b="on"),
    "etc/claude-code/managed-settings.json": levels(a="off", c="off"),
    "etc/claude-code/managed-settings.d/10-first.json": levels(b="off", c="on", d="off"),
    "etc/claude-code/managed-settings.d/20-second.json": levels(d="on"),
    "etc/claude-code/managed-settings.d/.hidden.json": levels(e="off"),
    "etc/claude-code/managed-settings.d/notes.txt": levels(f="off"),
}
SHOP = shop(kit=skills("skills", "alpha", "beta"), other=skills("skills", "gamma"))
INSTALL = (
    "plugin marketplace add $ROOT/shop",
    "plugin install kit@shop",
    "plugin install other@shop",
)

BELOW = "project/below/.claude/skills"
PARTLY_TRUSTED: Tree = {
    "home/.claude.json": '{"projects": {"$ROOT/project/below": {"hasTrustDialogAccepted": true}}}',
    f"{USER}/first/SKILL.md": skill("users-name"),
    f"{BELOW}/second/SKILL.md": skill("nearer-name"),
    f"{BELOW}/third/SKILL.md": skill("twice"),
    f"{OWN}/fourth/SKILL.md": skill("twice"),
    f"{OWN}/fifth/SKILL.md": skill("free"),
    **skills(OWN, "users-name", "nearer-name", "plain"),
}
NO_BUNDLE: Tree = {
    USER_FILE: json.dumps({"disableBundledSkills": True}),
    **{f"{USER}/my-{n}/SKILL.md": skill(n) for n in ("simplify", "debug", "doctor", "init")},
}
LINKED_PLUGIN: Tree = {
    **installed_shop({"kit": {}}),
    **manifest(f"{CACHE}/kit", "kit"),
    **skills(f"{CACHE}/kit/skills", "users", "projects"),
    f"{USER}/users": Link(f"{CACHE}/kit/skills/users"),
    f"{OWN}/projects/SKILL.md": Link(f"{CACHE}/kit/skills/projects/SKILL.md"),
}
BEHIND_A_COMMAND: Tree = {
    **installed_shop({"kit": {}}),
    **manifest(f"{CACHE}/kit", "kit"),
    f"{CACHE}/kit/commands/shared.md": "A command with no description.\n",
    f"{CACHE}/kit/skills/shared/SKILL.md": skill("named"),
}

PAIR = skills(OWN, "target", "neighbour")
SCENARIOS = [
    *BUDGETS,
    Scenario("own-frontmatter", in_folders(USER, FRONTMATTER)),
    Scenario(
        "paths",
        {
            **in_folders(USER, {f"p{n}": plus(f"paths: {paths}") for n, paths in enumerate(PATHS)}),
            **skills(OWN, "p0"),
        },
    ),
    Scenario("sizes", in_folders(USER, SIZES)),
    Scenario("own-names", NAMES),
    Scenario("names-in-a-trusted-subfolder", PARTLY_TRUSTED, "project/below"),
    Scenario("names-without-the-bundle", NO_BUNDLE),
    Scenario("command-folders", COMMAND_FILES),
    Scenario("precedence", clashes(USER, "project/below/.claude/skills", OWN), "project/below"),
    Scenario(
        "config-folder",
        one_in_each(".claude/skills", USER, "home/a/.claude/skills", "config/skills"),
        "home/a/b",
        {"CLAUDE_CONFIG_DIR": "$ROOT/config"},
    ),
    Scenario("worktree", WORKTREE, "tree"),
    Scenario("worktree-from-below", WORKTREE, "tree/below"),
    Scenario("worktree-with-skills", {**WORKTREE, **skills("tree/.claude/skills", "own")}, "tree"),
    Scenario("submodule", SUBMODULE, "project/module/below"),
    Scenario("settings-at-the-root", LAYERS),
    Scenario("settings-from-below", LAYERS, "project/below"),
    Scenario("settings-from-further-below", LAYERS, "project/below/further"),
    Scenario("settings-without-git", LAYERS, "project/below", git=False),
    Scenario("settings-at-home", LAYERS, "home"),
    Scenario("levels", LEVELS),
    *(
        beside_an_override(name, json.dumps({"skillOverrides": {"a": "off"}, **more}))
        for name, more in BESIDE_AN_OVERRIDE.items()
    ),
    beside_an_override("comment", "// mine\n" + levels(a="off")),
    beside_an_override("bom", "\ufeff" + levels(a="off")),
    denying("tool", "Skill"),
    denying("every-skill", "Skill(*)"),
    denying("pattern", "Sk*"),
    denying("one-skill", "Skill(a)"),
    Scenario("links-into-a-plugin", LINKED_PLUGIN),
    Scenario("plugin-names", KIT),
    Scenario("plugin-skill-behind-a-command", BEHIND_A_COMMAND),
    Scenario("plugins", {**installed_shop(ENTRIES), **plugin_folders(CACHE)}),
    Scenario(
        "local-marketplace",
        {
            **installed_shop({"elsewhere": {}, "not-enabled": {}}, local=True),
            **skills("shop", "elsewhere/skills/live", "not-enabled/skills/idle"),
            **skills(CACHE, "elsewhere/skills/cached"),
        },
    ),
    Scenario("declared-marketplace", DECLARED_SHOP),
    Scenario("plugins-in-skills-folders", IN_SKILLS_FOLDERS),
    Scenario("plugins-in-untrusted-project", IN_SKILLS_FOLDERS, trusted=False),
    Scenario("off-from-below", PAIR, "project/below", off=Off("target", "project")),
    Scenario(
        "off-against-a-subfolder",
        {**PAIR, "project/below/.claude/settings.local.json": levels(target="on")},
        "project/below",
        off=Off("target", "project"),
    ),
    Scenario(
        "off-against-the-local-file",
        {**PAIR, LOCAL_FILE: levels(target="on")},
        off=Off("target", "project"),
    ),
    Scenario(
        "off-by-name",
        {**skills(OWN, "neighbour"), f"{OWN}/folder/SKILL.md": skill("target")},
        off=Off("target", "project"),
    ),
    Scenario(
        "one-file-in-two-folders",
        {
            **skills("store", "shared", "silenced"),
            **skills(USER, "m-original"),
            f"{USER}/a-first/SKILL.md": Link("store/shared/SKILL.md"),
            f"{USER}/b-second/SKILL.md": Link("store/shared/SKILL.md"),
            f"{OWN}/c-third/SKILL.md": Link("store/shared/SKILL.md"),
            f"{USER}/z-alias/SKILL.md": Link(f"{USER}/m-original/SKILL.md"),
            f"{USER}/d-off/SKILL.md": Link("store/silenced/SKILL.md"),
            f"{USER}/e-behind-it/SKILL.md": Link("store/silenced/SKILL.md"),
            USER_FILE: levels(**{"d-off": "off"}),
        },
    ),
    Scenario("behind-a-manual-skill", BEHIND_MANUAL, built_in={"simplify": True, "loop": False}),
    Scenario("packages", PACKAGES),
    Scenario("packages-once-touched", PACKAGES, touches=("project/packages/web/page.txt",)),
    Scenario(
        "off-in-a-package",
        {**skills(WEB, "target", "neighbour"), "project/packages/web/page.txt": "Text.\n"},
        touches=("project/packages/web/page.txt",),
        off=Off("target", "project"),
        # The driver reads the menu of manual skills before any file is touched.
        known_differences=(f"{WEB}/target",),
    ),
    Scenario("conflicting-manifests", CONFLICTS),
    Scenario("managed-settings", MANAGED),
    Scenario(
        "built-in-off",
        {USER_FILE: levels(dataviz="user-invocable-only"), SHARED_FILE: levels(init="off")},
        built_in={"dataviz": False, "init": False, "loop": True},
    ),
    Scenario("installed-plugins", SHOP, commands=INSTALL),
    Scenario("installed-plugin-disabled", SHOP, commands=(*INSTALL, "plugin disable kit@shop")),
    Scenario(
        "installed-plugin-off-in-project",
        SHOP,
        "project/below",
        commands=INSTALL,
        after_commands={LOCAL_FILE: json.dumps({"enabledPlugins": {"kit@shop": False}})},
    ),
    Scenario(
        "installed-plugin-damaged",
        SHOP,
        commands=INSTALL,
        after_commands={"shop/kit/.claude-plugin/plugin.json": "{"},
    ),
]


def _paths(*folders: str) -> tuple[str, ...]:
    return tuple(f"{USER}/{folder}" for folder in folders)


KNOWN_DIFFERENCES = {
    # It strips terminal escape sequences from a description, with the letter that ends them.
    "bytes": _paths("c1-character", "escape-character", "quoted-escape-character", "utf-16"),
    "yaml-dialects": _paths("tab-first-in-block"),
    "known-gaps": _paths("merge-key"),
}
