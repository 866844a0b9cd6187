"""Hermes. It reads no project's folder and no `.agents/skills`, unless its config names them."""

import json
import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from skillctl.agents.hermes import config
from skillctl.agents.shared import system
from skillctl.agents.shared.copies import AgentCopy
from skillctl.agents.shared.naming import Naming
from skillctl.agents.shared.parsing import Parser
from skillctl.agents.shared.places import SHARED_FOLDER, Layer, Place
from skillctl.agents.shared.profile import ANY_DEPTH, Evidence, Listing, Profile, RootFile, Walk
from skillctl.agents.shared.program import Program
from skillctl.agents.shared.verdict import Reason, Verdict
from skillctl.env import Env
from skillctl.patterns import lazy_regex
from skillctl.settingsfile import jsonc
from skillctl.skillfile import SKILL_FILE
from skillctl.skillfile.entries import ValueKind
from skillctl.skillfile.finding import Flaw
from skillctl.skillfile.skill import Skill

# Finding skills

_SKIPS = frozenset(
    {".git", ".github", ".hub", ".archive", ".venv", "venv", "node_modules", "site-packages"}
    | {"__pycache__", ".tox", ".nox", ".pytest_cache", ".mypy_cache", ".ruff_cache"}
)
_SUPPORT_FOLDERS = ("references", "templates", "assets", "scripts")


def _places(env: Env) -> Iterator[Place]:
    yield Place(config.home(env) / "skills", Layer.USER)
    yield from (Place(folder, Layer.CONFIGURED) for folder in config.external_folders(env))


def _link_folder(env: Env, project: Path | None) -> Path | None:
    if project or env.home / SHARED_FOLDER in config.external_folders(env):
        return None
    return config.home(env) / "skills"


class _ByCategory(Naming):
    """In its own folder a name counts once in each category. Those names shadow external ones."""

    def clash_key(self, copy: AgentCopy) -> str:
        if copy.place.layer is not Layer.USER:
            return copy.name
        parent = os.path.dirname(copy.path)
        category = copy.path if parent == str(copy.place.path) else parent
        return f"{category}\0{copy.name}"

    def rename(self, copies: dict[str, AgentCopy], env: Env) -> dict[str, AgentCopy]:
        own: dict[str, str] = {}
        settled = {}
        for real, found in copies.items():
            copy = _by_folder(found) if _finds_no_frontmatter(found.skill) else found
            if copy.verdict is Verdict.ON and copy.place.layer is Layer.USER:
                own.setdefault(copy.name, copy.path)
            elif copy.verdict is Verdict.ON and copy.name in own:
                copy = replace(copy, verdict=Verdict.SHADOWED, rival=own[copy.name])
            settled[real] = copy
        return settled


def _finds_no_frontmatter(skill: Skill) -> bool:
    """It cannot decode the file, or no line break follows the closing fence."""
    is_cut_short = skill.data.endswith(b"---") and not skill.body
    return is_cut_short or not skill.flaws.isdisjoint({Flaw.NOT_UTF8, Flaw.UTF16})


def _by_folder(copy: AgentCopy) -> AgentCopy:
    reading = copy.reading._replace(name=copy.path_name, description="")
    return replace(copy, name=copy.path_name, reading=reading)


# Parsing


def _split_at_colons(header: str) -> str:
    """It gives up on invalid YAML, and takes each line as a key and its text."""
    pairs = (line.partition(":") for line in header.split("\n"))
    fields = {key.strip(): value.strip() for key, colon, value in pairs if colon}
    return "\n".join(f"{json.dumps(key)}: {json.dumps(value)}" for key, value in fields.items())


def _python_text(skill: Skill, key: str) -> str:
    """A field as Python prints its value."""
    entry = skill.entries[key]
    text = str(entry.value)
    if entry.kind is ValueKind.NULL:
        return "None"
    if entry.kind is ValueKind.BOOLEAN:
        return text.capitalize()
    if entry.kind is ValueKind.NUMBER and re.fullmatch(r"\d+\.\d+", text):
        return str(float(text))
    return text.strip()


def _name(skill: Skill) -> str:
    return _python_text(skill, "name") if "name" in skill.entries else skill.name


def _description(skill: Skill) -> str:
    entry = skill.entries.get("description")
    is_empty = not entry or entry.kind is ValueKind.NULL
    return "" if is_empty else _python_text(skill, "description").strip("'\"")


_PARSER = Parser(
    drops=frozenset(),
    fences=lazy_regex(r"(?:---(.*?)[\r\n]---\s*[\r\n])?", re.S),
    repair=_split_at_colons,
    repairs=frozenset({Flaw.YAML_SYNTAX, Flaw.UNKNOWN_TAG}),
    name_of=_name,
    description_of=_description,
    reads_utf16=False,
)

# What a skill asks for

_PLATFORMS = {"macos": "darwin", "windows": "win32"}
_ENVIRONMENTS = frozenset({"kanban", "docker", "s6"})
# What it has with no key, service or further package set up.
_BY_DEFAULT = {
    "toolsets": {"clarify", "code_execution", "delegation", "file", "memory", "session_search"}
    | {"skills", "terminal", "todo"},
    "tools": {"clarify", "delegate_task", "execute_code", "memory", "patch", "process", "todo"}
    | {"read_file", "search_files", "write_file", "session_search", "terminal"}
    | {"skill_manage", "skill_view", "skills_list"},
}


def _own_verdict(copy: AgentCopy) -> Reason | None:
    folder = copy.place.path
    for name in Path(copy.path).relative_to(folder).parts:
        if name in _SUPPORT_FOLDERS and os.path.isfile(folder / SKILL_FILE):
            why = f"it does not search another skill's {name} folder"
            return Reason(Verdict.UNSEEN, why, "move it out of there")
        folder /= name
    why_not = next(_unmet(copy.parsed), None)
    return Reason(Verdict.CONDITIONAL, why_not) if why_not else None


def _unmet(skill: Skill) -> Iterator[str]:
    systems = _words(skill, "platforms")
    if systems and not system.NAME.startswith(tuple(_PLATFORMS.get(s, s) for s in systems)):
        yield f"it is only for {' and '.join(systems)}"
    environments = _words(skill, "environments")
    if environments and _ENVIRONMENTS.issuperset(environments):
        yield f"it is only offered in {' or '.join(environments)}"
    conditions = jsonc.member(skill.fields, "metadata", "hermes")
    for kind, present in _BY_DEFAULT.items():
        if missing := set(jsonc.strings(conditions, f"requires_{kind}")) - present:
            yield f"it needs {' and '.join(sorted(missing))} to be set up"
        if there := present.intersection(jsonc.strings(conditions, f"fallback_for_{kind}")):
            yield f"it is only offered without {' and '.join(sorted(there))}"


def _words(skill: Skill, key: str) -> list[str]:
    entry = skill.entries.get(key)
    written = jsonc.one_or_more(entry.value) if entry and entry.kind is not ValueKind.NULL else []
    return [word.strip().lower() for word in written if word.strip()]


PROFILE = Profile(
    id="hermes",
    title="Hermes",
    evidence=Evidence.RAN,
    version="0.19.0",
    program=Program("hermes", "hermes-agent", from_pypi=True),
    user_folder=config.home,
    project_markers=(),
    project_folders=(),
    all_places=_places,
    walk=Walk(
        exact_name=True,
        depth=ANY_DEPTH,
        inside_skills=True,
        skips=_SKIPS,
        root_file=RootFile.LOADED,
        order=lambda path: os.path.join(path, SKILL_FILE),
    ),
    link_folder=_link_folder,
    parser=_PARSER,
    naming=_ByCategory(),
    own_rules=lambda env: _own_verdict,
    # A skill outside any category is a category of its own, with a heading.
    listing=lambda env: Listing(
        "  {name}:\n    - {name}: {description}\n",
        name_entry="  {name}:\n    - {name}\n",
        description_chars=60,
    ),
    switch=config.SWITCH,
    ignored_settings=config.ignored_settings,
)
