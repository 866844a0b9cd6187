"""Claude Code."""

import os
from collections.abc import Iterator
from pathlib import Path

from skillctl.agents.claude_code import built_in, overrides, reading
from skillctl.agents.claude_code.listing import built_in_skills, listing
from skillctl.agents.claude_code.packages import package_places
from skillctl.agents.claude_code.plugins import MANAGER
from skillctl.agents.claude_code.settings import (
    config_folder,
    ignored_files,
    managed_folder,
    synced_folder,
)
from skillctl.agents.shared.places import (
    Layer,
    Place,
    commands,
    main_checkout,
    parents_to_git_root,
    under,
)
from skillctl.agents.shared.profile import (
    FRONTMATTER_FLAG,
    BuiltIns,
    Commands,
    Evidence,
    Profile,
    Walk,
)
from skillctl.agents.shared.program import Program
from skillctl.agents.shared.switch import Switch
from skillctl.env import Env


def _places(env: Env) -> Iterator[Place]:
    if env.variables.get("CLAUDE_CODE_DISABLE_POLICY_SKILLS") != "1":
        yield Place(managed_folder() / ".claude/skills", Layer.SYSTEM)
    yield Place(config_folder(env) / "skills", Layer.USER)
    yield from under(_bases(env, ".claude/skills"), Layer.PROJECT, ".claude/skills")
    yield from commands([config_folder(env)], Layer.USER, "commands")
    yield from commands(_bases(env, ".claude/commands"), Layer.PROJECT, ".claude/commands")
    yield Place(synced_folder(env), Layer.SYSTEM)


def _bases(env: Env, folder: str) -> list[Path]:
    """The start folder and its parents below the home folder, and the one a worktree borrows."""
    bases = parents_to_git_root(env, outside_git=True)
    if env.home in bases:
        return bases[: bases.index(env.home)]
    main = main_checkout(env)
    return [*bases, main] if main and not os.path.exists(bases[-1] / folder) else bases


def _link_folder(env: Env, project: Path | None) -> Path:
    return (project / ".claude" if project else config_folder(env)) / "skills"


PROFILE = Profile(
    id="claude-code",
    alias="claude",
    title="Claude Code",
    evidence=Evidence.RAN,
    version="2.1.358",
    program=Program("claude", "@anthropic-ai/claude-code"),
    default_target=True,
    user_folder=config_folder,
    project_markers=(".claude",),
    project_folders=(".claude/skills",),
    home_folders=(".claude/skills",),
    all_places=_places,
    package_places=package_places,
    plugins=MANAGER.places,
    plugin_manager=MANAGER,
    walk=Walk(skips=frozenset({"synced"})),
    link_folder=_link_folder,
    parser=reading.SKILL_PARSER,
    commands=Commands(reading.COMMAND_PARSER, nested=True, skill_folders=True),
    naming=reading.ByPath(),
    once_per_file=True,
    own_rules=reading.own_rules,
    listing=listing,
    manual_only=FRONTMATTER_FLAG,
    switch=Switch(overrides.read_blocks, overrides.plan_choice),
    built_ins=BuiltIns(built_in_skills, overrides.plan_built_in),
    ignored_settings=ignored_files,
    substitutes_arguments=True,
    runs_commands=True,
    built_in_commands=built_in.COMMANDS,
    records=f"{__name__}.records",
)
