"""What the MCP server does for one client, apart from the protocol."""

import os
import sys
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

from skillctl.catalog.catalog import MergedCatalog
from skillctl.catalog.snapshot import Snapshot
from skillctl.delivery.prompts import catalog_prompt, deliver, escape_line, offered_skills
from skillctl.errors import SkillctlError, did_you_mean, from_os_error
from skillctl.skillfile.skill import Skill
from skillctl.state.scopes import Choices, load_choices

_NO_SKILLS = MergedCatalog((), {}, {}, ())


class McpSession:
    """Reads the disk anew for every request, and remembers what the client was given."""

    def __init__(
        self,
        snapshot: Snapshot,
        *,
        max_chars: int,
        on_use: Callable[[Skill], None],
        on_problem: Callable[[SkillctlError], None],
    ) -> None:
        # Reads the skills at once, so that a bad option or a damaged file stops the start.
        self.offered = offered_skills(snapshot, snapshot.choices)
        self.catalog = snapshot.catalog
        self._problem: SkillctlError | None = None
        self._snapshot = snapshot
        self._max_chars = max_chars
        self._on_use = on_use
        self._on_problem = on_problem
        self._delivered: dict[str, tuple[str, bytes]] = {}
        self._prompted: set[str] = set()

    def refresh(self) -> None:
        """Read the skills again.

        What cannot be read is left empty, and each problem is reported once.
        """
        snapshot, earlier = self._fresh_snapshot(), self._problem
        self.catalog, self.offered, self._problem = _NO_SKILLS, (), None
        try:
            self.catalog = snapshot.catalog
            self.offered = offered_skills(snapshot, snapshot.choices)
        except (SkillctlError, OSError) as error:
            self._problem = from_os_error(error)
            if not earlier or earlier.message != self._problem.message:
                self._on_problem(self._problem)

    def choices(self) -> Choices | None:
        """The choices alone, which are cheap enough to poll. None while a file is damaged."""
        try:
            return load_choices(self._snapshot.env, self._snapshot.conversation)
        except SkillctlError:
            return None

    def list_skills(self) -> str:
        """The catalog with every description, since it is sent only when the model asks."""
        self.refresh()
        if self._problem:
            raise self._problem
        return catalog_prompt(self.offered, budget=sys.maxsize) or "No skill is on."

    def use_skill(self, name: str, *, reload: bool) -> str:
        """A model's use of a skill that is on."""
        self.refresh()
        self._require_among(self.offered, name)
        delivery = deliver(self.catalog, name, "", self._max_chars)
        self._on_use(delivery.skill)
        # Compare the whole file too, since an edit may lie in the part that is cut off.
        content = (delivery.text, delivery.skill.data)
        if self._delivered.get(name) == content and not reload:
            return (
                f"The skill {escape_line(name)} is already loaded and has not changed. "
                "If its instructions are no longer in your context, call again with reload: true."
            )
        self._delivered[name] = content
        return delivery.text

    def prompt(self, name: str, words: str) -> tuple[Skill, str]:
        """A person's use of any skill, after which the model may read its files."""
        self.refresh()
        if self._problem and name not in self.catalog.winners:
            raise self._problem
        skill = self.catalog.find(name).skill
        text = deliver(self.catalog, name, words, self._max_chars).text
        self._prompted.add(skill.origin)
        self._on_use(skill)
        return skill, text

    def read_file(self, name: str, path: str) -> str:
        self.refresh()
        prompted = [skill for skill in self.catalog.skills if skill.origin in self._prompted]
        self._require_among([*self.offered, *prompted], name)
        return self.catalog.read_file(name, path)

    def _fresh_snapshot(self) -> Snapshot:
        """A snapshot without the given folders that have gone, so that the rest is still served."""
        env, where = self._snapshot.env, self._snapshot.where

        def present(paths: tuple[Path, ...]) -> tuple[Path, ...]:
            return tuple(p for p in paths if os.path.isdir(env.expand(str(p), env.cwd)))

        where = where._replace(dirs=present(where.dirs), workspaces=present(where.workspaces))
        return replace(self._snapshot, where=where)

    def _require_among(self, skills: Iterable[Skill], name: str) -> None:
        names = [skill.name for skill in skills]
        if name in names:
            return
        if self._problem:
            raise self._problem
        if name in self.catalog.winners:
            message = f"the skill {name} is not on for the model"
            raise SkillctlError("not-enabled", message, "the user can invoke it as a prompt")
        # A hint names only skills that the model may know of.
        hint = did_you_mean(name, names) or "it may have been removed or broken since it was listed"
        raise SkillctlError("unknown-skill", f"no skill is named {name}", hint)
