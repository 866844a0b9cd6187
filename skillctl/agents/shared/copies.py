"""A skill at one place, and the same as one agent has it."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from skillctl import fs
from skillctl.agents.shared.parsing import Reading
from skillctl.agents.shared.places import Holds, Layer, Place
from skillctl.agents.shared.verdict import Reason, Verdict
from skillctl.skillfile import SKILL_FILE
from skillctl.skillfile.skill import Skill


@dataclass(frozen=True, eq=False)
class Copy:
    """One skill at one place."""

    skill: Skill
    path: str
    """Its folder as it was reached; for a command, its file."""
    real: str
    """`path` with every link followed."""
    place: Place

    @property
    def choice_name(self) -> str:
        """The name under which choices about it are kept."""
        return self.skill.name

    @property
    def in_workspace(self) -> bool:
        """A workspace is untrusted, so no link in it is followed."""
        return self.place.layer is Layer.WORKSPACE


class Block(NamedTuple):
    """A setting that keeps a skill from the model."""

    verdict: Verdict
    file: Path
    setting: str
    lifted_by: str | None
    """The flag with which `skillctl on` lifts it; None if only its owner can."""


@dataclass(frozen=True, eq=False)
class AgentCopy(Copy):
    """A copy as one agent has it."""

    name: str
    """What the agent calls it."""
    path_name: str
    """The name that comes from its path. Some agents' settings and listings go by this name."""
    reading: Reading
    verdict: Verdict
    block: Block | None = None
    """The setting behind an `off` or `manual` verdict."""
    rival: str | None = None
    """The other folder behind a `shadowed` or `ambiguous` verdict."""
    reason: Reason | None = None
    """The reason for a verdict that comes from the agent's own rules."""

    @property
    def description(self) -> str:
        return self.reading.description

    @property
    def choice_name(self) -> str:
        """A plugin's skill and a command are not in the catalog, so the agent's name counts."""
        agent_only = self.place.namespace or self.place.holds is Holds.COMMANDS
        return self.name if agent_only else self.skill.name

    @property
    def parsed(self) -> Skill:
        """Its frontmatter as the agent has it."""
        return self.reading.parsed

    @property
    def from_plugin(self) -> bool:
        return self.place.layer is Layer.PLUGIN

    @property
    def real_file(self) -> str:
        """Its SKILL.md, or the file of a one-file skill."""
        is_file = self.path.endswith(".md") and os.path.isfile(self.real)
        return self.real if is_file else f"{self.real}{os.sep}{SKILL_FILE}"

    @property
    def resolved_file(self) -> str:
        """`real_file`, or where it leads if that file is a link itself."""
        file = self.real_file
        return os.path.realpath(file) if os.path.islink(file) else os.path.normpath(file)

    def lies_in(self, real_folder: Path) -> bool:
        """Whether its file is really inside a folder, once every link is followed."""
        file = self.resolved_file
        return file.startswith(f"{real_folder}{os.sep}") or fs.is_inside(file, real_folder)
