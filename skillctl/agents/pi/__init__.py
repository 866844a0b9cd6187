"""pi."""

import html
import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, lru_cache, partial
from pathlib import Path

from skillctl.agents.pi import rules, settings
from skillctl.agents.shared.copies import AgentCopy
from skillctl.agents.shared.naming import Naming
from skillctl.agents.shared.parsing import (
    NO_DESCRIPTION,
    NO_FRONTMATTER,
    REFUSED_BY_YAML_2,
    Parser,
    is_true,
)
from skillctl.agents.shared.places import (
    Holds,
    Layer,
    Place,
    parents_to_git_root,
    start_folder,
    under,
)
from skillctl.agents.shared.profile import (
    ANY_DEPTH,
    XML_ENTRY,
    Evidence,
    Listing,
    LooseFiles,
    ManualOnly,
    OwnRules,
    Profile,
    RootFile,
    TrustGate,
    Walk,
)
from skillctl.agents.shared.program import Program
from skillctl.agents.shared.repairs import yaml_2
from skillctl.agents.shared.switch import Blocks, Switch
from skillctl.agents.shared.verdict import Reason, Verdict
from skillctl.env import Env
from skillctl.gitignore import ignore_rules, is_ignored
from skillctl.patterns import lazy_regex
from skillctl.settingsfile.files import SettingsFile
from skillctl.skillfile import SKILL_FILE
from skillctl.skillfile.entries import ValueKind
from skillctl.skillfile.finding import Flaw
from skillctl.skillfile.skill import Skill

_IGNORE_FILES = (".gitignore", ".ignore", ".fdignore")
_PATTERN = lazy_regex(r"^(?!\s*(?:#|$))(!?)/?(.*)$", re.M)
_WALK = Walk(
    exact_name=True,
    depth=ANY_DEPTH,
    dot_folders=False,
    skips=frozenset({"node_modules"}),
    root_file=RootFile.HIDES_SIBLINGS,
    loose_files=LooseFiles.AT_THE_TOP,
    order=lambda path: path.split(os.sep),
)


def _name(skill: Skill) -> str:
    """Any name that is not text gives way to the folder's, even for a loose file."""
    entry = skill.entries.get("name")
    is_text = entry and entry.kind is ValueKind.TEXT and entry.value
    return skill.name if is_text else os.path.basename(skill.folder)


_PARSER = Parser(
    drops=NO_FRONTMATTER
    | NO_DESCRIPTION
    | REFUSED_BY_YAML_2
    | {Flaw.UTF16, Flaw.DESCRIPTION_NOT_STRING},
    fences=lazy_regex(r"---(?:(?=[\r\n]+---)|(?:\r\n|.)(.*?))[\r\n]---", re.S),
    dialect=yaml_2,
    name_of=_name,
)


def _places(env: Env) -> Iterator[Place]:
    if settings.is_trusted(env):
        yield from _listed_places(env, settings.project_files(env))
    yield from under(start_folder(env), Layer.PROJECT, ".pi/skills")
    yield from under(parents_to_git_root(env, outside_git=True), Layer.PROJECT, ".agents/skills")
    yield from _listed_places(env, [settings.user_file(env)])
    yield from (Place(folder, Layer.USER) for folder in settings.user_folders(env))


def _listed_places(env: Env, files: list[SettingsFile]) -> Iterator[Place]:
    for file in files:
        for path in rules.read_list(env, file).paths:
            yield _place(path, Layer.CONFIGURED)


def _package_places(env: Env) -> Iterator[Place]:
    for package in settings.packages(env):
        yield from (_place(path, Layer.PLUGIN) for path in package.skill_paths())


def _place(path: Path, layer: Layer) -> Place:
    if path.name == SKILL_FILE:
        return Place(path.parent, layer, holds=Holds.ONE_SKILL)
    return Place(path, layer)


def _walk_in(place: Place) -> Walk:
    is_shared = place.path.parent.name == ".agents" and place.layer is not Layer.CONFIGURED
    return _WALK._replace(loose_files=LooseFiles.IN_SUBFOLDERS) if is_shared else _WALK


def _ignore_rules(env: Env) -> OwnRules:
    """It obeys the ignore files in a skills folder and below, but none above."""

    @cache
    def patterns(root: str, steps: tuple[str, ...]) -> list[str]:
        """The ignore patterns of one folder, each made relative to the skills folder."""
        found = [*patterns(root, steps[:-1])] if steps else []
        prefix = "".join(f"{step}/" for step in steps)
        for name in _IGNORE_FILES:
            if os.path.isfile(file := f"{root}/{prefix}{name}"):
                with suppress(OSError):
                    text = Path(file).read_text(encoding="utf-8-sig", errors="replace")
                    found += [sign + prefix + rest for sign, rest in _PATTERN.findall(text)]
        return found

    def verdict(copy: AgentCopy) -> Reason | None:
        root = str(copy.place.path)
        inside = rules.skill_file(copy.path)[len(root) + 1 :].replace(os.sep, "/")
        found = patterns(root, tuple(inside.split("/")[:-1]))
        if not (found and _matcher(tuple(found))(inside)):
            return None
        why = f"an ignore file in or below {env.shorten(root)} lists it"
        return Reason(Verdict.UNSEEN, why, f"look in {', '.join(_IGNORE_FILES)}")

    return verdict


@lru_cache(maxsize=16)
def _matcher(patterns: tuple[str, ...]) -> Callable[[str], bool]:
    return partial(is_ignored, ignore_rules(patterns))


class _OffFreesName(Naming):
    """A skill that is turned off shadows no other, so the next copy of its name is loaded."""

    def claim(self, copy: AgentCopy, blocks: Blocks | None) -> str | None:
        is_off = copy.verdict is Verdict.OFF or (blocks and blocks(copy))
        return None if is_off else super().claim(copy, blocks)


PROFILE = Profile(
    id="pi",
    title="pi",
    evidence=Evidence.RAN,
    version="1.10.0",
    program=Program("pi", "@earendil-works/pi-coding-agent"),
    user_folder=settings.home,
    project_markers=(".pi",),
    project_folders=(".pi/skills",),
    all_places=_places,
    plugins=_package_places,
    walk=_WALK,
    walk_in=_walk_in,
    trust=TrustGate(settings.is_trusted, "start pi in this folder and trust it"),
    parser=_PARSER,
    naming=_OffFreesName(),
    own_rules=_ignore_rules,
    manual_only=ManualOnly(lambda skill: is_true(skill, "disable-model-invocation")),
    listing=lambda env: Listing(XML_ENTRY, escape=html.escape),
    switch=Switch(rules.read_blocks, rules.plan_choice),
    ignored_settings=settings.ignored_files,
    records=f"{__name__}.records",
)
