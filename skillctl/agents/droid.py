"""Factory's Droid."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from skillctl.agents.shared.copies import AgentCopy
from skillctl.agents.shared.naming import Naming
from skillctl.agents.shared.overflow import describe_those_that_fit
from skillctl.agents.shared.parsing import (
    NO_FRONTMATTER,
    NO_NAME,
    NOT_TEXT,
    Parser,
    refuse_padded_name,
)
from skillctl.agents.shared.places import Layer, Place, parents_to_git_root
from skillctl.agents.shared.profile import (
    ANY_DEPTH,
    FRONTMATTER_FLAG,
    BuiltInEntry,
    ContextWindow,
    Evidence,
    Listing,
    Profile,
    Walk,
)
from skillctl.agents.shared.program import Program
from skillctl.agents.shared.repairs import js_yaml
from skillctl.agents.shared.switch import Blocks, NameLists, name_lists_switch
from skillctl.agents.shared.verdict import Reason, Verdict
from skillctl.env import Env
from skillctl.errors import SkillctlError
from skillctl.patterns import lazy_regex
from skillctl.settingsfile import jsonc
from skillctl.settingsfile.files import (
    IgnoredFile,
    Load,
    SettingsFile,
    Syntax,
    has_bom,
    load_settings,
    or_nothing,
)
from skillctl.skillfile.entries import ValueKind
from skillctl.skillfile.finding import Flaw

# Where it looks

_FOLDERS = (".factory/skills", ".agents/skills", ".agent/skills")


def _home(env: Env) -> Path:
    return env.folder("FACTORY_HOME_OVERRIDE", "")


def _bases(env: Env) -> list[Path]:
    return [base for base in parents_to_git_root(env) if base != _home(env)]


def _places(env: Env) -> Iterator[Place]:
    for base in _bases(env):
        yield from (Place(base / folder, Layer.PROJECT) for folder in _FOLDERS)
    yield from (Place(_home(env) / folder, Layer.USER) for folder in _FOLDERS)


# How it reads a skill

_FENCES = lazy_regex(r"---\r?\n(.*?)\r?\n---", re.S)
_MALFORMED = frozenset({Flaw.YAML_SYNTAX, Flaw.DUPLICATE_KEY, Flaw.UNKNOWN_TAG})
_TEXT, _FLAG = (ValueKind.TEXT,), (ValueKind.BOOLEAN,)
_TOOLS = (ValueKind.TEXT, ValueKind.LIST)
_FIELD_KINDS = {
    "name": _TEXT,
    "description": _TEXT,
    "license": _TEXT,
    "compatibility": _TEXT,
    "metadata": (ValueKind.MAP,),
    "allowed-tools": _TOOLS,
    "tools": _TOOLS,
    "enabled": _FLAG,
    "user-invocable": _FLAG,
    "disable-model-invocation": _FLAG,
}


def _read_line_by_line(header: str) -> str:
    """Give up on YAML, and take the last `key: value` line for each key, at any depth."""
    lines = (line.strip().partition(":") for line in header.split("\n"))
    values = {key.strip(): value.strip() for key, colon, value in lines if colon}
    return "\n".join(
        f"{key}: {json.dumps(_line_value(values[key]))}" for key in _FIELD_KINDS if key in values
    )


def _line_value(text: str) -> object:
    if text[:1] in ("'", '"') and text.endswith(text[0]):
        text = text[1:-1]
    if text.startswith(("[", "{")) or text in ("true", "false"):
        with suppress(ValueError, RecursionError):
            return json.loads(text)
    return text


def _own_rules(copy: AgentCopy) -> Reason | None:
    entries = copy.parsed.entries
    for key, kinds in _FIELD_KINDS.items():
        if not (entry := entries.get(key)):
            continue
        if entry.kind not in kinds:
            why = f"{key} is {entry.kind} and must be {' or '.join(kinds)}"
            return Reason(Verdict.SKIPPED, why, "correct that field, or delete it")
        if isinstance(entry.value, list) and not all(isinstance(i, str) for i in entry.value):
            return Reason(Verdict.SKIPPED, f"{key} has an item that is not text", "quote that item")
    if refusal := refuse_padded_name(copy.parsed):
        return refusal
    if not _fold(copy.reading.name):
        return Reason(Verdict.SKIPPED, "the name has no letter or digit", "rename the skill")
    text = copy.skill.text
    if (fenced := _FENCES.match(text)) and not text[fenced.end() :].strip():
        return Reason(Verdict.SKIPPED, "it has no instructions", "add some below the frontmatter")
    if "enabled" in entries and str(entries["enabled"].value).lower() == "false":
        return Reason(Verdict.OFF, "its frontmatter says enabled: false", "remove that line")
    return None


def _fold(name: str) -> str:
    return re.sub("[^a-z0-9]+", "-", name.lower()).strip("-")


class _ByFoldedName(Naming):
    """Even a skill that it skips shadows others, as long as it could read the skill's `name`."""

    def claim(self, copy: AgentCopy, blocks: Blocks | None) -> str | None:
        name = copy.parsed.entries.get("name")
        if not name or name.kind is not ValueKind.TEXT or copy.reading.dropped_for & _NOT_READ:
            return None
        return _fold(copy.reading.name) or None


_NOT_READ = frozenset({Flaw.BOM, Flaw.BARE_CR, Flaw.SPACED_FENCE})
_PARSER = Parser(
    drops=NO_FRONTMATTER
    | NO_NAME
    | NOT_TEXT
    | {Flaw.BOM, Flaw.UTF16, Flaw.NAME_CHARACTERS, Flaw.DESCRIPTION_MISSING, Flaw.DATE_FOR_TEXT}
    | {Flaw.METADATA_NOT_MAP, Flaw.TOOLS_TYPE, Flaw.FLAG_TYPE},
    fences=_FENCES,
    dialect=js_yaml,
    repair=_read_line_by_line,
    repairs=_MALFORMED,
)

# Its switch

_KEY = "disabledSkills"


def _files(env: Env, base: Path) -> list[SettingsFile]:
    """A folder's settings, weakest first."""
    return [
        SettingsFile(base / ".factory" / name, Syntax.JSON_WITH_COMMENTS, base != _home(env))
        for name in ("settings.json", "settings.local.json")
    ]


def _ignored_settings(env: Env) -> Iterator[IgnoredFile]:
    for file in (file for base in (*_bases(env), _home(env)) for file in _files(env, base)):
        try:
            if not isinstance(load_settings(file).get(_KEY, []), list):
                yield IgnoredFile(file.path, f"Droid ignores {_KEY} in {file.path}: it is no list")
        except SkillctlError as error:
            why = f"{file.path} starts with a byte-order mark" if has_bom(file) else error.message
            yield IgnoredFile(file.path, f"{why}; Droid ignores the file")


def _disabled_lists(env: Env, load: Load) -> NameLists:
    """The lists of all folders add up, but in one folder a local list replaces the shared one."""
    load = partial(or_nothing, load)

    def in_force(base: Path) -> SettingsFile:
        shared, local = _files(env, base)
        return local if _KEY in load(local) else shared

    project = [in_force(base) for base in reversed(_bases(env))]
    return NameLists((_KEY,), load, in_force(_home(env)), project, here=project, fold=_fold)


# What its model is told

_BUILT_IN_CHARACTERS = {
    "agent-browser": 293,
    "browse-wiki": 65,
    "deep-security-review": 847,
    "detect-overlapping-workstreams": 343,
    "excel": 198,
    "incident": 253,
    "install-code-review": 251,
    "install-qa": 274,
    "install-triage": 381,
    "install-wiki": 221,
    "pdf-document": 201,
    "powerpoint": 207,
    "review": 258,
    "security-review": 361,
    "session-navigation": 301,
    "simplify": 134,
    "tuistory": 193,
    "wiki": 115,
    "wiki-video-gen": 199,
    "word-document": 181,
}


def _listing(env: Env) -> Listing:
    """Its room is 1.5% of the tokens at which it compacts a conversation, at 4 characters each."""
    files = (file for base in (*_bases(env), _home(env)) for file in reversed(_files(env, base)))
    limits = (or_nothing(load_settings, file).get("compactionTokenLimit") for file in files)
    chosen = next(filter(jsonc.positive, limits), None)
    tokens = int(chosen or 250_000)
    return Listing(
        "{name}: {description}\n",
        name_entry="{name}\n",
        escape=lambda description: " ".join(description.split()),
        description_chars=1024,
        budget=max(tokens * 6 // 100, 1),
        window=None if chosen else ContextWindow(tokens),
        built_in=[BuiltInEntry(name, size, size) for name, size in _BUILT_IN_CHARACTERS.items()],
        overflow="the user's skills lose their descriptions first, then the project's",
        last_line_end=False,
        fit=describe_those_that_fit,
    )


PROFILE = Profile(
    id="droid",
    title="Droid",
    evidence=Evidence.RAN,
    version="0.215.0",
    program=Program("droid", "droid"),
    user_folder=lambda env: _home(env) / ".factory",
    project_markers=(".factory",),
    project_folders=(".factory/skills", ".agent/skills"),
    all_places=_places,
    walk=Walk(depth=ANY_DEPTH, order=lambda path: Path(path.lower()).parts),
    parser=_PARSER,
    naming=_ByFoldedName(),
    own_rules=lambda env: _own_rules,
    manual_only=FRONTMATTER_FLAG,
    listing=_listing,
    switch=name_lists_switch(_disabled_lists),
    ignored_settings=_ignored_settings,
)
