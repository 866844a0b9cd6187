"""Patterns as in a `.gitignore`, which may be a stranger's.

A pattern is matched one name at a time, by `fnmatch`. pathspec cannot do this job. Its regular
expressions take exponential time for many wildcards, and its re2 backend fails on a name that is
not UTF-8. With either backend it misses files that git ignores, such as `a1` for `a[[:digit:]]`,
so a private file would be published.
"""

import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from skillctl.patterns import lazy_regex

_ANY_FOLDERS = "**"
_WILDCARD = lazy_regex(r"[*?\[]")
_TRAILING_SPACES = lazy_regex(r"((?:\\.|[^\\ ]| ++(?=[^ ]))*+) *", re.DOTALL)
_SPECIAL = lazy_regex(r"\\(.)|\[([!^]?+)(\]?+(?:\[:\w+:\]|\\.|[^\]])*+)\]|\[", re.DOTALL)
_CLASSES = {
    "alnum": "a-zA-Z0-9",
    "alpha": "a-zA-Z",
    "blank": " \t",
    "digit": "0-9",
    "lower": "a-z",
    "space": " \t\n\r",
    "upper": "A-Z",
    "xdigit": "0-9a-fA-F",
}


class Rule(NamedTuple):
    """One line of an ignore file."""

    globs: tuple[str, ...]
    """One for each name in a path."""
    ignores: bool
    """False for an exception, which starts with `!`."""
    folders_only: bool
    spans_folders: bool = False
    """Whether a wildcard matches slashes too. In git it never does."""

    def matches(self, path: str) -> bool:
        """Whether it names this very path. A folder's path ends in a slash."""
        if self.folders_only and not path.endswith("/"):
            return False
        names = path.removesuffix("/").split("/")
        if not (self.spans_folders or fnmatchcase(names[-1], self.globs[-1])):
            return False
        reached = {0}  # The possible counts of names that the globs so far have matched.
        for glob in self.globs:
            if glob == _ANY_FOLDERS:
                reached = set(range(min(reached), len(names)))
            elif self.spans_folders and _WILDCARD.search(glob):
                spans = ((n, end) for n in reached for end in range(n + 1, len(names) + 1))
                reached = {end for n, end in spans if fnmatchcase("/".join(names[n:end]), glob)}
            else:
                reached = {n + 1 for n in reached if n < len(names) and fnmatchcase(names[n], glob)}
            if not reached:
                return False
        return len(names) in reached


def ignore_rules(lines: Iterable[str]) -> list[Rule]:
    return [rule for line in lines if (rule := _parse(line))]


def spanning_rule(glob: str) -> Rule:
    """The rule for a glob of a whole path, in which `*` matches slashes too."""
    *folders, name = glob.split("/")
    globs = (*folders, "*" if name == _ANY_FOLDERS else name)
    return Rule(globs, ignores=True, folders_only=False, spans_folders=True)


def is_ignored(rules: Sequence[Rule], path: str) -> bool:
    """The last rule that names a path decides, and an ignored folder takes all below it."""
    return any(
        next((rule.ignores for rule in reversed(rules) if rule.matches(step)), False)
        for step in (*folders_above(path), path)
    )


def folders_above(path: str) -> list[str]:
    """From the top down, each ending in a slash: a/ and a/b/ for a/b/c."""
    return [path[: slash.end()] for slash in re.finditer("/", path.removesuffix("/"))]


def rule_for(path: str) -> str:
    """The line that names exactly this path. No line can hold a line break, so `?` stands in."""
    return "/" + re.sub(r"[\r\n]", "?", re.sub(r"[\\*?\[ ]", r"\\\g<0>", path))


def _parse(line: str) -> Rule | None:
    """None for a comment, a blank line or a malformed pattern, which git passes over too."""
    trimmed = _TRAILING_SPACES.fullmatch(line.removesuffix("\r"))
    if trimmed is None or line.startswith("#"):
        return None
    pattern = trimmed[1].removeprefix("!").removesuffix("/")
    if not pattern:
        return None
    try:
        globs = [_as_glob(name) for name in pattern.removeprefix("/").split("/")]
    except (KeyError, ValueError):
        return None
    if globs[-1] == _ANY_FOLDERS:
        globs.append("*")
    if "/" not in pattern:
        globs.insert(0, _ANY_FOLDERS)
    return Rule(tuple(globs), not line.startswith("!"), trimmed[1].endswith("/"))


def _as_glob(name: str) -> str:
    """Git's escapes and character classes, as `fnmatch` spells them."""

    def respell(found: re.Match[str]) -> str:
        escaped, negation, members = found.groups()
        if escaped:
            return f"[{escaped}]" if escaped in "*?[" else escaped
        if members is None:
            raise ValueError("a bracket is not closed")
        members = re.sub(r"\[:(\w+):\]|\\(.)", lambda part: part[2] or _CLASSES[part[1]], members)
        return f"[{'!' if negation else ''}{members}]"

    return _ANY_FOLDERS if re.fullmatch(r"\*\*+", name) else _SPECIAL.sub(respell, name)
