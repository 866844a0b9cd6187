"""Codex."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from skillctl.agents.codex import plugins, rules
from skillctl.agents.codex.listing import listing
from skillctl.agents.codex.settings import (
    built_in_folder,
    codex_home,
    config_files,
    merged,
    project_bases,
    system_folder,
)
from skillctl.agents.shared.naming import Naming
from skillctl.agents.shared.parsing import NO_DESCRIPTION, NO_FRONTMATTER, Parser
from skillctl.agents.shared.places import Layer, Place, under
from skillctl.agents.shared.profile import (
    BuiltIns,
    Clash,
    Evidence,
    Listing,
    ManualOnly,
    Profile,
    RootFile,
    Walk,
)
from skillctl.agents.shared.program import Program
from skillctl.agents.shared.repairs import quote_risky_values
from skillctl.agents.shared.switch import (
    Switch,
)
from skillctl.env import Env
from skillctl.patterns import lazy_regex
from skillctl.settingsfile.files import load_settings
from skillctl.skillfile.finding import Flaw
from skillctl.skillfile.skill import Skill


def _name(skill: Skill) -> str:
    """A skill without a name goes by its real folder, and not by a link to that."""
    is_nameless = not skill.flaws.isdisjoint({Flaw.NAME_MISSING, Flaw.NAME_EMPTY})
    name = os.path.basename(os.path.realpath(skill.folder)) if is_nameless else skill.name
    return " ".join(name.split())


_MALFORMED = frozenset({Flaw.YAML_SYNTAX, Flaw.NAME_COLLECTION, Flaw.DESCRIPTION_COLLECTION})
_PARSER = Parser(
    drops=NO_FRONTMATTER
    | NO_DESCRIPTION
    | _MALFORMED
    | {Flaw.BOM, Flaw.UTF16, Flaw.NOT_UTF8, Flaw.BARE_CR}
    | {Flaw.DUPLICATE_CORE_KEY, Flaw.NAME_LONG, Flaw.METADATA_NOT_MAP, Flaw.SHORT_DESCRIPTION_TYPE},
    fences=lazy_regex(r"[^\S\n]*---[^\S\n]*\n(.*?)^[^\S\n]*---[^\S\n]*$", re.S | re.M),
    repair=quote_risky_values,
    repairs=_MALFORMED,
    name_of=_name,
)


def _places(env: Env) -> Iterator[Place]:
    yield from under(project_bases(env), Layer.PROJECT, ".codex/skills", ".agents/skills")
    yield Place(codex_home(env) / "skills", Layer.USER)
    yield Place(env.home / ".agents/skills", Layer.USER)
    yield Place(system_folder(env) / "skills", Layer.SYSTEM)


def _listing(env: Env) -> Listing:
    places = [*_places(env), *plugins.MANAGER.places(env)]
    built_in = [skill.name for skill in rules.built_in_skills(env, load_settings) if skill.enabled]
    return listing(merged(config_files(env)), places, built_in_folder(env), built_in)


def _sidecar_forbids(skill: Skill) -> bool:
    sidecar = os.path.join(skill.folder, "agents", "openai.yaml")
    if not os.path.isfile(sidecar):
        return False
    import yaml  # Slow to load, and few skills need it.

    try:
        policy = yaml.load(Path(sidecar).read_bytes(), yaml.CBaseLoader)["policy"]
        return bool(re.fullmatch("false|False|FALSE", policy["allow_implicit_invocation"]))
    except (OSError, yaml.YAMLError, LookupError, TypeError, RecursionError):
        return False  # Codex ignores a broken sidecar.


PROFILE = Profile(
    id="codex",
    title="Codex",
    evidence=Evidence.RAN,
    version="0.177.3",
    program=Program("codex", "@openai/codex"),
    default_target=True,
    user_folder=codex_home,
    project_markers=(".codex",),
    project_folders=(".codex/skills",),
    home_folders=(".codex/skills",),
    all_places=_places,
    plugins=plugins.MANAGER.places,
    plugin_manager=plugins.MANAGER,
    parser=_PARSER,
    naming=Naming(manifests=plugins.MANIFESTS),
    walk=Walk(
        exact_name=True,
        depth=6,
        inside_skills=True,
        dot_folders=False,
        linked_file=False,
        root_file=RootFile.LOADED,
        max_folders=2000,
    ),
    clash=Clash.LOADS_ALL,
    manual_only=ManualOnly(_sidecar_forbids, "allow_implicit_invocation in agents/openai.yaml"),
    listing=_listing,
    bundle_folders=(".system",),
    switch=Switch(rules.read_blocks, rules.plan_choice, project_rules_in_user_file=True),
    built_ins=BuiltIns(rules.built_in_skills, rules.plan_built_in),
    records=f"{__name__}.records",
)
