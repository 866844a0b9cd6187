"""Which of a source's skills are taken, and why each of the others is not."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from skillctl.catalog.names import match_names
from skillctl.catalog.severity import graded_findings
from skillctl.errors import USAGE, SkillctlError, did_you_mean, from_os_error
from skillctl.files.paths import is_below, join, skill_folder
from skillctl.shell import Hint, command_line
from skillctl.skillfile import SKILL_FILE
from skillctl.skillfile.reader import parse_bytes
from skillctl.sources.contents import Renaming, SkillContents, list_contents
from skillctl.sources.index import FoundSkill, SourceIndex
from skillctl.sources.manifests import NestedSource
from skillctl.words import first_few


class LeftOutSkill(NamedTuple):
    name: str
    path: str | None
    """Its folder in the source; None for a name that matches nothing."""
    why: SkillctlError
    asked: bool
    """Whether the user named it and did not get it, or its download failed."""


class SelectedSkill(NamedTuple):
    found: FoundSkill
    contents: SkillContents

    @property
    def nested(self) -> list[str]:
        """The folders of the other skills that it contains."""
        ending = f"/{SKILL_FILE}"
        return sorted(
            path.removesuffix(ending) for path in self.contents.files if path.endswith(ending)
        )


@dataclass
class Selection:
    named: bool
    """Whether the user asked for particular skills."""
    selected: list[SelectedSkill] = field(default_factory=list)
    left_out: list[LeftOutSkill] = field(default_factory=list)
    elsewhere: Sequence[NestedSource] = ()
    warnings: Sequence[SkillctlError] = ()
    excluded: frozenset[str] = frozenset()
    """The names of the skills that stay out even if another needs them."""
    hint_if_empty: str | None = None

    def leave(self, found: FoundSkill, why: SkillctlError, *, fault: bool = True) -> None:
        """Leave a skill out. Without `fault`, that is not an error even if the skill was named."""
        self.left_out.append(LeftOutSkill(found.name, found.path or ".", why, fault and self.named))

    @property
    def refused(self) -> list[LeftOutSkill]:
        """The left-out skills that were asked for by name, or the source's only skill."""
        is_only = not self.selected and len(self.left_out) == 1
        return [item for item in self.left_out if item.asked or is_only]

    @property
    def undecided(self) -> set[str | None]:
        """The paths of the skills that differ and share a name, so that none of them is taken."""
        taken = {chosen.found.name for chosen in self.selected}
        clashing = (item for item in self.left_out if item.why.code == "duplicate-name")
        return {item.path for item in clashing if item.name not in taken}

    def failures(self, source: str) -> list[SkillctlError]:
        """The errors to end with: something named is missing, or nothing can be taken."""
        errors = [
            SkillctlError(why.code, f"{name} is left out: {why.message}", why.hint) if path else why
            for name, path, why, _ in self.refused
        ]
        if errors or self.selected:
            return errors
        if self.left_out:
            message = f"every skill in {source} is left out"
            return [SkillctlError("no-skills", message, self.left_out[0].why.hint)]
        if self.elsewhere:
            message = f"{source} holds no skill itself, but points to other sources"
            command = next((other.command for other in self.elsewhere if other.add), None)
            example = Hint("add one, as in ", command) if command else None
            return [SkillctlError("no-skills", message, example)]
        return [SkillctlError("no-skills", f"there is no skill in {source}", self.hint_if_empty)]


def select(
    index: SourceIndex,
    patterns: Sequence[str] = (),
    locked: Container[str] = (),
    *,
    exclude: Sequence[str] = (),
) -> Selection:
    """Every skill meant for installing, or those that a name, glob, path or plugin matches.

    `locked` has the paths that are already installed, which win among skills of one name.
    `exclude` is matched as the patterns are, and wins over them.
    """
    selection = Selection(named=bool(patterns), hint_if_empty=index.tree.no_skills_hint)
    if patterns:
        wanted = _by_patterns(index, patterns, selection)
    else:
        wanted = _by_default(index.skills, selection)
        selection.elsewhere, selection.warnings = index.elsewhere, index.warnings
    by_name: dict[str, list[SelectedSkill]] = {}
    for found in _without(index, wanted, exclude, selection):
        if failure := index.tree.download_failure(found.path):
            is_fault = selection.named or failure.code != "other-source"
            selection.left_out.append(LeftOutSkill(found.name, found.path, failure, is_fault))
            continue
        try:
            if found.skill.skipped:
                cause = graded_findings(found.skill, ())[0]
                raise SkillctlError("skipped-skill", cause.message, cause.hint)
            chosen = SelectedSkill(found, list_contents(index.tree, found.path))
            by_name.setdefault(found.name, []).append(chosen)
        except (SkillctlError, PermissionError) as error:
            selection.leave(found, from_os_error(error))
    for _, same_name in sorted(by_name.items()):
        _choose_among(same_name, selection, locked)
    return selection


def _without(
    index: SourceIndex, wanted: list[FoundSkill], exclude: Sequence[str], selection: Selection
) -> list[FoundSkill]:
    excluded: dict[str, FoundSkill] = {}
    for pattern in _split_at_commas(index, exclude):
        matches = _matches(index, pattern)
        excluded |= {found.path: found for found in matches}
        if not matches:
            why = _no_match(index, pattern)
            warning = SkillctlError(why.code, f"{why.message} to exclude", why.hint)
            selection.warnings = [*selection.warnings, warning]
    selection.excluded = frozenset(found.name for found in excluded.values())
    for found in wanted:
        if found.path in excluded:
            selection.leave(found, SkillctlError("excluded", "it is excluded"), fault=False)
    return [found for found in wanted if found.path not in excluded]


def renamed(selection: Selection, name: str) -> Selection:
    """The selection with its one skill under another name."""
    if len(selection.selected) > 1:
        names = [chosen.found.name for chosen in selection.selected]
        message = f"--as names one skill, and {len(names)} are selected: {first_few(names)}"
        raise SkillctlError(USAGE, message, f"pick one, as in {command_line('--skill', names[0])}")
    if not selection.selected or selection.selected[0].found.skill.name == name:
        return selection
    found, contents = selection.selected[0]
    contents = replace(contents, renaming=Renaming(found.name, name))
    skill = parse_bytes(contents.read(SKILL_FILE), join(name, SKILL_FILE))
    chosen = SelectedSkill(replace(found, name=name, skill=skill), contents)
    return replace(selection, selected=[chosen])


def _by_default(skills: Sequence[FoundSkill], selection: Selection) -> list[FoundSkill]:
    """Every skill, except those that are held back or that lie inside another selected skill."""
    wanted: list[FoundSkill] = []
    parents: list[FoundSkill] = []
    for found in skills:
        if found.nested and any(_is_installed_with(found, parent) for parent in parents):
            continue
        if found.held_back:
            hint = f"name it with {command_line('--skill', found.name)}"
            selection.leave(found, SkillctlError("held-back", found.held_back, hint))
        else:
            wanted.append(found)
        if not found.skill.skipped:  # A broken SKILL.md must not hide the skills below it.
            parents.append(found)
    return wanted


def _is_installed_with(found: FoundSkill, parent: FoundSkill) -> bool:
    is_published_alone = found.plugin and parent.held_back and not parent.plugin
    return is_below(found.path, parent.path) and not is_published_alone


def _by_patterns(
    index: SourceIndex, patterns: Sequence[str], selection: Selection
) -> list[FoundSkill]:
    wanted: dict[str, FoundSkill] = {}
    for pattern in _split_at_commas(index, patterns):
        matches = _matches(index, pattern)
        usual = [found for found in matches if not (found.held_back or found.nested)]
        wanted |= {found.path: found for found in usual or matches}
        if not matches:
            why = _no_match(index, pattern)
            selection.left_out.append(LeftOutSkill(pattern, None, why, asked=True))
    return list(wanted.values())


def _split_at_commas(index: SourceIndex, patterns: Sequence[str]) -> Iterator[str]:
    """`a,b` stands for two names, unless it matches as it is."""
    for pattern in patterns:
        words = [word.strip() for word in pattern.split(",") if word.strip()]
        is_list = "," in pattern and words and not _matches(index, pattern)
        yield from words if is_list else [pattern]


def _no_match(index: SourceIndex, pattern: str) -> SkillctlError:
    for other in index.elsewhere:
        if pattern == other.name or skill_folder(pattern) == other.path:
            return other.why
    if any(plugin.name == pattern for plugin in index.plugins):
        hint = "add installs only skills; the agent itself installs a whole plugin"
        return SkillctlError("unknown-skill", f"the plugin {pattern} has no skill", hint)
    names = [found.name for found in index.skills] + [nested.name for nested in index.elsewhere]
    hint = did_you_mean(pattern, names) or "add --list shows what it offers"
    if index.tree.commit and pattern == index.tree.source.skill:
        hint = f"{hint} (for a branch or a tag, give {command_line('--ref', pattern)} and no @)"
    message = f"{index.tree.source} has no skill {pattern or 'with an empty name'}"
    return SkillctlError("unknown-skill", message, hint)


def _matches(index: SourceIndex, pattern: str) -> list[FoundSkill]:
    """Try the pattern as a name, a path, a folder's name, a glob, a plugin and a folder above."""
    if named := index.by_name.get(pattern):
        return named
    skills = index.skills
    paths = (skill_folder(pattern), join(index.tree.source.path, skill_folder(pattern)))
    names = set(match_names(pattern, (found.name for found in skills)))
    globbed_paths = set(match_names(paths[0], (found.path for found in skills)))
    return (
        [found for found in skills if pattern and found.path in paths]
        or [found for found in skills if found.path.endswith(f"/{pattern}")]
        or [found for found in skills if found.name in names or found.path in globbed_paths]
        or [found for found in skills if found.plugin and found.plugin.name == pattern]
        or [found for found in skills if paths[0] and any(is_below(found.path, p) for p in paths)]
    )


def _path_option(found: FoundSkill) -> str:
    return command_line("--skill", f"./{found.path}")


def _preference(found: FoundSkill, locked: Container[str]) -> tuple[bool, ...]:
    return (
        found.path not in locked,
        not found.is_shared_build,
        found.in_agent_folder,
        not found.plugin,
    )


def _choose_among(
    same_name: list[SelectedSkill], selection: Selection, locked: Container[str]
) -> None:
    """Take one of the skills that share a name. If the preferred ones differ, none is taken."""
    if len(same_name) == 1:
        selection.selected += same_name
        return
    same_name.sort(key=lambda chosen: (chosen.found.in_agent_folder, chosen.found.path.count("/")))
    first = min(_preference(chosen.found, locked) for chosen in same_name)
    preferred = {
        chosen.contents.content_ids()
        for chosen in same_name
        if _preference(chosen.found, locked) == first
    }
    if len(preferred) > 1:
        for found, _ in same_name:
            message = f"{len(same_name)} skills are named {found.name}, and they differ"
            hint = f"pick one by its path, such as {_path_option(found)}"
            selection.leave(found, SkillctlError("duplicate-name", message, hint))
        return
    best = next(chosen for chosen in same_name if chosen.contents.content_ids() in preferred)
    selection.selected.append(best)
    why = "is the build for .agents/skills" if best.found.is_shared_build else "has the same name"
    if best.found.path in locked and not best.found.is_shared_build:
        why = "is already installed"
    for found in (chosen.found for chosen in same_name if chosen is not best):
        message = f"{best.found.path or '.'} {why} and is taken instead"
        hint = f"pick this one with {_path_option(found)}"
        selection.leave(found, SkillctlError("duplicate-name", message, hint), fault=False)
