"""The facts about one skill's change."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import NamedTuple

from skillctl.agents.shared.verdict import ENABLED, Verdict
from skillctl.catalog.capabilities import Capabilities, hosts_in
from skillctl.catalog.downloads import without_credentials
from skillctl.catalog.licences import Licence, LicenceChange, find_licence, licence_change
from skillctl.files.compare import Edits
from skillctl.files.paths import is_below
from skillctl.review.versions import Pair, Version
from skillctl.state.lock import EVERY_AGENT, LockEntry

_SHOWN_APART = {"name", "description", "license", "allowed-tools", "hooks"}


class Kind(StrEnum):
    ADDED = "added"
    REMOVED = "removed"
    RENAMED = "renamed"
    """Its name or its folder has changed."""
    UPDATED = "updated"
    """It is locked at another version, or from another source."""
    CHANGED = "changed"


class Alert(StrEnum):
    """A way in which a skill and its lock entry do not fit together."""

    SAME_COMMIT = "same-commit"
    """Its hashes have changed, and its commit has not."""
    EDITED = "edited"
    """Its committed files are not those that the lock records."""


class Origin(NamedTuple):
    source: str
    path: str
    ref: str | None
    commit: str | None
    tag: str | None
    version: str | None
    sha256: str | None


class Identity(NamedTuple):
    """A skill's name and origin on one side."""

    name: str
    path: str
    description: str | None
    origin: Origin | None
    limit: str | None
    """The agents that it is installed for, if not all."""


class AgentChange(NamedTuple):
    before: Verdict
    after: Verdict

    @property
    def starts(self) -> bool:
        return self.after in ENABLED and self.before not in ENABLED

    @property
    def stops(self) -> bool:
        return self.before in ENABLED and self.after not in ENABLED


@dataclass(frozen=True)
class SkillChange:
    before: Identity | None
    after: Identity | None
    is_published: bool
    unknown: Mapping[str, str]
    """For "before" or "after", why the skill's files there are not known."""
    alerts: tuple[Alert, ...]
    patch: Kind | None
    patch_file: str
    patched_paths: tuple[str, ...]
    agents: Mapping[str, AgentChange]
    capabilities: Capabilities = Capabilities()  # noqa: RUF009
    """The capabilities that the skill has gained; all of them if its earlier files are unknown."""
    changed_scripts: tuple[str, ...] = ()
    other_hosts: tuple[str, ...] = ()
    """Hosts that are new in the skill's text and are not listed in `capabilities`."""
    licence: LicenceChange | None = None
    fields: tuple[str, ...] = ()
    """The other keys of its frontmatter that have changed."""
    files: Edits = field(default_factory=Edits)
    private_files: int = 0
    """How many private files have changed. They are never named."""
    copies: tuple[str, ...] = ()
    """Other folders with the same files, and the same change."""

    @property
    def latest(self) -> Identity:
        found = self.after or self.before
        assert found
        return found

    @property
    def kind(self) -> Kind:
        before, after = self.before, self.after
        if not (before and after):
            return Kind.ADDED if after else Kind.REMOVED
        if before.path != after.path or (before.name != after.name and not self.unknown):
            return Kind.RENAMED
        is_moved = before.origin and after.origin and before.origin != after.origin
        return Kind.UPDATED if is_moved else Kind.CHANGED

    @property
    def has_other_source(self) -> bool:
        old, new = (
            side and side.origin and side.origin.source for side in (self.before, self.after)
        )
        return bool(self.before and self.after and old != new)

    @property
    def has_new_description(self) -> bool:
        old, new = (side and side.description for side in (self.before, self.after))
        return None not in (old, new) and old != new

    @property
    def weight(self) -> tuple[object, ...]:
        """A sort key. The change that needs the closest review has the greatest weight."""
        new = self.capabilities
        facts = (
            self.alerts or self.unknown,
            new.downloads,
            new.hooks or new.commands,
            self.has_other_source or self.private_files,
            new.tools or new.scripts or new.hosts,
            self.changed_scripts or self.patch,
            self.kind is Kind.ADDED,
            self.kind is Kind.REMOVED,
            self.agents,
            self.licence,
            self.other_hosts,
            self.kind is Kind.RENAMED,
            self.has_new_description or self.fields,
        )
        return tuple(map(bool, facts))


def skill_changes(pairs: Iterable[Pair]) -> list[SkillChange]:
    """The changes, most important first. An agent's copy of a skill is reported with the skill."""
    same: dict[object, list[Pair]] = {}
    for pair in sorted(
        pairs, key=lambda pair: not any(version and version.locked for version in pair)
    ):
        key = tuple(
            version and (version.name, frozenset(version.files.items()) or version.path)
            for version in pair
        )
        is_in_place = not (pair[0] and pair[1]) or pair[0].path == pair[1].path
        same.setdefault(key if is_in_place else pair, []).append(pair)
    changes = [change for group in same.values() for change in _with_copies_folded(group)]
    changes.sort(key=lambda change: (change.latest.name, change.latest.path))
    return sorted(changes, key=lambda change: change.weight, reverse=True)


def _with_copies_folded(group: list[Pair]) -> Iterator[SkillChange]:
    """Report identical copies as one change.

    A copy with a lock entry or private files is reported apart.
    """
    first, *rest = group
    copies = [
        pair
        for pair in rest
        if not any(version and (version.locked or version.private) for version in pair)
    ]
    copies = [pair for pair in copies if _is_published(pair) == _is_published(first)]
    for members in ([first, *copies], *([pair] for pair in rest if pair not in copies)):
        if change := _change(*members[0], _agent_changes(members)):
            paths = (latest.path for old, new in members[1:] if (latest := new or old))
            yield replace(change, copies=tuple(paths))


def _is_published(pair: Pair) -> bool:
    return all(version.is_published for version in pair if version)


def _agent_changes(pairs: list[Pair]) -> dict[str, AgentChange]:
    """An agent loads a skill if it loads any of its copies."""
    if any(version and version.why_unknown for version in pairs[0]):
        return {}
    before: dict[str, Verdict] = {}
    after: dict[str, Verdict] = {}
    for pair in pairs:
        for version, verdicts in zip(pair, (before, after), strict=True):
            if version and version.is_published == _is_published(pair):
                for agent, verdict in version.verdicts.items():
                    if verdicts.get(agent) not in ENABLED:
                        verdicts[agent] = verdict
    changes = {
        agent: AgentChange(before.get(agent, Verdict.UNSEEN), after.get(agent, Verdict.UNSEEN))
        for agent in sorted({*before, *after})
    }
    return {
        agent: change
        for agent, change in changes.items()
        if change.starts or change.stops or (not before and change.after is Verdict.SKIPPED)
    }


def _change(
    old: Version | None, new: Version | None, agents: Mapping[str, AgentChange]
) -> SkillChange | None:
    sides = {"before": old, "after": new}
    latest = new or old
    assert latest
    change = SkillChange(
        _identity(old) if old else None,
        _identity(new) if new else None,
        is_published=_is_published((old, new)),
        unknown={
            side: version.why_unknown
            for side, version in sides.items()
            if version and version.why_unknown
        },
        alerts=tuple(_alerts(old, new)) if new else (),
        patch=_patch_change(old, new) if new else None,
        patch_file=f".skillctl/patches/{latest.lock_name}.patch",
        patched_paths=tuple(latest.locked.patched_paths) if latest.locked else (),
        agents=agents,
    )
    if new and new.contents:
        change = _with_files(change, old if old and old.contents else None, new)
    is_same = change.before == change.after and not change.files and not any(change.weight)
    return None if is_same else change


def _with_files(change: SkillChange, old: Version | None, new: Version) -> SkillChange:
    was, private = (old.files, old.private) if old else ({}, {})
    files = Edits(
        tuple(sorted(path for path in was.keys() & new.files if was[path] != new.files[path])),
        tuple(sorted(new.files.keys() - was)),
        tuple(sorted(was.keys() - new.files)),
    )
    licences = _licence(old) if old else Licence(), _licence(new)
    change = replace(
        change,
        private_files=len({path for path, _ in private.items() ^ new.private.items()}),
        licence=licence_change(*licences) if old else _first_licence(change, licences[1]),
    )
    if not files:
        return change
    had, has = _capabilities(old), _capabilities(new)
    gained = has.beyond(had)
    hosts = set(hosts_in(new.texts)).difference(has.hosts, hosts_in(old.texts if old else ()))
    earlier, fields = (
        version.skill.fields if version and version.skill else {} for version in (old, new)
    )
    keys = {*earlier, *fields} - _SHOWN_APART if old else set()
    return replace(
        change,
        capabilities=gained._replace(
            hooks=tuple(map(without_credentials, gained.hooks)),
            commands=tuple(map(without_credentials, gained.commands)),
        ),
        changed_scripts=tuple(
            path for path in files.changed if path in {*had.scripts} & {*has.scripts}
        ),
        other_hosts=tuple(sorted(hosts)),
        fields=tuple(sorted(key for key in keys if earlier.get(key) != fields.get(key))),
        # A file that has become private is not named either.
        files=files.without({path for path in files.deleted if _is_private(new, path)}),
    )


def _first_licence(change: SkillChange, licence: Licence) -> LicenceChange | None:
    """The licence of a new skill, unless the skill only has the project's licence."""
    is_projects = licence.is_sources and not change.latest.origin
    is_worth_showing = licence.declared or (licence.file and not is_projects)
    return LicenceChange(Licence(), licence) if is_worth_showing and not change.before else None


def _is_private(version: Version, path: str) -> bool:
    return bool(version.contents and any(is_below(path, top) for top in version.contents.private))


def _capabilities(version: Version | None) -> Capabilities:
    if version and version.contents and version.skill:
        return version.contents.capabilities(version.skill)
    return Capabilities()


def _licence(version: Version) -> Licence:
    """The project's LICENSE covers only the skills that the project publishes."""
    contents, skill, locked = version.contents, version.skill, version.locked
    assert contents
    assert skill
    if version.is_published or not version.is_committed:
        return contents.licence(skill)
    sources = locked.source_licence if locked else None
    return find_licence(skill, contents.files, contents.read, sources)


def _identity(version: Version) -> Identity:
    origin = None
    if locked := version.locked:
        origin = Origin(
            locked.source,
            locked.path,
            locked.ref,
            locked.commit,
            locked.tag,
            locked.version,
            locked.sha256,
        )
    limit = str(locked.agents) if locked and locked.agents != EVERY_AGENT else None
    description = version.skill.description if version.skill else None
    return Identity(version.name, version.path or ".", description, origin, limit)


def _alerts(old: Version | None, new: Version) -> Iterator[Alert]:
    if old and old.locked and new.locked and _has_other_hashes(old.locked, new.locked):
        yield Alert.SAME_COMMIT
    if (edits := _beyond_lock(new)) and not (old and _beyond_lock(old) == edits):
        yield Alert.EDITED


def _has_other_hashes(old: LockEntry, new: LockEntry) -> bool:
    pins = {(entry.commit or entry.sha256, entry.path, entry.source_name) for entry in (old, new)}
    is_pinned = len(pins) == 1 and (new.commit or new.sha256)
    return bool(is_pinned and old.unpatched.changes_to(new.unpatched))


def _beyond_lock(version: Version) -> dict[str, str]:
    """The hashes of the committed files that differ from the lock.

    A missing file does not count, since git may ignore it.
    """
    locked = version.locked
    if not (locked and version.is_committed) or locked.is_link:
        return {}
    return {
        path: sha256
        for path, (sha256, _) in version.files.items()
        if sha256 not in (locked.files.get(path), locked.equivalent.get(path))
    }


def _patch_change(old: Version | None, new: Version) -> Kind | None:
    before, after = (
        (version.locked.patch.sha256, version.patch_id)
        if version and version.locked and version.locked.patch
        else None
        for version in (old, new)
    )
    if before == after:
        return None
    return Kind.CHANGED if before and after else Kind.ADDED if after else Kind.REMOVED
