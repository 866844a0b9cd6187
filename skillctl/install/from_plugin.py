"""A plugin's skills as skills to install: their source, and what each agent ends up with."""

import os
from collections.abc import Container, Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from skillctl.agents.shared.copies import AgentCopy
from skillctl.agents.shared.places import Holds
from skillctl.agents.shared.plugins import Plugin
from skillctl.agents.shared.profile import Profile
from skillctl.agents.shared.verdict import Verdict
from skillctl.catalog.reasons import explain
from skillctl.catalog.sent_twice import is_same_skill
from skillctl.catalog.views import View
from skillctl.errors import SkillctlError
from skillctl.files.compare import FolderFiles
from skillctl.files.edits import edits_of
from skillctl.install.fetch import FetchedSkill, FetchFailure, RecordedOrigin
from skillctl.shell import Hint, skillctl_command
from skillctl.skillfile.names import folder_name
from skillctl.sources import parse_source
from skillctl.words import first_few

CANNOT_ADOPT = "cannot-adopt"


class HeldPlugin(NamedTuple):
    """One agent's copy of a plugin."""

    view: View
    plugin: Plugin

    @property
    def agent(self) -> Profile:
        return self.view.agent

    @property
    def copies(self) -> list[AgentCopy]:
        """Its skills and its commands."""
        copies = (copy for copy in self.view.copies.values() if copy.place in self.plugin.places)
        return [copy for copy in copies if copy.verdict is not Verdict.SKIPPED]

    @property
    def skills(self) -> dict[str, AgentCopy]:
        """Its skills, by the folder that each is installed in. The first of a name counts."""
        skills = [copy for copy in reversed(self.copies) if not self._is_command(copy)]
        return {_folder_of(copy): copy for copy in skills}

    @property
    def parts(self) -> list[str]:
        """All that it holds beside skills."""
        commands = ["commands"] if any(map(self._is_command, self.copies)) else []
        return list(dict.fromkeys((*self.plugin.parts, *commands)))

    def lends(self, view: View, copy: AgentCopy) -> bool:
        """Whether the copy is this plugin's, read by an agent that has no plugins of its own."""
        if view.agent.plugin_manager or copy.place.namespace != self.plugin.name:
            return False
        folders = (self.plugin.root, self.agent.user_folder(view.env))
        return any(map(Path(copy.path).is_relative_to, folders))

    def origin(self, copy: AgentCopy) -> RecordedOrigin:
        if (source := self.plugin.source) is None:
            message = f"{self.agent.title} records no folder or repository for {self.plugin.id}"
            command = skillctl_command("add", "SOURCE", flags=("--agent", self.agent.id))
            raise SkillctlError(CANNOT_ADOPT, message, Hint(command, " installs from its source"))
        at_version = parse_source(self.view.env, source.location, source.commit or source.ref)
        if source.commit:
            at_version = at_version.standing_for(source.ref)
        return RecordedOrigin(
            at_version, str(PurePosixPath(source.subfolder, *self._steps_to(copy)))
        )

    @property
    def ref(self) -> str | None:
        """The branch or tag that the plugin follows."""
        return self.plugin.source.ref if self.plugin.source else None

    def _steps_to(self, copy: AgentCopy) -> tuple[str, ...]:
        return Path(copy.path).relative_to(self.plugin.root).parts

    def _is_command(self, copy: AgentCopy) -> bool:
        """Whether a copy is a command.

        An agent may turn commands into skills beside the manifest, but the source has no such
        skill.
        """
        top = "".join(self._steps_to(copy)[:1])
        return copy.place.holds is Holds.COMMANDS or (
            top.startswith(".") and top.endswith("-plugin")
        )


def _folder_of(copy: AgentCopy) -> str:
    return folder_name(copy.skill.name) or os.path.basename(copy.path)


def at_installed_version(
    held: Sequence[HeldPlugin], name: str, result: FetchedSkill | FetchFailure
) -> FetchedSkill:
    """The fetched skill, if it has just the files that each agent's copy of the plugin has."""
    having = [each for each in held if name in each.skills]
    first = having[0]
    update = f"update the plugin in {first.agent.title}, then try again"
    if isinstance(result, FetchFailure):
        hint = update if result.why.code == "gone" else result.why.hint
        raise SkillctlError(result.why.code, result.why.message, hint)
    for each in having:
        if not edits_of(FolderFiles(Path(each.skills[name].real)), result.locked.skill_files):
            continue
        if each is first:
            message = f"{name} in {result.locked.source} is not as {first.agent.title} has it"
            raise SkillctlError(CANNOT_ADOPT, message, update)
        message = f"{first.agent.title} and {each.agent.title} have different versions of {name}"
        one = skillctl_command(
            "adopt", flags=("--plugin", first.plugin.id, "--agent", first.agent.id)
        )
        raise SkillctlError(CANNOT_ADOPT, message, Hint("update the plugin in both, or run ", one))
    return result


def require_same_skills(
    before: View, after: View, going: Sequence[AgentCopy], may_lose: Container[str]
) -> None:
    """Refuse a plan after which an agent lacks a skill that it offers, or offers one twice.

    `going` has its copies from the plugin, and `may_lose` the real folders of some of those.
    """
    title, gone = before.agent.title, {copy.real for copy in going}
    had, has = before.offered(), [copy for copy in after.offered() if copy.real not in gone]
    # An agent that borrows plugins reads their settings from the disk, and misses the plan's edit.
    if before.agent.plugin_manager and len(has) < len(after.offered()):
        message = f"the plugin would stay on in {title}, which would have its skills twice"
        hint = "adopt it where it is turned on; an untrusted project's settings are ignored"
        raise SkillctlError(CANNOT_ADOPT, message, hint)
    for old in had:
        if _count(has, old) > _count(had, old):
            message = f"{title} would have {old.skill.name} twice"
            raise SkillctlError(CANNOT_ADOPT, message, Hint("first run ", skillctl_command("tidy")))
        if not _count(has, old) and old.real not in may_lose:
            raise _lost(after, old)


def _count(copies: Sequence[AgentCopy], skill: AgentCopy) -> int:
    return sum(is_same_skill(copy.skill, skill.skill) for copy in copies)


def _lost(after: View, old: AgentCopy) -> SkillctlError:
    message = f"{after.agent.title} would lose {old.name}"
    for copy in after.copies.values():
        if is_same_skill(copy.skill, old.skill):
            reason = explain(after, copy.path, copy.real)
            return SkillctlError(CANNOT_ADOPT, f"{message}: {reason.why}", reason.remedy)
    shows = skillctl_command("show", old.skill.name)
    return SkillctlError(CANNOT_ADOPT, message, Hint(shows, " shows what has that name"))


def side_effects(
    held: Sequence[HeldPlugin], before: Sequence[View], after: Sequence[View]
) -> Iterator[str]:
    """The side effects that the user must agree to, besides the parts that are lost."""
    skills = {name: copy for each in held for name, copy in each.skills.items()}
    if bound := sorted(name for name, copy in skills.items() if "_PLUGIN_ROOT" in copy.skill.body):
        yield f"Outside the plugin, paths into its folder stop working in {first_few(bound)}."
    for old, new in zip(before, after, strict=True):
        had, has = old.offered(), new.offered()
        gained = [
            name for name, skill in skills.items() if _count(has, skill) and not _count(had, skill)
        ]
        if gained:
            yield f"{old.agent.title} cannot be kept from {first_few(sorted(gained))}."
