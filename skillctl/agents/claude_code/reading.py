"""How Claude Code parses and names a skill, and which skills it keeps from its model."""

import json
import os
import re
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from skillctl.agents.claude_code import built_in
from skillctl.agents.claude_code.packages import why_waiting
from skillctl.agents.claude_code.plugins import disabled_folder_plugins, folder_plugin_id
from skillctl.agents.claude_code.settings import (
    above_trusted_folder,
    bundle_disabled_by,
    read_settings,
    read_state,
    synced_folder,
)
from skillctl.agents.shared.copies import AgentCopy
from skillctl.agents.shared.naming import Naming
from skillctl.agents.shared.parsing import NO_DESCRIPTION, Parser, Reading, javascript_text
from skillctl.agents.shared.places import Holds, Layer, Place
from skillctl.agents.shared.profile import OwnRules
from skillctl.agents.shared.repairs import join_surrogates, parses
from skillctl.agents.shared.switch import Blocks
from skillctl.agents.shared.verdict import LOADED, Reason, Verdict, too_large, waits_for
from skillctl.env import Env
from skillctl.patterns import lazy_regex
from skillctl.skillfile.entries import FrontmatterEntry, Value, ValueKind
from skillctl.skillfile.finding import Flaw
from skillctl.skillfile.reader import parse_header
from skillctl.skillfile.skill import Skill

# Parsing

_CONTROL = lazy_regex("[\x01-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff]")
_TOP_LEVEL = lazy_regex(r"^([A-Za-z_-]+):[ \t]+(\S.*)$", re.M)
_CLOSED_QUOTES = lazy_regex(r"""(["']).*\1(?:[ \t]+#.*)?\s*""")
_RISKY = lazy_regex(r"[][{}*&#!|>%@`]|: |^,")
_LEADING_TABS = lazy_regex(r"^\t+", re.M)
_INVALID = frozenset({Flaw.YAML_SYNTAX, Flaw.UNINDENTED_LINE})
_SUMMARY_CHARS = 100


def _bun_yaml(header: str) -> str:
    """Rewrite what the YAML parser of the Bun runtime lets pass, so that libyaml reads the same."""
    return _CONTROL.sub(" ", join_surrogates(header))


def _quote_or_discard(header: str) -> str:
    """Quote top-level values and turn tabs into spaces. If that fails, there is no frontmatter."""
    repaired = _TOP_LEVEL.sub(_quote_if_risky, header)
    repaired = _LEADING_TABS.sub(lambda tabs: "  " * len(tabs[0]), repaired)
    return "" if parse_header(_bun_yaml(repaired), "").flaws & _INVALID else repaired


def _quote_if_risky(line: re.Match[str]) -> str:
    key, value = line.groups()
    is_list = value.startswith("[") and parses(line[0])
    if is_list or _CLOSED_QUOTES.fullmatch(value) or not _RISKY.search(value):
        return line[0]
    return f"{key}: {json.dumps(value, ensure_ascii=False)}"


def _first_line(body: str, *, default: str) -> str:
    line = re.sub(r"^#+\s+", "", body.strip().partition("\n")[0].strip()) or default
    return line if len(line) <= _SUMMARY_CHARS else f"{line[: _SUMMARY_CHARS - 3]}..."


def _written_name(skill: Skill) -> str:
    """The `name` field as Claude Code shows it; empty if it is unusable."""
    entry = skill.entries.get("name")
    if not entry or entry.kind is ValueKind.NULL:
        return ""
    name = field_text(entry)
    usable = name.isprintable() and re.fullmatch("[^ <>\ufe00-\ufe0f]{1,256}", name)
    return name if usable else ""


def field_text(entry: FrontmatterEntry) -> str:
    """What JavaScript makes of a field's value where text is expected."""
    return javascript_text(entry) if entry.kind is ValueKind.NUMBER else _as_text(entry.value)


def _as_text(value: Value) -> str:
    if isinstance(value, list):
        return ",".join(map(_as_text, value))
    return value if isinstance(value, str) else "[object Object]"


SKILL_PARSER = Parser(
    drops=frozenset(),
    # The frontmatter ends at the first three dashes, wherever they stand.
    fences=lazy_regex(r"(?:---[^\S\n]*+\n(.*?)---)?", re.S),
    dialect=_bun_yaml,
    repair=_quote_or_discard,
    repairs=_INVALID,
    name_of=_written_name,
    summarise=partial(_first_line, default="Skill"),
    summarises=NO_DESCRIPTION,
    reads_utf16=False,
)
COMMAND_PARSER = SKILL_PARSER._replace(summarise=partial(_first_line, default="Custom command"))

# Naming

# A skill that waits for a file to match its `paths` shadows no other.
_HOLDS_ITS_NAME = LOADED - {Verdict.CONDITIONAL}


class ByPath(Naming):
    """It knows a skill by its path, and shows the skill's `name` only where that name is free."""

    def names(self, place: Place, plugin: str, found_as: str, reading: Reading) -> tuple[str, str]:
        path_name, written = _path_name(place, found_as, reading), reading.name
        if plugin and written:
            name = f"{path_name.rpartition(':')[0]}:{written.removeprefix(f'{plugin}:')}"
        else:
            name = written if written and place.holds is not Holds.COMMANDS else path_name
        return name, path_name

    def claim(self, copy: AgentCopy, blocks: Blocks | None) -> str | None:
        return copy.path_name if copy.verdict in _HOLDS_ITS_NAME else None

    def loads_again(self, first: AgentCopy, copy: AgentCopy) -> bool:
        """A user's link to a plugin's skill replaces that skill, and a project's link does not."""
        in_plugin = copy.from_plugin and copy.place.holds is Holds.SKILLS
        return in_plugin and first.place.layer is Layer.PROJECT

    def rename(self, copies: dict[str, AgentCopy], env: Env) -> dict[str, AgentCopy]:
        copies = _offered_behind_manual(copies)
        if all(copy.name == copy.path_name for copy in copies.values()):
            return copies
        no_bundle = bundle_disabled_by(env, read_settings(env))
        reserved = built_in.NAMES_WITHOUT_BUNDLE if no_bundle else built_in.NAMES
        return _with_free_names(_trusted_names_first(copies, reserved, env), reserved)


def _with_free_names(
    copies: dict[str, AgentCopy], reserved: frozenset[str]
) -> dict[str, AgentCopy]:
    """A copy goes by its path if a built-in, a folder or an earlier copy has its `name`."""
    holders = {real for real, copy in copies.items() if copy.verdict in _HOLDS_ITS_NAME}
    taken = {*reserved, *(copies[real].path_name for real in holders)}
    renamed: dict[str, AgentCopy] = {}
    given: dict[str, str] = {}
    for real, copy in copies.items():
        is_taken = copy.name in taken or given.get(copy.name, copy.path_name) != copy.path_name
        if copy.name != copy.path_name and is_taken:
            renamed[real] = replace(copy, name=copy.path_name)
        elif real in holders:
            given[copy.name] = copy.path_name
    return copies | renamed


def _trusted_names_first(
    copies: dict[str, AgentCopy], reserved: frozenset[str], env: Env
) -> dict[str, AgentCopy]:
    """A skill from above the trusted folder is dropped if another's `name` clashes with it."""
    untrusted = above_trusted_folder(env)
    above = {
        real: copy
        for real, copy in copies.items()
        if copy.place.layer is Layer.PROJECT and copy.place.path.parent.parent in untrusted
    }
    trusted = _with_free_names({r: c for r, c in copies.items() if r not in above}, reserved)
    named = {
        copy.name: copy.path
        for copy in trusted.values()
        if copy.name != copy.path_name and copy.verdict in _HOLDS_ITS_NAME
    }
    return copies | {
        real: replace(copy, verdict=Verdict.SHADOWED, rival=rival, reason=None)
        for real, copy in above.items()
        if copy.verdict in _HOLDS_ITS_NAME
        and (rival := named.get(copy.path_name) or named.get(copy.name))
    }


def _offered_behind_manual(copies: dict[str, AgentCopy]) -> dict[str, AgentCopy]:
    """A manual skill wins the slash command, but the model is offered the next one of its name."""
    manual = {
        copy.path
        for copy in copies.values()
        if copy.parsed.manual_only or copy.verdict is Verdict.MANUAL
    }
    freed: dict[str, AgentCopy] = {}
    changed = {}
    for real, copy in copies.items():
        if copy.verdict is not Verdict.SHADOWED or copy.rival not in manual or copy.path in manual:
            continue
        first = freed.setdefault(copy.path_name, copy)
        if first is not copy:
            changed[real] = replace(copy, rival=first.path)
        else:
            reason = _why_held_back(copy)
            verdict = reason.verdict if reason else Verdict.ON
            changed[real] = replace(copy, verdict=verdict, rival=None, reason=reason)
    return copies | changed


def _path_name(place: Place, found_as: str, reading: Reading) -> str:
    plugin, name = place.namespace, found_as
    if not plugin:
        return name
    if place.holds is Holds.ONE_SKILL:
        name = reading.name.removeprefix(f"{plugin}:") or name
    if place.holds is not Holds.COMMANDS:
        name = re.sub(r"[^\w-]", "-", name, flags=re.ASCII)
    return f"{plugin}:{name}"


# Verdicts

_FILE_BYTES = 1_000_000
_PLUGIN_FILE_BYTES = 1024 * 1024


def own_rules(env: Env) -> OwnRules:
    disabled, synced = disabled_folder_plugins(env), synced_folder(env)
    syncs = os.path.isdir(synced) and _syncs_skills(env)
    waiting = cache(partial(why_waiting, env))

    def reason(copy: AgentCopy) -> Reason | None:
        if disabled and (file := disabled.get(folder_plugin_id(Path(copy.path)) or "")):
            why = f"enabledPlugins in {env.shorten(file)} disables this folder as a plugin"
            return Reason(Verdict.OFF, why, "change it there")
        if not syncs and copy.place.path == synced:
            why = "it loads synced skills only while it is signed in and syncs them"
            return Reason(Verdict.SKIPPED, why, "move a skill of your own out of that folder")
        return _why_dropped(copy) or waiting(copy.place) or _why_held_back(copy)

    return reason


def _syncs_skills(env: Env) -> bool:
    wanted = read_settings(env).get("syncClaudeAiSkills") is not False
    return wanted and "oauthAccount" in read_state(env)


def _why_dropped(copy: AgentCopy) -> Reason | None:
    most = _PLUGIN_FILE_BYTES if copy.place.namespace else _FILE_BYTES
    if copy.skill.size > most:
        return too_large(most)
    if copy.place.holds is Holds.SKILLS and copy.path_name.lower() == "synced":
        return Reason(Verdict.SKIPPED, "it reserves the folder synced", "rename the folder")
    for name in () if copy.place.namespace else (copy.path_name, copy.name):
        if built_in.is_reserved(name, in_project=copy.place.layer is Layer.PROJECT):
            return Reason(Verdict.SKIPPED, f"it reserves the name {name}", "rename the skill")
    return None


def _why_held_back(copy: AgentCopy) -> Reason | None:
    parsed, in_plugin = copy.parsed, bool(copy.place.namespace)
    if not in_plugin and copy.place.holds is Holds.SKILLS and (patterns := awaited_paths(parsed)):
        return waits_for(patterns)
    if parsed.manual_only and not is_user_invocable(parsed):
        why = "with disable-model-invocation and user-invocable: false, nobody can invoke it"
        return Reason(Verdict.OFF, why, "remove one of the two")
    if in_plugin and _lacks_description(parsed) and not parsed.fields.get("when_to_use"):
        why = "it tells its model of a plugin's skill only if that has a description"
        return Reason(Verdict.MANUAL, why, "add a description")
    return None


def _lacks_description(parsed: Skill) -> bool:
    return "description" not in parsed.entries or bool(parsed.flaws & NO_DESCRIPTION)


def awaited_paths(parsed: Skill) -> list[str]:
    """The patterns in `paths`; none if all of them match every file."""
    entry = parsed.entries.get("paths")
    if not entry or entry.kind not in (ValueKind.TEXT, ValueKind.LIST):
        return []
    parts = re.findall(r"(?:\{[^{}]*\}|[^,])+", _as_text(entry.value))
    patterns = [part.strip() for part in parts if part.strip()]
    matches_all = (pattern.removesuffix("/**") in ("", "**") for pattern in patterns)
    return [] if all(matches_all) else patterns


def is_user_invocable(parsed: Skill) -> bool:
    """Once the field is there, anything but a yes counts as no."""
    return "user-invocable" not in parsed.entries or parsed.flag("user-invocable")
