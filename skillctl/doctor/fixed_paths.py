"""Paths in a body or a hook that take for granted where the skill is kept."""

import os
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from pathlib import PurePath
from typing import NamedTuple

from skillctl.doctor.folders import PLUGIN_FOLDER
from skillctl.doctor.intent import is_consulted, is_placeholder, is_run_by_interpreter
from skillctl.doctor.linted_skill import LintedSkill
from skillctl.patterns import lazy_regex
from skillctl.skillfile import SKILL_FILE

_IN_PLUGIN = lazy_regex(r"_PLUGIN_ROOT\}?\"?/([\w.][\w./-]*+)")
_PLUGIN_VARIABLE = lazy_regex(r"\$\{?(?:CLAUDE|CODEX|CURSOR|COPILOT|DROID)\Z")
_ABOUT_PLUGINS = lazy_regex(r"plugin\.json|hooks\.json|\.mcp\.json")

# A path is found from its middle, which is much quicker than from its start.
_IN_SKILLS_FOLDER = lazy_regex(r"skills[/\\](?P<name>[\w-]++)(?P<inner>(?:[/\\][\w.-]*+)*+)")
_BACK_TO_START = lazy_regex(r"[^\s`'\"(\[=|;*,]*+")
_HOME = lazy_regex(r"\A(?:~|\$HOME|\$\{HOME\}|%USERPROFILE%|\$env:USERPROFILE)/")
_CODEX_HOME = lazy_regex(r"\A\$\{?CODEX_HOME\}?/")
_PROJECT = lazy_regex(r"\A(?:\$\{?CLAUDE_PROJECT_DIR\}?|\.)/")
_PLAIN_PATH = lazy_regex(r"(?:[A-Z]:)?/?(?:\.?\w[\w.@-]*/)*")
_IN_SOMEONES_HOME = lazy_regex(r"/(?:Users|home|mnt)/[\w.-]++(?:/[\w.-]++)++")
_ENTERS = lazy_regex(r"(?:\bcd +|=)[\"']?\Z")
# The line installs the skill, looks for it, or only says where it may be.
_NOT_RELIED_ON = lazy_regex(
    r"\b(?:ln|mkdir|rm|find|git (?:clone|add)|test -\w|e\.g|for example|such as|typically|usually"
    r"|fall(?:s|ing)? ?back|if installed|installed (?:at|in|to|under))\b|\[ -\w |\|\| *\S*skills"
    r"|\bif (?:\S+ ){0,4}(?:exists|present|has an?)\b|# or\b",
    re.I,
)


class FixedPath(NamedTuple):
    written: str
    start: int
    relative: str | None
    """The same file from the skill's folder, if it is there."""


def is_in_hook(subject: LintedSkill, offset: int) -> bool:
    hooks = subject.skill.entries.get("hooks")
    return hooks is not None and hooks.start <= offset < hooks.end


def _matches(subject: LintedSkill, pattern: re.Pattern[str]) -> Iterator[re.Match[str]]:
    if hooks := subject.skill.entries.get("hooks"):
        yield from pattern.finditer(subject.text, hooks.start, hooks.end)
    yield from pattern.finditer(subject.text, subject.skill.frontmatter.body_start)


def paths_into_no_plugin(subject: LintedSkill) -> Iterator[FixedPath]:
    """Paths that start at a plugin's root, in a skill that is not loaded from a plugin."""
    text = subject.text
    for found in _matches(subject, _IN_PLUGIN):
        variable = _PLUGIN_VARIABLE.search(text, max(found.start() - 12, 0), found.start())
        path = found[1].rstrip(".")
        if not variable or is_placeholder(path) or _is_in_plugin(subject, path):
            continue
        if is_in_hook(subject, found.start()) and subject.exists(path):
            continue  # For a skill's own hooks, Claude Code sets the variable to its folder.
        inner = path.removeprefix(f"skills/{os.path.basename(subject.skill.folder)}/")
        relative = inner if subject.exists(inner) else None
        if _is_relied_on(subject, found.start()) and (relative or not _ABOUT_PLUGINS.search(text)):
            written = text[variable.start() : found.start(1)].replace('"', "") + path
            yield FixedPath(written, variable.start(), relative)


def _is_in_plugin(subject: LintedSkill, path: str) -> bool:
    """Whether the skill lies in a plugin. An installed skill needs both a manifest and the file
    above it, because a plugin's repository can also have other people's skills installed."""
    for _, folder, listing in subject.folders.up_to_repository(subject.skill.folder):
        has_manifest = any(PLUGIN_FOLDER.fullmatch(name) for name, _ in listing.subfolders)
        has_file = subject.exists(path, folder)
        if subject.skills_folder:
            if has_manifest and has_file:
                return True
        elif has_manifest or (has_file and folder != subject.real):
            return True
    return False


def paths_to_another_place(subject: LintedSkill) -> Iterator[FixedPath]:
    """Paths that look for a file of this skill, or of a sibling skill, in the wrong place."""
    by_file: dict[tuple[str, bool], list[FixedPath]] = {}
    for path in (*_through_skills_folders(subject), *_through_homes(subject)):
        by_file.setdefault((path.relative or "", is_in_hook(subject, path.start)), []).append(path)
    for (relative, _), paths in by_file.items():
        # A body that gives several places for one file lets the model try each.
        written, *others = {path.written for path in paths}
        if others or _leads_somewhere(subject, written):
            continue
        if subject.exists(relative):
            yield from islice((path for path in paths if _is_relied_on(subject, path.start)), 1)


def paths_to_no_file(subject: LintedSkill) -> Iterator[FixedPath]:
    """Scripts that are run through a skills folder, and that are in no skill here."""
    needed = {need.name for need in subject.missing_needs}  # `missing-skill` names those.
    for written, start, relative in _through_skills_folders(subject):
        if not relative or subject.exists(relative) or is_placeholder(written):
            continue
        is_others = relative.startswith("../")
        if is_others and (not subject.skills_folder or relative.split("/")[1] in needed):
            continue
        is_run = is_run_by_interpreter(subject.text, start) and os.path.splitext(relative)[1]
        if is_run and not _leads_somewhere(subject, written) and _is_relied_on(subject, start):
            yield FixedPath(written, start, None)


def paths_from_another_name(subject: LintedSkill) -> Iterator[FixedPath]:
    """Such as `react/form.md`, in a skill that is installed as `acme-react`."""
    folder = os.path.basename(subject.skill.folder)
    installed_as = folder if subject.skills_folder else subject.skill.name
    # Where the skill is installed, `link-escapes` names a path that starts with `..`.
    start = r"(?:\./)?" if subject.skills_folder else r"(?:\.\.?/)?"
    for name in sorted(_names(subject) - {installed_as}):
        if f"{name}/" not in subject.text or subject.exists(name):
            continue
        pattern = re.compile(rf"(?<![\w./@$}}\\-]){start}{re.escape(name)}/([\w./-]+\.\w+)")
        for found in _matches(subject, pattern):
            is_here = subject.exists(found[1]) and found[1] != SKILL_FILE
            if is_here and _is_relied_on(subject, found.start()):
                yield FixedPath(found[0], found.start(), found[1])


def _names(subject: LintedSkill) -> set[str]:
    """The names that the skill's author may have given its folder."""
    names = {subject.skill.name, os.path.basename(subject.skill.folder)}
    if subject.skills_folder:
        names.add(os.path.basename(subject.real))
        if subject.managed:
            locked = subject.managed.locked
            at_source = locked.source if locked.path in ("", ".") else locked.path
            names.add(PurePath(at_source).name.removesuffix(".git"))
    return names - {""}


def _is_former_name(subject: LintedSkill, name: str, inner: str) -> bool:
    """Whether a path through a skill that is not here ends in one of this skill's files."""
    if not inner or is_placeholder(name) or subject.exists(f"../{name}"):
        return False
    own = set(subject.skill.name.split("-"))
    words = set(name.split("-"))
    return (words <= own or own <= words) and subject.exists(inner)


def _through_skills_folders(subject: LintedSkill) -> Iterator[FixedPath]:
    text = subject.text
    for found in _matches(subject, _IN_SKILLS_FOLDER):
        middle, name = found.start(), found["name"]
        head = _BACK_TO_START.match(text[max(middle - 200, 0) : middle][::-1])
        start = middle - (head.end() if head else 0)
        if not _is_one_place(text[start:middle]):
            continue
        written = text[start : found.end()].rstrip("./")
        inner = found["inner"].replace("\\", "/").rstrip(".").strip("/")
        if inner == SKILL_FILE:  # Such a path mostly names a skill, or says where to install it.
            continue
        is_entered = _ENTERS.search(text, max(start - 10, 0), start)
        if name not in _names(subject) and not _is_former_name(subject, name, inner):
            if inner and (is_entered or not _is_cited(subject, start, written, f"{name}/{inner}")):
                yield FixedPath(written, start, f"../{name}/{inner}")
        elif inner or is_entered:
            yield FixedPath(written, start, inner or ".")


def _is_cited(subject: LintedSkill, start: int, written: str, target: str) -> bool:
    """Whether a path into another skill only says where something is kept.

    That is a folder, or a path from a repository's root that nobody is told to run or read.
    """
    if os.path.isdir(os.path.join(subject.real, "..", target)):
        return True
    text = subject.text
    is_used = is_run_by_interpreter(text, start) or is_consulted(text, start)
    return written[0].isalpha() and not is_used


@lru_cache
def _is_one_place(folder: str) -> bool:
    """Whether a folder is fixed: not a URL, a placeholder or a variable that the body may set."""
    rest = _PROJECT.sub("", _HOME.sub("", _plain(folder)))
    return bool(_PLAIN_PATH.fullmatch(rest)) and not is_placeholder(rest)


def _plain(written: str) -> str:
    return _CODEX_HOME.sub("~/.codex/", written.replace("\\", "/"))


def _through_homes(subject: LintedSkill) -> Iterator[FixedPath]:
    """Paths into someone's home, such as /Users/NAME/code/demo/scripts/go.py in the skill demo."""
    for found in _matches(subject, _IN_SOMEONES_HOME):
        written = found[0].rstrip(".")
        place, _, inner = written.partition(f"/{subject.skill.name}/")
        if "/" in inner and not place.endswith("/skills"):
            yield FixedPath(written, found.start(), inner)


def _leads_somewhere(subject: LintedSkill, written: str) -> bool:
    """Whether a fixed path works here.

    None does for a skill that is not installed, since the skill may be put anywhere.
    """
    root, env = subject.skills_folder, subject.snapshot.env
    path = _plain(written)
    if not root:  # It may still be installed, for an agent that skillctl does not know.
        owner = os.path.basename(os.path.dirname(os.path.dirname(subject.skill.folder)))
        return owner.startswith(".") and path.startswith(f"{owner}/skills/")
    if home := _HOME.match(path):
        return os.path.exists(f"{env.home}/{path[home.end() :]}")
    if os.path.isabs(path):
        return os.path.exists(path)
    # An agent runs in a project, so a relative path does not reach the user's own skills.
    project = os.path.dirname(os.path.dirname(root))
    is_users = project in (str(env.home), str(env.home / ".config"))
    return not is_users and os.path.exists(os.path.join(project, _PROJECT.sub("", path)))


def _is_relied_on(subject: LintedSkill, offset: int) -> bool:
    start, end = subject.line_around(offset)
    return not _NOT_RELIED_ON.search(subject.text, max(start, offset - 200), min(end, offset + 200))
