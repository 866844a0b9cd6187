"""OpenClaw. It works in a folder of its own, so it reads no project and has no project setting."""

import os
from collections.abc import Iterator
from pathlib import Path

from skillctl import fs
from skillctl.agents.openclaw.budget import alphabetical, listing
from skillctl.agents.openclaw.config import (
    agent_setting,
    config_file,
    folders,
    home,
    limit,
    read_config,
    workspace,
)
from skillctl.agents.openclaw.parsing import PARSER, manifest
from skillctl.agents.openclaw.requirements import Machine, unmet
from skillctl.agents.shared.copies import AgentCopy, Block
from skillctl.agents.shared.places import Layer, Place
from skillctl.agents.shared.profile import (
    FRONTMATTER_FLAG,
    Evidence,
    OwnRules,
    Profile,
    RootFile,
    Walk,
)
from skillctl.agents.shared.program import Program
from skillctl.agents.shared.switch import (
    Blocks,
    CannotApply,
    Switch,
    SwitchEdit,
    SwitchRequest,
    scope_flag,
)
from skillctl.agents.shared.verdict import EMPTY_DESCRIPTION, Reason, Verdict, too_large
from skillctl.env import Env
from skillctl.settingsfile import jsonc
from skillctl.settingsfile.edits import SettingsEdit
from skillctl.settingsfile.files import Load, Settings, load_settings, or_nothing
from skillctl.skillfile import SKILL_FILE
from skillctl.skillfile.skill import Skill

# Finding skills

_WALK = Walk(
    depth=6,
    dot_folders=False,
    skips=frozenset({"node_modules"}),
    root_file=RootFile.HIDES_SIBLINGS,
    order=alphabetical,
    last_wins=True,
)


def _places(env: Env) -> Iterator[Place]:
    config = or_nothing(load_settings, config_file(env))  # Reading the switch reports a fault.
    cap = min(
        limit(config, "maxSkillsLoadedPerSource", 200), limit(config, "maxCandidatesPerRoot", 300)
    )
    own = workspace(env, config)
    for folder in (own / "skills", own / ".agents/skills", *_personal_folders(env)):
        yield Place(folder, Layer.USER, max_skills=cap)
    for extra in reversed(folders(env, config, "extraDirs")):
        folder = extra / "skills" if os.path.isdir(extra / "skills") else extra
        yield Place(folder, Layer.CONFIGURED, max_skills=cap)


def _personal_folders(env: Env) -> list[Path]:
    """The user's own and shared skills folders, from which a link may lead anywhere.

    If OpenClaw's own folder is moved, it does not read the shared folder."""
    is_moved = home(env) != env.home / ".openclaw"
    return [*([] if is_moved else [env.home / ".agents/skills"]), home(env) / "skills"]


def _walk_in(place: Place) -> Walk:
    return _WALK if place.path.name == "skills" else _WALK._replace(depth=2)


def _own_rules(env: Env) -> OwnRules:
    config = read_config(env)
    machine, personal = Machine.read(env, config), _personal_folders(env)
    allowed = folders(env, config, "allowSymlinkTargets")
    most_bytes = limit(config, "maxSkillFileBytes", 256_000)

    def verdict(copy: AgentCopy) -> Reason | None:
        parsed, root = copy.parsed, copy.place.path
        if root not in personal and not any(
            fs.is_inside(copy.path, folder) for folder in (root, *allowed)
        ):
            why = f"it follows no link out of {env.shorten(root)}"
            return Reason(Verdict.UNSEEN, why, "add the target to skills.load.allowSymlinkTargets")
        file = os.path.join(copy.path, SKILL_FILE)
        if os.path.islink(file) and not fs.is_inside(file, copy.path):
            why = "its SKILL.md is a link out of its folder"
            return Reason(Verdict.UNSEEN, why, "link the folder instead of the file")
        if copy.skill.size > most_bytes:
            return too_large(most_bytes)
        if not copy.reading.description:
            return EMPTY_DESCRIPTION
        if stated := manifest(parsed):
            return unmet(machine, stated, _key(parsed, copy.reading.name, copy.path))
        return None

    return verdict


# The switch is `skills.entries.KEY.enabled`. An agent's `skills` can also list all that it may use.


def _key(skill: Skill, name: str, folder: str) -> str:
    """The name, unless the manifest or the record of its own installer gives another key."""
    key = manifest(skill).get("skillKey") or jsonc.read_manifest(
        Path(folder, ".openclaw", "source-origin.json")
    ).get("slug")
    return key if key and isinstance(key, str) else name


def _enabled(config: Settings, key: str) -> bool | None:
    enabled: bool | None = jsonc.member(config, "skills", "entries", key, "enabled")
    return enabled


def _read_blocks(env: Env, load: Load) -> Blocks | None:
    config, file = read_config(env, load), config_file(env).path
    only = agent_setting(config, "skills")

    def block(skill: AgentCopy) -> Block | None:
        key = _key(skill.parsed, skill.name, skill.path)
        if _enabled(config, key) is False:
            return Block(Verdict.OFF, file, f"skills.entries.{key}", scope_flag(project=False))
        if isinstance(only, list) and skill.name not in only:
            return Block(Verdict.OFF, file, "the skills list under agents", None)
        return None

    return block if only is not None or jsonc.member(config, "skills", "entries") else None


def _plan_choice(env: Env, request: SwitchRequest) -> Iterator[SwitchEdit | CannotApply]:
    if request.for_project:
        why = "it has no setting for one project"
        yield from (CannotApply(skill, why, "use --global") for skill in request.skills)
        return
    config = read_config(env, request.load)
    by_key = {_key(skill.parsed, skill.name, skill.path): skill for skill in request.skills}
    for key, skill in by_key.items():
        old = _enabled(config, key)
        if (old is not False) != request.enabled:
            edit = SettingsEdit(("skills", "entries", key), "enabled", old, request.enabled)
            yield SwitchEdit(skill, config_file(env), edit)


PROFILE = Profile(
    id="openclaw",
    title="OpenClaw",
    evidence=Evidence.RAN,
    version="2026.9.6",
    program=Program("openclaw", "openclaw"),
    user_folder=home,
    project_markers=(),
    project_folders=(),
    all_places=_places,
    walk=_WALK,
    walk_in=_walk_in,
    parser=PARSER,
    own_rules=_own_rules,
    manual_only=FRONTMATTER_FLAG,
    listing=listing,
    switch=Switch(_read_blocks, _plan_choice),
)
