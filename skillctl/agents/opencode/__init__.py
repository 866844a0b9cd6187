"""OpenCode 1. OpenCode 2 and Kilo build on it."""

import re
from collections.abc import Iterator

from skillctl.agents.opencode.config import (
    config_files,
    first_set,
    further_homes,
    home,
    project_bases,
)
from skillctl.agents.opencode.permissions import ConfigFiles, permission_switch
from skillctl.agents.opencode.versions import FIRST, has_first
from skillctl.agents.shared.parsing import GRAY_MATTER_FENCES, NOT_TEXT, Parser, written_name
from skillctl.agents.shared.places import Layer, Place, parents_to_git_root, under
from skillctl.agents.shared.profile import (
    ANY_DEPTH,
    XML_ENTRY,
    Clash,
    Evidence,
    Listing,
    Profile,
    RootFile,
    Walk,
)
from skillctl.agents.shared.repairs import block_values_with_colons, js_yaml_3
from skillctl.env import Env
from skillctl.settingsfile import jsonc
from skillctl.settingsfile.files import Settings, load_settings
from skillctl.skillfile.finding import Flaw

OWN_FOLDERS = ("skills", "skill")
_MALFORMED = frozenset({Flaw.YAML_SYNTAX, Flaw.DUPLICATE_KEY, Flaw.UNKNOWN_TAG})
_PARSER = Parser(
    drops=_MALFORMED
    | NOT_TEXT
    | {Flaw.UTF16, Flaw.NOT_A_MAP, Flaw.NAME_MISSING, Flaw.DATE_FOR_TEXT},
    fences=GRAY_MATTER_FENCES,
    dialect=js_yaml_3,
    repair=block_values_with_colons,
    repairs=_MALFORMED,
    prevents_repair=frozenset({Flaw.BOM}),
    name_of=written_name,
)


def _places(env: Env) -> Iterator[Place]:
    """It reads them all at once, so this is only the order in which they usually win a name."""
    own = under([base / ".opencode" for base in project_bases(env)], Layer.PROJECT, *OWN_FOLDERS)
    own += under([home(env), *further_homes(env)], Layer.USER, *OWN_FOLDERS)
    yield from (place._replace(dot_folders=False) for place in own)
    shared = shared_folders(env, "OPENCODE", "OPENCODE_DISABLE_EXTERNAL_SKILLS")
    for layer, bases in (
        (Layer.PROJECT, parents_to_git_root(env, outside_git=True)),
        (Layer.USER, [env.home]),
    ):
        for folder, variable in shared.items():
            yield from under(bases, layer, folder, disabled_by=variable)
    for path in configured_paths(config_files(env)):
        yield Place(env.expand(path, env.cwd), Layer.CONFIGURED, dot_folders=False)


def shared_folders(env: Env, prefix: str, *disabling_both: str) -> dict[str, str | None]:
    """The other agents' folders, each with the variable that now disables it, if any.

    `prefix` starts the names of the variables that disable only Claude Code's.
    """
    claude = (f"{prefix}_DISABLE_CLAUDE_CODE", f"{prefix}_DISABLE_CLAUDE_CODE_SKILLS")
    return {
        ".agents/skills": first_set(env, *disabling_both),
        ".claude/skills": first_set(env, *claude, *disabling_both),
    }


def configured_paths(config: ConfigFiles) -> list[str]:
    """A stronger file's list replaces a weaker file's."""
    lists = [listed_paths(settings) for settings in config.load(load_settings).values()]
    return jsonc.strings(next((paths for paths in reversed(lists) if paths is not None), None))


def listed_paths(settings: Settings) -> object:
    """`skills` is an object with `paths`, or OpenCode 2's list of paths and addresses."""
    if isinstance(listed := settings.get("skills"), list):
        return [path for path in jsonc.strings(listed) if not re.match("https?:", path)]
    return jsonc.member(listed, "paths")


PROFILE = Profile(
    id="opencode",
    title="OpenCode",
    evidence=Evidence.RAN,
    version="1.19.5",
    program=FIRST,
    default_target=True,
    user_folder=home,
    project_markers=(".opencode",),
    is_installed=has_first,
    project_folders=(".opencode/skills",),
    home_folders=(".opencode/skills",),
    all_places=_places,
    parser=_PARSER,
    walk=Walk(depth=ANY_DEPTH, inside_skills=True, root_file=RootFile.LOADED),
    clash=Clash.UNPREDICTABLE,
    needs_description=True,
    listing=lambda env: Listing(XML_ENTRY),
    switch=permission_switch(config_files),
    records=f"{__name__}.records",
)
