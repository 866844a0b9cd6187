"""Codex: its rules, its sidecar files and its project markers."""

import json
from pathlib import PurePosixPath

from conformance.sandbox import Link, Tree
from conformance.scenario import (
    OWN,
    SWITCHED,
    USER,
    Off,
    Scenario,
    one_in_each,
    shop,
    skill,
    skills,
)
from conformance.scenarios.layouts import FOLDERS, ancestors

CONFIG = "home/.codex/config.toml"
RULES = """
[skills]
config = [
  {name = "a", enabled = false},
  {name = "B", enabled = false},
  {name = "c", enabled = false},
  {name = "c", enabled = true},
  {name = "folder", enabled = false},
  {name = "kit:prefixed", enabled = false},
  {name = "unprefixed", enabled = false},
  {path = "~/.agents/skills/d/SKILL.md", enabled = false},
  {path = "$ROOT/project/.agents/skills/by-path/SKILL.md", enabled = false},
  {path = "$ROOT/project/.agents/skills/by-folder", enabled = false},
  {path = "$ROOT/project/.agents/skills/by-link/SKILL.md", enabled = false},
  {path = "../.agents/skills/relative/SKILL.md", enabled = false},
  {path = "$ROOT/project/.agents/skills/both/SKILL.md", name = "both", enabled = false},
  {name = "path-undoes-name", enabled = false},
  {path = "$ROOT/project/.agents/skills/path-undoes-name/SKILL.md", enabled = true},
]
[projects."$ROOT/project"]
trust_level = "trusted"
"""
RULED: Tree = {
    CONFIG: RULES,
    "project/.codex/config.toml": '[[skills.config]]\nname = "by-project"\nenabled = false\n',
    **skills(OWN, "a", "by-path", "by-folder", "both", "by-project", "path-undoes-name"),
    **skills(OWN, "kit/prefixed", "kit/unprefixed"),
    **skills(USER, "relative"),
    **skills("store", "by-link"),
    f"{OWN}/by-link": Link("store/by-link"),
    f"{OWN}/kit/.claude-plugin/plugin.json": '{"name": "kit"}',
}
SIDECARS = {
    "a": "policy:\n  allow_implicit_invocation: false\n",
    "b": "policy:\n  allow_implicit_invocation: true\n",
    "c": "policy:\n  allow_implicit_invocation: false\ninterface: [\n",
    "d": "policy:\n  allow_implicit_invocation: no\n",
}


def project_config(name: str, trusted: str, start: str = "project") -> Scenario:
    files = {
        **skills(USER, "a"),
        CONFIG: f'projects."{PurePosixPath("$ROOT", trusted)}".trust_level = "trusted"',
        "project/.codex/config.toml": "skills.include_instructions = false",
        "project/nearer/.codex/config.toml": "skills.include_instructions = true",
    }
    return Scenario(f"project-config-{name}", files, start)


def budget(name: str, tokens: int, more: str = "") -> Scenario:
    """Large entries, so that the length of the sandbox's path decides nothing."""
    deep = "/".join(["x" * 200] * 3)
    files = {
        f"{folder}/{deep}/{n}/SKILL.md": skill(f"s{n}", "Plots. " * (1 if n == 0 else 100))
        for n, folder in enumerate([USER, OWN] * 2)
    }
    settings = f"[skills]\nmax_context_tokens = {tokens}\n{more}"
    return Scenario(f"budget-{name}", {**files, "home/.codex/config.toml": settings})


# Plugins

CACHE = "home/.codex/plugins/cache/shop"
TRUST = '[projects."$ROOT/project"]\ntrust_level = "trusted"\n'
SHOP = shop(
    kit={**skills("skills", "target", "neighbour"), "commands/go.md": skill("go")},
    other=skills("skills", "target"),
)
INSTALL = ("plugin marketplace add $ROOT/shop", "plugin add kit@shop", "plugin add other@shop")


def cached(
    name: str, manifest: str, *paths: str, version: str = "1.0.0", file: str = ".codex-plugin/"
) -> Tree:
    root = f"{CACHE}/{name}/{version}"
    return {f"{root}/{file}plugin.json": manifest, **skills(root, "skills/one", *paths)}


def named(name: str, **more: object) -> str:
    return json.dumps({"name": name, **more})


def enabling(**states: bool) -> str:
    return "".join(
        f'[plugins."{n}@shop"]\nenabled = {json.dumps(on)}\n' for n, on in states.items()
    )


def in_cache(name: str, *trees: Tree) -> Scenario:
    """Every plugin in these trees is enabled, and so is one that the cache lacks."""
    files = {path: text for tree in trees for path, text in tree.items()}
    names = sorted({path.removeprefix(CACHE).split("/")[1] for path in files} | {"absent"})
    return Scenario(name, {**files, CONFIG: enabling(**dict.fromkeys(names, True))})


PORTABLE = {"$schema": "https://agent-plugins.org/schemas/1.0.0/plugin.schema.json"}
MIGRATED = ".codex-plugin/migrated-command-skills"
PATHS = {
    "text": "./more",
    "list": ["./more/two", "./skills"],
    "bare": "more",
    "upward": "./../more",
    "root": "./",
    "number": 5,
    "missing": "./none",
}
VERSIONS = {
    "numbers": ("1.9.0", "1.10.0", "1.10.0-rc1"),
    "local": ("local", "x"),
    "mixed": ("9.0.0", "abc"),
}
STATES: Tree = {
    **{p: text for name in "abcdef" for p, text in cached(name, named(name)).items()},
    CONFIG: enabling(a=True, b=False, c=False) + '[plugins."d@shop"]\n' + TRUST,
    "project/.codex/config.toml": enabling(a=False, b=True, e=True),
}

NAMELESS_LINK: Tree = {
    "store/target/SKILL.md": "---\ndescription: It has no name.\n---\nBody.\n",
    f"{OWN}/link": Link("store/target"),
}
SCENARIOS = [
    Scenario("nameless-behind-a-link", NAMELESS_LINK),
    Scenario("installed-plugins", SHOP, commands=INSTALL),
    Scenario("installed-plugin-skill-off", SHOP, commands=INSTALL, off=Off("kit:target", "global")),
    Scenario(
        "installed-plugin-off-in-project",
        {**SHOP, CONFIG: TRUST, "project/.codex/config.toml": enabling(kit=False)},
        commands=INSTALL,
    ),
    in_cache(
        "cached-plugins",
        cached("deep", named("deep"), "skills/one/inner", "skills/a/b/c/d/e/f", "skills/.dot"),
        cached("damaged", "{"),
        cached("comment", "// mine\n" + named("comment")),
        cached("bad-type", named("bad-type", description=5)),
        cached("renamed", named("other")),
        cached("nameless", "{}"),
        cached("cursor", named("cursor"), file=".cursor-plugin/"),
        cached("portable", named("portable", **PORTABLE), "skills/group/deep", file=""),
        cached("no-schema", named("no-schema"), file=""),
        cached("commands", named("commands"), f"{MIGRATED}/one", f"{MIGRATED}/two"),
        *(cached(name, named(name, skills=paths), "more/two") for name, paths in PATHS.items()),
    ),
    in_cache(
        "plugin-versions",
        *(cached(name, named(name), version=v) for name, all_ in VERSIONS.items() for v in all_),
    ),
    Scenario("plugin-states", STATES),
    Scenario("plugins-off", {**STATES, CONFIG: "features.plugins = false\n" + enabling(a=True)}),
    Scenario(
        "off-beside-a-built-in",
        skills(USER, "skill-creator", "neighbour"),
        off=Off("skill-creator", "global"),
        built_in={"skill-creator": True},
    ),
    Scenario(
        "built-in-off",
        {CONFIG: '[[skills.config]]\nname = "imagegen"\nenabled = false\n'},
        built_in={"imagegen": False, "openai-docs": True},
    ),
    Scenario(
        "built-ins-off", {CONFIG: "skills.bundled.enabled = false"}, built_in={"imagegen": False}
    ),
    budget("drops", 670),
    budget("shortens", 1200, "[features]\nomit_skill_descriptions = false\n"),
    Scenario(
        "overrides", one_in_each(*FOLDERS, "codex/skills"), variables={"CODEX_HOME": "$ROOT/codex"}
    ),
    Scenario(
        "root-markers",
        {**ancestors(), CONFIG: 'project_root_markers = ["x"]', "project/a/x": ""},
        start="project/a/b",
    ),
    Scenario(
        "distrusted",
        {**one_in_each(OWN, USER), CONFIG: 'projects."$ROOT/project".trust_level = "untrusted"'},
    ),
    Scenario("rules", {**SWITCHED, **RULED}),
    Scenario(
        "sidecars",
        {**SWITCHED, **{f"{USER}/{name}/agents/openai.yaml": s for name, s in SIDECARS.items()}},
    ),
    Scenario("catalog-off", {**skills(USER, "a"), CONFIG: "skills.include_instructions = false"}),
    Scenario(
        "other-product",
        {**skills(USER, "a"), f"{USER}/a/agents/openai.yaml": "policy:\n  products: [chatgpt]\n"},
        known_differences=(f"{USER}/a",),
    ),
    project_config("trusted", "project"),
    project_config("from-below", "project", "project/below"),
    project_config("nearest-wins", "project", "project/nearer"),
    project_config("trusted-ancestor", ""),
    project_config("trusted-subfolder", "project/below", "project/below"),
]
KNOWN_DIFFERENCES = {"known-gaps": (f"{USER}/anchor-twice",)}
