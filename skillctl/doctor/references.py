"""The files that a body links to or names, and what stands at each on the disk."""

import html
import os
import posixpath
import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Literal, NamedTuple
from urllib.parse import unquote

from skillctl.doctor.linted_skill import LintedSkill
from skillctl.files.spelling import composed
from skillctl.patterns import lazy_regex

USUAL_FOLDERS = ("scripts", "references", "assets")

_LINK = lazy_regex(
    r"""\]\( *(?:<([^<>\n]{1,300})>|([^\s()<>]{1,300}+))(?: +["'][^\n)]{0,300})? *\)"""
)
_DEFINITION = lazy_regex(r"\]: +([^\s<>]{1,300}+)(?=[ \t]*(?:[\"'\n]|\Z))")
_ATTRIBUTE = lazy_regex(r"""<(?:a|img)\b[^<>]{0,300}?\b(?:href|src)=["']([^"'\n]{1,300})["']""")
_ESCAPE = lazy_regex(r"\\(?=[_*()\[\]])")
_URL_OR_ROOTED = lazy_regex(r"[A-Za-z][\w+.-]*:|[#/~\\]|www\.")
# A path is found from its first dot or slash, which is much quicker than from its start.
_PATH_END = lazy_regex(r"\.\w[\w.\u0300-\u036f-]*+")  # The range holds the combining accents.
_PATH_START = lazy_regex(r"[\w./\u0300-\u036f-]*+")
_OWN_FOLDER = lazy_regex(r"(?:\$\{?(?:CLAUDE_)?SKILL_(?:DIR|ROOT)\}?|\{baseDir\})\Z")
_GLOB_OR_LABEL = lazy_regex(r"[{<$%]|\*[.\w]|`?\]\(")
# Chinese, Japanese and Korean put no space between a path and the words around it.
_AMID_WORDS = lazy_regex(
    r"(?:[\u2e80-\ud7af]+(?=[A-Za-z]|\.\.?/))?"
    r"(.*?\.(?:md|txt|py|sh|js|ts|json|ya?ml))(?:[\u2e80-\ud7af]|\Z)"
)
_ENTITY = lazy_regex(r"&\w+;")
# After one of these, a path is only the tail of a URL, a variable or an option.
_NOT_BEFORE = "/\\$~@%}>*:="

PathStatus = Literal["exact", "other case", "missing", "outside", "behind link"]
"""A path is "behind link" only in a workspace, where no link is followed."""


class Reference(NamedTuple):
    written: str
    start: int
    is_link: bool
    """A Markdown link's target; otherwise a path in the running text or in code."""
    path: str
    """Relative to the skill's folder, and normalised."""
    status: PathStatus
    on_disk: str
    """The path as its files are really spelled."""
    anchored: bool
    """It follows a variable that stands for the skill's folder."""


def find_references(subject: LintedSkill) -> list[Reference]:
    """Every link and path in the body, including those that are only examples."""
    text, body_start = subject.text, subject.skill.frontmatter.body_start

    @cache
    def look_up(written: str) -> tuple[str, PathStatus, str]:
        return _look_up(subject, _decoded(written))

    references = []
    for target, start in _link_targets(text, body_start):
        if not _URL_OR_ROOTED.match(target) and (path := re.split(r"[#?]|:\d+$", target)[0]):
            references.append(Reference(path, start, True, *look_up(path), anchored=False))
    taken = {link.start for link in references}
    # Most words with a dot in them are code, so a path must start like one of the skill's own.
    own = {".", *USUAL_FOLDERS, *_listing(subject, subject.real)[1]}
    for path, start, anchored in _mentions(text, body_start):
        may_be_own = anchored or composed(path.partition("/")[0]).lower() in own or ".." in path
        if may_be_own and start not in taken:
            references.append(Reference(path, start, False, *look_up(path), anchored=anchored))
    return references


def _decoded(written: str) -> str:
    plain = _ENTITY.sub(lambda entity: html.unescape(entity[0]), _ESCAPE.sub("", written))
    return posixpath.normpath(unquote(plain))


def _link_targets(text: str, start: int) -> Iterator[tuple[str, int]]:
    for link in _LINK.finditer(text, start):
        group = link.lastindex or 0
        label = text.rfind("[", max(link.start() - 300, 0), link.start())
        escaped = text.endswith("\\", 0, label) and not text.endswith("\\]", 0, link.start())
        if label >= 0 and not escaped:
            yield link[group], link.start(group)
    for link in _ATTRIBUTE.finditer(text, start):
        yield link[1], link.start(1)
    for link in _DEFINITION.finditer(text, start):
        if re.search(r"\n {0,3}\[[^\]^\n]+\Z", text[max(link.start() - 100, 0) : link.start()]):
            yield link[1], link.start(1)


def _mentions(text: str, body_start: int) -> Iterator[tuple[str, int, bool]]:
    """Each word that looks like a path, its offset, and whether it is anchored."""
    # Slashes are read as dots, since `re` finds one character far sooner than either of two.
    for found in _PATH_END.finditer(text.replace("/", "."), body_start):
        middle, end = found.span()
        head = _PATH_START.match(text[max(middle - 200, body_start) : middle][::-1])
        start = middle - (head.end() if head else 0)
        written = text[start:end].rstrip("./-")
        if end - start > 300 or _GLOB_OR_LABEL.match(text, end):
            continue
        if not written.isascii() and (inner := _AMID_WORDS.match(written)):
            written, start = inner[1], start + inner.start(1)
        if written.startswith("/"):
            if _OWN_FOLDER.search(text, max(start - 20, 0), start):
                yield written[1:], start + 1, True
        elif start == 0 or text[start - 1] not in _NOT_BEFORE or text[start - 2 : start] == "**":
            yield written, start, False


def _look_up(subject: LintedSkill, path: str) -> tuple[str, PathStatus, str]:
    """The path, its status and its spelling on disk. Case counts on every file system.

    Unicode form counts on none, since a skill is committed and installed with composed names.
    """
    real, steps = subject.real, path.split("/") if path != "." else []
    if steps[:2] == ["..", os.path.basename(real)]:
        steps = steps[2:]
    if steps[:1] == [".."]:
        return path, "outside", ""
    spelled = []
    for step in steps:
        entries, by_lower = _listing(subject, real)
        name = step if step in entries else by_lower.get(composed(step).lower())
        if name is None:
            return path, "missing", ""
        if subject.in_workspace and name in subject.snapshot.cache.folder(real).links:
            return path, "behind link", ""
        spelled.append(name)
        real = entries[name]
    on_disk = "/".join(spelled)
    is_exact = composed(on_disk) == composed("/".join(steps))
    return path, "exact" if is_exact else "other case", on_disk


@lru_cache
def _listing(subject: LintedSkill, real: str) -> tuple[dict[str, str], dict[str, str]]:
    """A folder's real paths by name, without dangling links, and its names by their lower case."""
    folder = subject.snapshot.cache.folder(real)
    entries = {name: f"{real}{os.sep}{name}" for name in folder.files}
    for name in () if subject.in_workspace else folder.links:
        if name in entries and not os.path.exists(entries[name]):
            del entries[name]
    entries.update(folder.subfolders)
    return entries, {composed(name).lower(): name for name in sorted(entries)}
