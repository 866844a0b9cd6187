"""Cogitator."""

from collections.abc import Iterator

from skillctl.agents.shared.parsing import NO_DESCRIPTION, NO_FRONTMATTER, REFUSED_BY_YAML_2, Parser
from skillctl.agents.shared.places import Layer, Place, start_folder, under
from skillctl.agents.shared.profile import Evidence, Listing, Profile, Walk
from skillctl.agents.shared.repairs import yaml_2
from skillctl.env import Env
from skillctl.skillfile.finding import Flaw

_FOLDERS = (".agents/skills", ".cogitator/skills", ".claude/skills")


def _places(env: Env) -> Iterator[Place]:
    yield from under(start_folder(env), Layer.PROJECT, *_FOLDERS)
    yield from under([env.home], Layer.USER, *_FOLDERS)


PROFILE = Profile(
    id="cogitator",
    title="Cogitator",
    evidence=Evidence.SOURCE,
    version="undated",
    user_folder=lambda env: env.home / ".cogitator",
    project_markers=(".cogitator",),
    project_folders=(".cogitator/skills",),
    home_folders=(".cogitator/skills",),
    all_places=_places,
    parser=Parser(
        drops=NO_FRONTMATTER
        | NO_DESCRIPTION
        | REFUSED_BY_YAML_2
        | {Flaw.UTF16, Flaw.DESCRIPTION_NOT_STRING, Flaw.OVER_256_KIB},
        dialect=yaml_2,
    ),
    walk=Walk(dot_folders=False),
    listing=lambda env: Listing(
        "- {name}: {description}\n", budget=12_000, overflow="later skills are listed by name alone"
    ),
)
