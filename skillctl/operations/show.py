"""`show`: all that is known about one skill."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from skillctl.agents.shared.copies import Copy
from skillctl.agents.shared.plugins import Plugin
from skillctl.agents.shared.verdict import Reason
from skillctl.catalog.capabilities import Capabilities, capabilities_on_disk
from skillctl.catalog.licences import Licence, licence_on_disk
from skillctl.catalog.resources import Resource, plain_text, read_as_text, read_resource
from skillctl.catalog.snapshot import Snapshot
from skillctl.doctor.linter import Linter
from skillctl.env import Env
from skillctl.errors import SkillctlError
from skillctl.files.source_files import SourceFiles
from skillctl.install.other_installers import foreign_origin
from skillctl.operations.list_skills import RowMaker, SkillRow, skip_reasons
from skillctl.operations.lookup import catalog_copy, copy_at, find_skill, reasons_for
from skillctl.skillfile.tokens import estimate_tokens
from skillctl.state.scopes import UNSET, ChoiceKey, Scope

if TYPE_CHECKING:
    from skillctl.files.compare import Edits
    from skillctl.sources import Fetcher
from skillctl.state.lock import LockEntry


class SkillOrigin(NamedTuple):
    """Where a skill was installed from, or would be."""

    installer: str | None
    """The tool that recorded it; None for a skill that is not installed."""
    source: str
    ref: str | None
    commit: str | None
    path: str | None
    sha256: str | None = None
    version: str | None = None
    """The version of the package that it is from."""
    tag: str | None = None
    """The release that a range in `ref` gave."""


class ShownFile(NamedTuple):
    path: str
    as_written: str

    @property
    def text(self) -> str:
        return plain_text(self.as_written)


class SkillDetail(NamedTuple):
    env: Env
    row: SkillRow
    resources: Sequence[Resource]
    resource_tokens: int
    """The tokens of the resources that are text."""
    capabilities: Capabilities
    licence: Licence
    choices: Mapping[Scope, bool | None]
    agent_choices: Mapping[ChoiceKey, bool]
    reasons: Mapping[str, Reason]
    plugins: Mapping[str, Plugin]
    """By agent, the plugin that it is part of."""
    origin: SkillOrigin | None
    edits: "Edits | None"
    """None unless skillctl installed it."""
    problems: Sequence[SkillctlError]
    file: ShownFile | None
    real: str
    """Its real folder. For a copy in place of a link, where the link would lead."""

    @property
    def choices_made(self) -> dict[ChoiceKey, bool]:
        made = {ChoiceKey(scope, self.row.name): on for scope, on in self.choices.items()}
        return {key: on for key, on in made.items() if on is not None} | dict(self.agent_choices)


def show(snapshot: Snapshot, name_or_path: str, file: str | None = None) -> SkillDetail:
    return describe(snapshot, find_skill(snapshot, name_or_path), file)


def show_in_source(
    snapshot: Snapshot,
    name: str,
    source: str,
    fetcher: "Fetcher",
    *,
    ref: str | None,
    file: str | None,
) -> SkillDetail:
    """Show a skill in a source. It is not installed, so it has no state and no agent's verdict."""
    from skillctl.install.fetch import preview

    with preview(snapshot.env, source, name, ref, fetcher) as (folder, entry):
        copy, known = copy_at(snapshot, folder), entry.source_files
        detail = describe(snapshot, copy, source=known)
        licence = licence_on_disk(copy.skill, copy.path, detail.resources, entry.source_licence)
        detail = detail._replace(licence=licence)
        if file is not None:  # The temporary folder's path means nothing to the reader.
            detail = detail._replace(file=_read_file(copy, file, known, label=folder.name))
    origin = _locked_origin(None, entry)
    row = detail.row._replace(
        scope="source", agents={}, state=UNSET, withheld=False, agent_states={}
    )
    return detail._replace(row=row, choices={}, agent_choices={}, reasons={}, origin=origin)


def describe(
    snapshot: Snapshot, copy: Copy, file: str | None = None, source: SourceFiles | None = None
) -> SkillDetail:
    known = source or snapshot.source_of(copy)
    catalog = replace(snapshot.catalog, source_of=lambda copy: known)
    env, maker = snapshot.env, RowMaker(snapshot)
    # A link in a workspace gives a skill with no data, and must not be followed here either.
    readable = copy.skill.data or not copy.in_workspace
    findings = Linter(snapshot).check_skill(copy.skill) if readable else []
    as_known = _as_known(snapshot, copy)
    row = maker.row(as_known, findings or skip_reasons(snapshot, copy))
    resources = catalog.resources(copy) if readable else []
    scopes = maker.choices.scopes if maker.choices else ()
    made = maker.choices.about(row.name) if maker.choices else {}
    source_licence = row.managed.locked.source_licence if row.managed else None
    return SkillDetail(
        env,
        row,
        resources,
        resource_tokens=sum(_tokens(copy.path, resource.path) for resource in resources),
        capabilities=capabilities_on_disk(copy.skill, copy.path, resources),
        licence=licence_on_disk(copy.skill, copy.path, resources, source_licence),
        choices={scope: made.get(ChoiceKey(scope, row.name)) for scope in scopes},
        agent_choices={key: enabled for key, enabled in made.items() if key.agent},
        reasons=reasons_for(snapshot, as_known if as_known.place.namespace else copy),
        plugins={
            view.agent.id: plugin
            for view in snapshot.views
            if (own := view.copies.get(view.real_of(as_known))) and (plugin := view.plugin_of(own))
        },
        origin=_origin(env, copy, row),
        edits=_edits(env, row),
        problems=maker.problems,
        file=None if file is None else _read_file(copy, file, known),
        real=snapshot.cache.stand_ins.get(row.real, row.real),
    )


def _read_file(copy: Copy, path: str, source: SourceFiles, label: str | None = None) -> ShownFile:
    folder = copy.skill.folder if path == copy.skill.file_name else copy.path
    text = read_resource(
        folder, path, source, follow_links=not copy.in_workspace, label=label, as_written=True
    )
    return ShownFile(path, text)


def _as_known(snapshot: Snapshot, copy: Copy) -> Copy:
    """Outside the catalog, a skill takes its scope and name from the first agent that has it."""
    if catalog_copy(snapshot, copy.real):
        return copy
    found = (view.copies[copy.real] for view in snapshot.views if copy.real in view.copies)
    return next(found, copy)


def _locked_origin(installer: str | None, entry: LockEntry) -> SkillOrigin:
    place = entry.source, entry.ref, entry.commit, entry.path
    return SkillOrigin(installer, *place, entry.sha256, entry.version, entry.tag)


def _origin(env: Env, copy: Copy, row: SkillRow) -> SkillOrigin | None:
    if row.managed:
        return _locked_origin("skillctl", row.managed.locked)
    if other := foreign_origin(env, copy):
        return SkillOrigin(other.tool, other.source, other.ref, None, other.path)
    return None


def _edits(env: Env, row: SkillRow) -> "Edits | None":
    if not (managed := row.managed):
        return None
    from skillctl.install.installed import Installed
    from skillctl.state.target import Target

    return Installed(Target(env, managed.scope)).skill(managed.name, managed.locked).local_edits


def _tokens(folder: str, path: str) -> int:
    try:
        return estimate_tokens(read_as_text(Path(folder, path)))
    except SkillctlError:
        return 0
