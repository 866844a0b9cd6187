"""Agents of which only the folders are known: from their makers, or from the config."""

from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from skillctl.agents.shared.parsing import NO_DESCRIPTION, NO_FRONTMATTER, Parser
from skillctl.agents.shared.places import SHARED_FOLDER, Layer, Place
from skillctl.agents.shared.profile import Evidence, Profile
from skillctl.config import DeclaredAgent
from skillctl.env import Env

_LENIENT = Parser(drops=NO_FRONTMATTER | NO_DESCRIPTION)

# Each agent's title, and its folders, strongest first. The first user folder is the agent's own.
_KNOWN = {
    "antigravity": (
        "Antigravity",
        ".agents/skills .agent/skills ~/.gemini/config/skills ~/.gemini/antigravity/skills",
    ),
    "augment": (
        "Augment",
        "~/.augment/skills .augment/skills ~/.claude/skills .claude/skills"
        " ~/.agents/skills .agents/skills",
    ),
    "continue": ("Continue", ".continue/skills .claude/skills ~/.continue/skills"),
    "junie": ("Junie", ".junie/skills .agents/skills ~/.junie/skills ~/.agents/skills"),
    "kiro": ("Kiro", ".kiro/skills ~/.kiro/skills"),
    "roo": ("Roo Code", ".roo/skills .agents/skills ~/.roo/skills ~/.agents/skills"),
    "rovodev": ("Rovo Dev", "~/.rovodev/skills ~/.agents/skills .rovodev/skills .agents/skills"),
    "trae": ("Trae", ".trae/skills ~/.trae/skills"),
    "windsurf": (
        "Windsurf",
        ".windsurf/skills .agents/skills ~/.codeium/windsurf/skills ~/.agents/skills",
    ),
}

_FROM_SOURCE = frozenset({"continue"})
"""The folders of the other agents come from their docs."""

# Gemini CLI may have a ~/.gemini/config too.
_USER_FOLDERS = {"antigravity": ".gemini/antigravity"}


def _known_profile(id_: str, title: str, paths: Sequence[str]) -> Profile:
    folders = [(Layer.USER if path.startswith("~") else Layer.PROJECT, path) for path in paths]
    own = next(path for layer, path in folders if layer is Layer.USER)
    user_folder = _USER_FOLDERS.get(id_) or own.removeprefix("~/").removesuffix("/skills")
    # Other tools write into folders such as .kiro, so in a project only its skills folder counts.
    markers = tuple(path for path in paths if path == f".{id_}/skills")
    evidence = Evidence.SOURCE if id_ in _FROM_SOURCE else Evidence.DOCS
    return _profile(id_, title, evidence, folders, user_folder=user_folder, markers=markers)


@cache  # Profiles are compared by identity.
def declared_profile(id_: str, declared: DeclaredAgent) -> Profile:
    """A declared agent always counts as detected, since its user folder is the home folder."""
    folders = [(Layer.PROJECT, path) for path in declared.project]
    folders += [(Layer.USER, path) for path in declared.user]
    return _profile(id_, id_, Evidence.DECLARED, folders, user_folder="", markers=())


def _profile(
    id_: str,
    title: str,
    evidence: Evidence,
    folders: Sequence[tuple[Layer, str]],
    *,
    user_folder: str,
    markers: tuple[str, ...],
) -> Profile:
    def places(env: Env) -> Iterator[Place]:
        for layer, path in folders:
            if base := env.home if layer is Layer.USER else env.project:
                yield Place(env.expand(path, base), layer)

    def link_folder(env: Env, project: Path | None) -> Path | None:
        base, wanted = (project, Layer.PROJECT) if project else (env.home, Layer.USER)
        read = [env.expand(path, base) for layer, path in folders if layer is wanted]
        return read[0] if read and base / SHARED_FOLDER not in read else None

    return Profile(
        id=id_,
        title=title,
        evidence=evidence,
        version="undated",
        user_folder=lambda env: env.home / user_folder,
        project_markers=markers,
        project_folders=tuple(path for layer, path in folders if layer is Layer.PROJECT),
        all_places=places,
        link_folder=link_folder,
        parser=_LENIENT,
    )


PROFILES = {
    id_: _known_profile(id_, title, paths.split()) for id_, (title, paths) in _KNOWN.items()
}
