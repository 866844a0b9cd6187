"""Qwen Code, a fork of Gemini CLI that keeps trust and extensions the same way."""

import html
import json
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from string import Template
from typing import Any

from skillctl.agents import gemini
from skillctl.agents.shared.copies import AgentCopy, Block
from skillctl.agents.shared.parsing import (
    NO_NAME,
    REFUSED_BY_YAML_2,
    Parser,
    is_true,
    javascript_text,
)
from skillctl.agents.shared.places import Layer, Place, project_root, start_folder, under
from skillctl.agents.shared.profile import Evidence, Listing, ManualOnly, Profile
from skillctl.agents.shared.program import Program
from skillctl.agents.shared.repairs import yaml_2
from skillctl.agents.shared.switch import (
    Blocks,
    CannotApply,
    NameLists,
    Switch,
    SwitchEdit,
    SwitchRequest,
    scope_flag,
)
from skillctl.agents.shared.verdict import Reason, Verdict, waits_for
from skillctl.env import Env
from skillctl.patterns import lazy_regex
from skillctl.settingsfile import jsonc
from skillctl.settingsfile.edits import SettingsEdit
from skillctl.settingsfile.files import (
    IgnoredFile,
    Load,
    SettingsFile,
    Syntax,
    faulty_files,
    load_settings,
    or_nothing,
    text_for_list,
)
from skillctl.skillfile.entries import ValueKind
from skillctl.skillfile.finding import Flaw
from skillctl.skillfile.reader import parse_header
from skillctl.skillfile.skill import Skill

# Its settings

# It would add the version to a new file, which `reset` could then no longer remove.
_SEED = '{\n  "$version": 4\n}\n'


def _home(env: Env) -> Path:
    return env.folder("QWEN_HOME", ".qwen")


def _user_file(env: Env) -> SettingsFile:
    return SettingsFile(_home(env) / "settings.json", Syntax.JSON_WITH_COMMENTS_OR_BOM, seed=_SEED)


def _project_file(folder: Path) -> SettingsFile:
    path = folder / ".qwen" / "settings.json"
    return SettingsFile(path, Syntax.JSON_WITH_COMMENTS_OR_BOM, in_project=True, seed=_SEED)


def _is_trusted(env: Env) -> bool:
    """Trust decides only whether a project's settings count. Its skills load either way."""
    guarded = jsonc.member(load_settings(_user_file(env)), "security", "folderTrust", "enabled")
    return not guarded or gemini.trust_rule(env, _home(env) / "trustedFolders.json") is True


def _files_here(env: Env) -> list[SettingsFile]:
    return [_project_file(folder) for folder in start_folder(env)]


def _forgiving(load: Load) -> Load:
    """A damaged user file stops it, but it goes on without a project's."""
    return lambda file: or_nothing(load, file) if file.in_project else load(file)


def _ignored_settings(env: Env) -> Iterator[IgnoredFile]:
    user, check = _user_file(env), partial(text_for_list, "skills.disabled")
    yield from check(user, or_nothing(load_settings, user))
    yield from faulty_files(_files_here(env), check, "repair it, or Qwen Code will empty it")


def _listed(env: Env, key: str, load: Load = load_settings) -> dict[str, SettingsFile]:
    """The items of a list under `skills`, which it joins from all its files, each with its file."""
    honoured = [file for file in _files_here(env) if _is_trusted(env)]
    return {
        item: file
        for file in (_user_file(env), *honoured)
        for item in jsonc.strings(_forgiving(load)(file), "skills", key)
    }


# Finding skills


def _places(env: Env) -> Iterator[Place]:
    left_out = _listed(env, "disabledLevels")
    no_project = "skills.disabledLevels" if "project" in left_out else None
    no_user = "skills.disabledLevels" if "user" in left_out else None
    folders = (".qwen/skills", ".agents/skills")
    yield from under(start_folder(env), Layer.PROJECT, *folders, disabled_by=no_project)
    yield Place(_home(env) / "skills", Layer.USER, disabled_by=no_user)
    yield Place(env.home / ".agents/skills", Layer.USER, disabled_by=no_user)
    for folder in _listed(env, "directories"):
        if path := Template(folder.strip()).safe_substitute(env.variables):
            yield Place(env.expand(path, env.cwd), Layer.CONFIGURED, disabled_by=no_user)


def _extension_places(env: Env) -> Iterator[Place]:
    if "extension" not in _listed(env, "disabledLevels"):
        for name, folder in gemini.extensions(env, _home(env), "qwen-extension.json"):
            yield Place(folder / "skills", Layer.PLUGIN, name)


# Parsing a skill

_REFUSED = REFUSED_BY_YAML_2 | {Flaw.NOT_A_MAP}
_LEFTOVER = lazy_regex(r"\.(backup|installing)-\d+-\d+$")
_OUTSIDE_PROJECT = lazy_regex(r"^[/\\]|^[A-Za-z]:|(^|[/\\])\.\.($|[/\\])")
_FIELD_KINDS = {"model": ValueKind.TEXT, "paths": ValueKind.LIST, "allowedTools": ValueKind.LIST}


def _read_by_line(header: str) -> str:
    """What it does with invalid YAML: each line is a key and its whole value, or part of one."""
    if not parse_header(yaml_2(header), "").flaws & _REFUSED:
        return header
    lines = [line for line in header.split("\n") if line.strip()[:1] not in ("", "#")]
    fields: dict[str, Any] = {}
    collection = None
    for line, following in pairwise([*lines, ""]):
        key, colon, value = (part.strip() for part in line.partition(":"))
        if line.startswith("  - "):
            if isinstance(collection, list):
                collection.append(line[4:].strip())
        elif not (line.startswith("  ") and isinstance(collection, dict)):
            collection = None
            if value:
                fields[key] = _line_value(value)
            elif colon and following.startswith("  "):
                collection = fields[key] = [] if following.startswith("  - ") else {"": ""}
    wanted = ("name", "description", "when_to_use", "disable-model-invocation", *_FIELD_KINDS)
    kept = {key: fields[key] for key in wanted if key in fields}
    return "\n".join(f"{key}: {json.dumps(value)}" for key, value in kept.items())


def _line_value(text: str) -> object:
    if len(text) > 1 and text[0] == text[-1] == '"':
        return text[1:-1].replace('\\"', '"').replace("\\\\", "\\")
    return json.loads(text) if re.fullmatch(r"true|false|null|(0|[1-9][0-9]{0,15})", text) else text


def _text(skill: Skill, key: str) -> str:
    """A field as JavaScript makes text of it. That fails for a map, which leaves nothing."""
    entry = skill.entries.get(key)
    if entry is None or isinstance(entry.value, dict):
        return ""
    if isinstance(entry.value, str):
        return javascript_text(entry)
    items = jsonc.strings(entry.value)
    return ",".join(items) if items == entry.value else ""


_PARSER = Parser(
    drops=NO_NAME
    | {Flaw.UTF16, Flaw.NAME_NOT_ONE_WORD}
    | {Flaw.DESCRIPTION_MISSING, Flaw.DESCRIPTION_NULL, Flaw.DESCRIPTION_EMPTY},
    fences=lazy_regex(r"---(?:\r\n?|\n)(.*?)(?:\r\n?|\n)---(?=[\r\n]|\Z)", re.S),
    dialect=yaml_2,
    repair=_read_by_line,
    # A doubled opening fence is an empty frontmatter to skillctl, but not to Qwen Code.
    repairs=_REFUSED | {Flaw.NAME_MISSING},
    name_of=lambda skill: _text(skill, "name") or skill.name,
    description_of=lambda skill: skill.description or _text(skill, "description"),
)


def _own_verdict(copy: AgentCopy) -> Reason | None:
    if _LEFTOVER.search(copy.path_name):
        why = "it takes the folder for what an install left behind"
        return Reason(Verdict.UNSEEN, why, "rename the folder")
    parsed = copy.parsed
    if fault := _field_fault(parsed):
        return Reason(Verdict.SKIPPED, *fault)
    patterns = [text.strip() for text in jsonc.strings(parsed.fields.get("paths")) if text.strip()]
    if outside := next(filter(_OUTSIDE_PROJECT.search, patterns), None):
        why = f"paths has {outside}, which leads out of the project"
        return Reason(Verdict.SKIPPED, why, "write it relative to the project's root")
    return waits_for(patterns) if patterns and not _is_manual(parsed) else None


def _field_fault(skill: Skill) -> tuple[str, str] | None:
    name = skill.entries["name"].value
    if not re.fullmatch(r"[\w:.-]+", name if isinstance(name, str) else _text(skill, "name")):
        return "the name is not one word", "use letters, digits and hyphens only"
    if not _text(skill, "description"):
        return f"description is {skill.entries['description'].kind}", "put the value in quotes"
    for key, kind in _FIELD_KINDS.items():
        entry = skill.entries.get(key)
        if entry and entry.kind not in (kind, ValueKind.NULL):
            return f"{key} is {entry.kind} and must be {kind}", f"write it as {kind}, in valid YAML"
    return None


def _is_manual(skill: Skill) -> bool:
    key = "disable-model-invocation"
    return key in skill.entries and (is_true(skill, key) or skill.entries[key].value == "true")


def _listing(env: Env) -> Listing:
    # Past 8,000 characters it keeps only each description's first line. Its own skills take 5,900
    # of them, so that is assumed. No skill loses more, which makes it no budget.
    return Listing(
        "<skill>\n<name>\n{name}\n</name>\n<description>\n{description} ({layer})\n</description>\n"
        "<location>\n{layer}\n</location>\n</skill>\n",
        escape=lambda description: html.escape(description.partition("\n")[0].strip()),
    )


# The switch is `skills.disabled`. `skills.defaultDisabled` is weaker: `skills.enabled` undoes it.


def _fold(name: str) -> str:
    return name.strip().lower()


def _disabled_lists(env: Env, load: Load) -> NameLists:
    return NameLists(
        ("skills", "disabled"),
        load,
        user=_user_file(env),
        project=[_project_file(folder) for folder in project_root(env)],
        here=_files_here(env),
        trusted=_is_trusted(env),
        fold=_fold,
        file_in=_project_file,
    )


def _off_by_default(env: Env, load: Load) -> dict[str, SettingsFile]:
    enabled = set(map(_fold, _listed(env, "enabled", load)))
    listed = {_fold(name): file for name, file in _listed(env, "defaultDisabled", load).items()}
    return {name: file for name, file in listed.items() if name not in enabled}


def _read_blocks(env: Env, load: Load) -> Blocks | None:
    disabled, by_default = _disabled_lists(env, _forgiving(load)).read(), _off_by_default(env, load)

    def by_name(skill: AgentCopy) -> Block | None:
        if disabled and (block := disabled(skill)):
            return block
        if file := by_default.get(_fold(skill.name)):
            lifted_by = scope_flag(project=file.in_project)
            return Block(Verdict.OFF, file.path, "skills.defaultDisabled", lifted_by)
        return None

    def block(skill: AgentCopy) -> Block | None:
        # An extension's skill is also off under its bare name, which may mean other skills too.
        bare = by_name(replace(skill, name=skill.parsed.name)) if skill.from_plugin else None
        return bare._replace(lifted_by=None) if bare else by_name(skill)

    return block if disabled or by_default else None


def _plan_choice(env: Env, request: SwitchRequest) -> Iterator[SwitchEdit | CannotApply]:
    lists = _disabled_lists(env, request.load)
    yield from lists.plan(request)
    by_default = _off_by_default(env, request.load) if request.enabled else {}
    file = lists.project[0] if request.for_project else lists.user
    for skill in request.skills:
        if by_default.pop(_fold(skill.name), None):
            yield SwitchEdit(
                skill, file, SettingsEdit(("skills", "enabled"), None, None, skill.name)
            )


PROFILE = Profile(
    id="qwen",
    title="Qwen Code",
    evidence=Evidence.RAN,
    version="0.24.4",
    program=Program("qwen", "@qwen-code/qwen-code"),
    user_folder=_home,
    project_markers=(".qwen",),
    project_folders=(".qwen/skills",),
    home_folders=(".qwen/skills",),
    all_places=_places,
    plugins=_extension_places,
    parser=_PARSER,
    own_keys=frozenset({"allowedTools"}),
    own_rules=lambda env: _own_verdict,
    manual_only=ManualOnly(_is_manual),
    listing=_listing,
    switch=Switch(_read_blocks, _plan_choice),
    ignored_settings=_ignored_settings,
)
