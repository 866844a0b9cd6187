"""Release tags: which one `latest` or a range gives, and which is newer than a pin."""

import re
from collections.abc import Iterable, Sequence
from functools import cmp_to_key
from typing import NamedTuple

from skillctl.errors import USAGE, SkillctlError
from skillctl.shell import command_line
from skillctl.state.syntax import LATEST, is_ref
from skillctl.words import first_few, listed

_PLAIN_SERIES = "v"
# A lone number needs its v, or a date such as 2026-01-05 would be a release.
_TAG = re.compile(
    r"(?:(?P<series>.+?)[-_/@])??(?:[vV]|(?=\d+\.\d))(?P<numbers>\d{1,15}(?:\.\d{1,15}){0,2})"
    r"(?:(?:-|(?=[a-z]))(?P<pre>[0-9A-Za-z-]+(?:\.[0-9A-Za-z-]+)*))?(?:\+[0-9A-Za-z.-]+)?",
    re.ASCII,
)
_MOST_SHOWN = 12


class Release(NamedTuple):
    tag: str
    series: str
    """What stands before its version: `kit` for kit-v1.2.0, and `v` for v1.2.0 or 1.2.0."""
    numbers: tuple[int, ...]
    pre_release: str | None

    @property
    def version(self) -> str:
        """As semantic versioning spells it."""
        numbers = ".".join(map(str, (*self.numbers, 0, 0)[:3]))
        return f"{numbers}-{self.pre_release}" if self.pre_release else numbers


def parse_release(tag: str | None) -> Release | None:
    if not (tag and is_ref(tag) and (found := _TAG.fullmatch(tag))):
        return None
    numbers = tuple(map(int, found["numbers"].split(".")))
    return Release(tag, found["series"] or _PLAIN_SERIES, numbers, found["pre"])


def require_range(ref: str) -> None:
    import nodesemver  # Most sources have no range.

    if nodesemver.valid_range(_npm_range(ref), loose=False) is None:
        hint = "give latest, or a range such as ^1.2, ~1.2 or >=1.2,<2"
        raise SkillctlError(USAGE, f'"{ref}" is not a range of versions', hint)


def release_in_range(source: str, ref: str, tags: Sequence[str], series: str | None) -> Release:
    """The newest release that `latest` or a range takes. `series` counts if the ref names none."""
    import nodesemver

    require_range(ref)
    releases = _releases(tags)
    named, _, wanted = ref.rpartition(":")
    known = sorted({release.series for release in releases})
    if not (series := named or series) and len(known) > 1:
        message = f"{source} has several series of releases: {listed(known)}"
        hint = f"name one, as in {command_line('--ref', f'{known[0]}:{wanted}')}"
        raise SkillctlError("ambiguous", message, hint)
    in_series = [release for release in releases if series in (None, release.series)]
    for release in in_series:
        if nodesemver.satisfies(release.version, _npm_range(ref), loose=False):
            return release
    if shown := [release.tag for release in in_series or releases]:
        hint = f"its releases are {first_few(shown, _MOST_SHOWN)}"
    elif tags:
        hint = f"none of its tags is a version: {first_few(list(tags), _MOST_SHOWN)}"
    else:
        hint = "it has no tags; give a branch or a commit, or leave the ref out"
    raise SkillctlError("unknown-ref", f"{source} has no release that meets {ref}", hint)


def newer_release(current: Release, tags: Sequence[str]) -> Release | None:
    """The newest release of its series, if that is newer. A pre-release is never offered."""
    offered = (one for one in _releases(tags) if one.series == current.series)
    newest = next((release for release in offered if not release.pre_release), None)
    if newest is None:
        return None
    # A tag such as v1 moves along with v1.2.3, so compare only as many numbers as it has.
    numbers, own = (*newest.numbers, 0, 0)[: len(current.numbers)], current.numbers
    return newest if numbers > own or (numbers == own and current.pre_release) else None


def range_from(release: Release, old: str) -> str:
    """A range that starts at the release: a `~` range if the old one was, and otherwise `^`."""
    series, colon, wanted = old.rpartition(":")
    return f"{series}{colon}{'~' if wanted.startswith('~') else '^'}{release.version}"


def has_releases(tags: Iterable[str]) -> bool:
    return any(map(parse_release, tags))


def _npm_range(ref: str) -> str:
    wanted = ref.rpartition(":")[2]
    return "*" if wanted == LATEST else wanted.replace(",", " ")


def _releases(tags: Iterable[str]) -> list[Release]:
    """The releases, newest first. A moving tag such as v1 is left out if v1.2.3 exists."""
    import nodesemver

    def compare(one: Release, other: Release) -> int:
        return int(nodesemver.compare(one.version, other.version, loose=False))

    parsed = filter(None, map(parse_release, tags))
    releases = [one for one in parsed if nodesemver.parse(one.version, loose=False)]
    moving = {
        (release.series, release.numbers[:length])
        for release in releases
        if not release.pre_release
        for length in range(1, len(release.numbers))
    }
    fixed = (one for one in releases if (one.series, one.numbers) not in moving)
    return sorted(fixed, key=cmp_to_key(compare), reverse=True)
