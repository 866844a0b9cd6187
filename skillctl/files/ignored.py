"""Which of a skill's files git ignores, apart from any rule that ignores the whole skill.

`git check-ignore` cannot tell: below an ignored folder, it looks at no other rule. So git is asked
where a repository's rules are and what it tracks, and the rules are matched here.
"""

import os
import re
import stat
from collections.abc import Callable, Collection, Iterable
from functools import cache, lru_cache
from pathlib import Path

from skillctl import fs
from skillctl.env import git_root
from skillctl.errors import access_hint
from skillctl.files.spelling import composed, forms_of
from skillctl.gitignore import Rule, folders_above, ignore_rules, rule_for
from skillctl.local_git import Repository, repository_at, tracked_paths
from skillctl.patterns import lazy_regex
from skillctl.skillfile import SKILL_FILE

IGNORE_FILE = ".gitignore"
_ANY_NAME = "\x01.\x01"
"""A rule that matches this name is meant for every name."""
_ADDED_START = b"\n# Private files, listed by skillctl\n"
_ADDED_END = b"\n# End of private files\n"
HIDE_ALL = b"\n# skillctl made this folder in place of a link\n/*\n"
_ADDED = lazy_regex(rb"%s(?:/.*\n)*/.*%s|%s" % (_ADDED_START, _ADDED_END, re.escape(HIDE_ALL)))

Reader = Callable[[str], bytes | None]
"""The bytes of a skill's file by its relative path, or None if it is no regular file."""
_Rules = list[tuple[str, Rule]]
"""Each rule with its folder, relative to the repository's root. The last match wins."""


def ignored_among(folder: Path | None, paths: Iterable[str], read: Reader) -> set[str]:
    """The paths that git would ignore if the skill were at `folder`.

    With no folder, or outside a repository, only the skill's own `.gitignore` files count. A rule
    holds for each Unicode form of a name, since git on macOS sees another form than the disk has.
    """
    forms = {path: forms_of(path) for path in paths}
    ignored = _ignored_as_spelled(folder, set().union(*forms.values()), read)
    return {path for path in forms if forms[path] & ignored}


def _ignored_as_spelled(folder: Path | None, paths: Iterable[str], read: Reader) -> set[str]:
    if not (paths := list(paths)):
        return set()
    real = Path(os.path.realpath(folder)) if folder else None
    top = git_root(real) if real else None
    while top and (top / ".git").is_dir() and not (top / ".git/HEAD").exists():
        top = git_root(top.parent) if top.name else None  # Git too passes over a stray `.git`.
    if real is None or top is None:
        return set(filter(_Matcher(None, "", read).ignores, paths))
    repository = repository_at(top)
    skill = "".join(f"{name}/" for name in real.relative_to(repository.top).parts)
    named = set(filter(_Matcher(repository, skill, read).ignores, paths))
    # Ask about the parent folder, so that one cached git call covers all the skills in it.
    tracked = tracked_paths(repository, "".join(folders_above(skill)[-1:])) if named else ()
    return {path for path in named if not any(f in tracked for f in forms_of(skill + path))}


class _Matcher:
    def __init__(self, repository: Repository | None, skill: str, read: Reader) -> None:
        self._skill, self._read = skill, read
        self._folds_case = bool(repository and repository.ignores_case)
        self._matches = cache(self._matches_uncached)
        rules: _Rules = []
        if repository:
            for file in repository.exclude_files:
                rules += self._parse("", _read_rules(Path(os.path.realpath(file))))
            for above in ("", *folders_above(skill)) if skill else ():
                rules += self._parse(above, _read_rules(repository.top / above / IGNORE_FILE))
        rules += self._parse(skill, read(IGNORE_FILE))
        if any(self._verdict(rules, step) for step in _steps(skill + SKILL_FILE)):
            rules = [rule for rule in rules if not self._ignores_whole_skill(*rule)]
        self._rules_in = {"": rules}

    def ignores(self, path: str) -> bool:
        return any(map(self._matches, _steps(path)))

    def _matches_uncached(self, path: str) -> bool:
        rules = self._rules_in[""]
        for folder in folders_above(path):
            if folder not in self._rules_in:
                own = self._parse(self._skill + folder, self._read(folder + IGNORE_FILE))
                self._rules_in[folder] = rules + own
            rules = self._rules_in[folder]
        return self._verdict(rules, self._skill + path)

    def _ignores_whole_skill(self, base: str, rule: Rule) -> bool:
        """Whether a rule ignores the whole skill: every name in it, or its SKILL.md."""
        anything = self._skill + _ANY_NAME + ("" if base == self._skill else "/")
        return any(
            self._verdict([(base, rule)], path) for path in (anything, self._skill + SKILL_FILE)
        )

    def _verdict(self, rules: _Rules, path: str) -> bool:
        for base, rule in reversed(rules):
            inner = path[len(base) :] if path.startswith(base) else ""
            if inner and rule.matches(inner.lower() if self._folds_case else inner):
                return rule.ignores
        return False

    def _parse(self, base: str, data: bytes | None) -> _Rules:
        text = (data or b"").decode("utf-8-sig", errors="surrogateescape")
        return [(base, rule) for rule in _rules_of(text.lower() if self._folds_case else text)]


@lru_cache(maxsize=64)
def _rules_of(text: str) -> list[Rule]:
    return ignore_rules(text.split("\n"))


def _read_rules(file: Path) -> bytes | None:
    try:
        return file.read_bytes() if stat.S_ISREG(file.lstat().st_mode) else None
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise fs.damaged(file, str(error.strerror), access_hint()) from None


def _steps(path: str) -> list[str]:
    return [*folders_above(path), path]


def rules_to_keep_ignored(
    folder: Path, private: Collection[str], others: Collection[str], read: Reader
) -> dict[str, bytes]:
    """The `.gitignore` files that a skill needs, for git to ignore its private files at `folder`.

    A folder that holds none of the `others` gets one rule for all its files.
    """
    shared = {above for path in others for above in folders_above(path)}
    paths = {
        next((above for above in folders_above(path) if above not in shared), path)
        for path in private
    }
    lines: dict[str, list[str]] = {}
    ignored = _ignored_as_spelled(folder, {*paths, *map(composed, paths)}, read)
    for path in sorted(path for path in paths if not {path, composed(path)} <= ignored):
        # The nearest `.gitignore` overrides the others, so the rule goes there.
        above = (inner for inner in reversed(folders_above(path)) if read(inner + IGNORE_FILE))
        nearest = next(above, "")
        inner = path.removeprefix(nearest)
        # Git on macOS composes a file's name, and not the rule.
        lines.setdefault(nearest, []).extend(map(rule_for, sorted({inner, composed(inner)})))
    files = {}
    for nearest, rules in lines.items():
        if (before := read(nearest + IGNORE_FILE)) is None:
            rules.append(rule_for(IGNORE_FILE))
        block = _ADDED_START + os.fsencode("\n".join(rules)) + _ADDED_END
        files[nearest + IGNORE_FILE] = (before or b"") + block
    return files


def without_added_rules(path: str, data: bytes) -> bytes:
    """A file's bytes without the ignore rules that skillctl adds, which do not count as an edit."""
    return _ADDED.sub(b"", data) if path.rpartition("/")[2] == IGNORE_FILE else data
