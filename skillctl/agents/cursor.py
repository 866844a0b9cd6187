"""Cursor, as its SDK finds skills. Its server writes the listing, so that is not known."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from skillctl.agents.shared.copies import AgentCopy
from skillctl.agents.shared.naming import ByFolder
from skillctl.agents.shared.parsing import (
    GRAY_MATTER_FENCES,
    NO_DESCRIPTION,
    NO_FRONTMATTER,
    Parser,
    is_true,
)
from skillctl.agents.shared.places import (
    Holds,
    Layer,
    Place,
    PluginManifest,
    children,
    under,
)
from skillctl.agents.shared.profile import Evidence, ManualOnly, OwnRules, Profile, RootFile, Walk
from skillctl.agents.shared.repairs import js_yaml_3
from skillctl.agents.shared.switch import Blocks
from skillctl.agents.shared.verdict import LOADED, Reason, Verdict, waits_for
from skillctl.env import Env
from skillctl.patterns import lazy_regex
from skillctl.settingsfile import jsonc
from skillctl.skillfile import SKILL_FILE
from skillctl.skillfile.entries import ValueKind
from skillctl.skillfile.finding import Flaw
from skillctl.skillfile.skill import Skill

_KINDS = (".cursor", ".claude", ".codex", ".grok", ".agents")
_FOLDERS = tuple(f"{kind}/skills" for kind in _KINDS)
_MANIFESTS = (".cursor-plugin/plugin.json", ".claude-plugin/plugin.json", "plugin.json")
_CODEX_BUILT_IN = frozenset(
    {"imagegen", "openai-docs", "plugin-creator", "skill-creator", "skill-installer"}
)
_NO_PACKAGES = frozenset(
    {"node_modules", "venv", "__pycache__", "dist", "build", "out", "target", "logs", "tmp", "temp"}
    | {".git", ".turbo", ".next", ".cache", ".pnpm", ".yarn", ".vscode", ".idea"}
)
"""The folders that its search for packages does not enter."""
_IN_PACKAGE = lazy_regex(rf"(.+?)/({'|'.join(map(re.escape, _FOLDERS))})(?:/|\Z)")
_DATE = lazy_regex(r"\d{4}-\d\d-\d\d")

_PARSER = Parser(
    drops=NO_FRONTMATTER
    | NO_DESCRIPTION
    | {Flaw.YAML_SYNTAX, Flaw.DUPLICATE_KEY, Flaw.UNKNOWN_TAG, Flaw.DESCRIPTION_NOT_STRING},
    fences=GRAY_MATTER_FENCES,
    dialect=js_yaml_3,
    description_of=lambda skill: skill.description[:1536],
)


def _workspace(env: Env) -> Path:
    return env.repo or env.cwd


def _places(env: Env) -> Iterator[Place]:
    yield from under([_workspace(env)], Layer.PROJECT, *_FOLDERS)
    yield from under([env.home], Layer.USER, *_FOLDERS)


def _package_places(env: Env) -> list[Place]:
    """In a git repository it also reads the skills folders of every package."""
    if not env.repo or env.repo == env.home:
        return []
    from skillctl.local_git import ask_git  # Slow to load, and only a repository needs it.

    # Its own patterns beat a .gitignore, except where that hides a whole package or `.cursor`.
    patterns = [*(f"!**/{kind}/**" for kind in _KINDS), *_NO_PACKAGES]
    options = ["--cached", "--others", "--exclude-standard", *(f"--exclude={p}" for p in patterns)]
    wanted = [f":(glob)*/**/{folder}{below}" for folder in _FOLDERS for below in ("", "/**")]
    files = ask_git(env.repo, "ls-files", "-z", *options, "--", *wanted)
    found = {match.groups() for file in files if (match := _IN_PACKAGE.match(file))}
    return [
        Place(env.repo / package / folder, Layer.PROJECT)
        for package, folder in sorted(found, key=lambda pair: (pair[0], _FOLDERS.index(pair[1])))
        if _NO_PACKAGES.isdisjoint(package.split("/"))
    ]


def _plugin_places(env: Env) -> Iterator[Place]:
    """Only the local plugins: its server says which of a marketplace's are enabled."""
    for root in children(env.home / ".cursor/plugins/local"):
        if not root.name.startswith("."):
            yield from _places_of_plugin(root)


def _places_of_plugin(root: Path) -> Iterator[Place]:
    """The manifest's list, else the `skills` folder, else the plugin's own SKILL.md."""
    manifests = [root / name for name in _MANIFESTS]
    manifest = next(filter(os.path.isfile, manifests), manifests[0])
    listed = jsonc.one_or_more(jsonc.read_manifest(manifest).get("skills"))
    listed_in = PluginManifest(manifest, root) if listed else None
    is_one_skill = os.path.isfile(root / SKILL_FILE) and not os.path.isdir(root / "skills")
    for path in listed or ["." if is_one_skill else "skills"]:
        if (folder := Path(os.path.normpath(root / path))).is_relative_to(root):
            holds = Holds.ONE_SKILL if os.path.isfile(folder / SKILL_FILE) else Holds.SKILLS
            yield Place(folder, Layer.PLUGIN, holds=holds, listed_in=listed_in)


class _ByPath(ByFolder):
    """`.cursor/skills/x` shadows the `.agents/skills/x` beside it, even if it cannot be parsed.

    The user's, the project's and each package's copies are all sent."""

    def claim(self, copy: AgentCopy, blocks: Blocks | None) -> str | None:
        if copy.from_plugin or copy.verdict not in LOADED | {Verdict.SKIPPED}:
            return None
        return str(copy.place.path.parents[1]) + copy.path.removeprefix(str(copy.place.path))


def _own_rules(env: Env) -> OwnRules:
    bases = (_workspace(env), env.home)
    inside = tuple(os.path.join(os.path.realpath(base), "") for base in bases)

    def verdict(copy: AgentCopy) -> Reason | None:
        if copy.from_plugin:
            return None
        if not copy.resolved_file.startswith(inside):
            why = "it follows no link that leads out of both the project and your home folder"
            return Reason(Verdict.UNSEEN, why, "put a copy in place of the link")
        folder = copy.place.path
        if folder.parent.name == ".codex" and copy.path_name in _CODEX_BUILT_IN:
            why = "it takes a skill of that name in .codex/skills for one of Codex's own"
            return Reason(Verdict.UNSEEN, why, "move it to .agents/skills")
        if folder.parents[1] not in bases:
            below = Path(copy.path).relative_to(folder).parts
            if skipped := _NO_PACKAGES.intersection(below):
                why = f"in a package it enters no folder named {min(skipped)}"
                return Reason(Verdict.UNSEEN, why, "rename that folder")
        if Flaw.DATE_FOR_TEXT in copy.parsed.flaws and _DATE.match(copy.description):
            return Reason(
                Verdict.SKIPPED, "it takes the description for a date", "put it in quotes"
            )
        patterns = _patterns(copy.parsed)
        return waits_for(patterns) if patterns and not _is_manual(copy.parsed) else None

    return verdict


def _patterns(skill: Skill) -> list[str]:
    entries = (skill.entries.get(key) for key in ("paths", "globs"))
    entry = next((entry for entry in entries if entry and entry.kind is not ValueKind.NULL), None)
    if not entry or entry.kind not in (ValueKind.TEXT, ValueKind.LIST):
        return []
    return [pattern for pattern in jsonc.one_or_more(entry.value) if pattern.strip(", ")]


def _is_manual(skill: Skill) -> bool:
    return is_true(skill, "disable-model-invocation")


PROFILE = Profile(
    id="cursor",
    title="Cursor",
    evidence=Evidence.RAN,
    version="1.5.3",
    user_folder=lambda env: env.home / ".cursor",
    project_markers=(".cursor",),
    project_folders=(".cursor/skills",),
    home_folders=(".cursor/skills",),
    all_places=_places,
    plugins=lambda env: [*_package_places(env), *_plugin_places(env)],
    parser=_PARSER,
    walk=Walk(
        depth=10,
        inside_skills=True,
        dot_folders=False,
        exact_name=True,
        skips=frozenset({"node_modules", "__pycache__", "dist", "build"}),
        root_file=RootFile.LOADED,
    ),
    naming=_ByPath(),
    once_per_file=True,
    own_rules=_own_rules,
    manual_only=ManualOnly(_is_manual),
)
