"""The entry points of the public library, which `skillctl/__init__.py` exports."""

import os
import sys
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Literal, TypeVar

from skillctl import fs
from skillctl.agents import DEFAULT_TARGETS, choice_ids, target_agents
from skillctl.catalog.roots import Precedence, WhereToLook
from skillctl.catalog.severity import graded_findings
from skillctl.catalog.snapshot import Snapshot
from skillctl.delivery.prompts import offered_skills
from skillctl.env import Env
from skillctl.errors import USAGE, SkillctlError, from_os_error
from skillctl.fs import StrPath
from skillctl.skillfile.finding import Finding
from skillctl.skillfile.reader import parse_bytes
from skillctl.skillfile.skill import Skill
from skillctl.state.scopes import Scope, State, load_choices

T = TypeVar("T", bound=str)

Where = StrPath | bool | None
"""A folder; True for the usual one; False or None for none."""

# The default folders for config, state and data, below a home folder. platformdirs can only be
# asked about the process's own home.
_OWN_FOLDERS = {
    "darwin": ("Library/Application Support",) * 3,
    "win32": ("AppData/Local",) * 3,
}.get(sys.platform, (".config", ".local/state", ".local/share"))


class Catalog:
    """The skills that `discover` found. Bodies, files and choices are read when asked for."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._found = snapshot.catalog

    def __repr__(self) -> str:
        return f"<Catalog skills={len(self._found.winners)} skipped={len(self._found.skipped)}>"

    @cached_property
    def skills(self) -> tuple[Skill, ...]:
        """The usable skills, one per name, in order of precedence."""
        return tuple(map(self._graded, self._found.skills))

    @property
    def findings(self) -> tuple[Finding, ...]:
        """What is wrong with any SKILL.md that was read, shadowed and skipped ones too."""
        return self._found.findings

    def body(self, name: str) -> str:
        """A skill's instructions, without its frontmatter."""
        return self._found.body(name)

    def files(self, name: str) -> list[str]:
        """The relative paths of a skill's resources, sorted."""
        return self._found.files(name)

    def read_file(self, name: str, path: StrPath) -> str:
        """One resource as text. A private file is refused, and so is a path out of the skill."""
        return self._found.read_file(name, os.fspath(path))

    def enabled(
        self, *, conversation: str | None = None, agent: str | None = None
    ) -> tuple[Skill, ...]:
        """The skills that a model may invoke: on, and not marked `disable-model-invocation`.

        With `agent`, that agent's own choices count too, and no skill that is not installed for it.
        """
        choices = load_choices(self._snapshot.env, conversation)
        ids = self._ids(agent)
        names = {skill.name for skill in offered_skills(self._snapshot, choices, ids)}
        if ids:
            others = {
                real
                for real, managed in self._snapshot.managed.items()
                if not managed.locked.agents.includes(ids)
            }
            names = {name for name in names if self._found.winners[name].real not in others}
        return tuple(skill for skill in self.skills if skill.name in names)

    def state(
        self, name: str, *, conversation: str | None = None, agent: str | None = None
    ) -> State:
        """Whether a skill is on, and the scope that says so (None: no choice was made)."""
        own = self._snapshot.is_project_skill(self._found.find(name))
        choices = load_choices(self._snapshot.env, conversation)
        return choices.state(name, self._ids(agent), project_skill=own)

    def choose(
        self,
        names: str | Iterable[str],
        choice: Literal["on", "off", "reset"],
        *,
        scope: Scope | Literal["conversation", "project", "global"] | None = None,
        conversation: str | None = None,
        agents: bool = True,
        agent: str | None = None,
    ) -> dict[str, State]:
        """Do what `skillctl on`, `off` or `reset` does, and return each skill's new state.

        Names may be globs. With no `scope`, a choice goes to `conversation`, else to where its
        skill lives. Project and global choices are also written to the detected agents' settings,
        unless `agents` is False. If one of those fails, this raises, and the choice stands.
        With `agent`, the choice is for that agent alone.
        """
        from skillctl.changes.apply import RunOptions
        from skillctl.choices import choose, make_choice
        from skillctl.choices.report import ENABLED_BY

        named = [] if agent is None else [agent]
        snapshot = replace(self._snapshot, conversation=conversation, named_agents=named)
        words = [names] if isinstance(names, str) else list(names)
        enabled = ENABLED_BY[_one_of(ENABLED_BY, choice, "choice")]
        where = None if scope is None else _one_of(Scope, scope, "scope")
        try:
            report = make_choice(
                snapshot,
                lambda: choose(snapshot, words, enabled, where, agents=agents),
                RunOptions(command=[choice, *words, *(f"--agent={agent}" for agent in named)]),
            )
        except OSError as error:
            raise from_os_error(error) from error
        if report.errors:
            raise report.errors[0]
        return {chosen.name: chosen.state for chosen in report.skills}

    def _ids(self, agent: str | None) -> frozenset[str]:
        if agent is None:
            return frozenset()
        return choice_ids(*target_agents(self._snapshot.config, [agent]))

    def _graded(self, skill: Skill) -> Skill:
        findings = graded_findings(skill, self._found.targets)
        return replace(skill, findings=tuple(findings)) if findings else skill


def discover(
    *,
    project: Where = True,
    user: Where = True,
    dirs: StrPath | Iterable[StrPath] | None = (),
    workspaces: StrPath | Iterable[StrPath] | None = (),
    precedence: Literal["project", "workspace"] = "project",
) -> Catalog:
    """Find skills as the command line does. A broken skill is a finding, never an exception.

    Args:
        project: A project's root. True: the git root, else the current folder. False: none.
        user: A home folder, which replaces the process's own and its environment variables.
            True: the process's own. False: no user skills.
        dirs: Folders of skills, or single skills, that win over all others.
        workspaces: Untrusted trees, in which no link is followed.
        precedence: "workspace" lets their skills win over the project's and the user's.
    """
    search = WhereToLook(
        _paths(dirs),
        _paths(workspaces),
        _one_of(Precedence, precedence, "precedence"),
        user=bool(user),
    )
    return Catalog(Snapshot(_caller_env(project, user), search))


def parse_skill(text: str | bytes, origin: StrPath) -> Skill:
    """Parse one SKILL.md, never raising: a broken one is `skipped`, and its findings say why.

    `origin` names the text in findings and prompts, as `db/pdf/SKILL.md` might. It is not opened.
    """
    data = text.encode(errors="surrogatepass") if isinstance(text, str) else text
    skill = parse_bytes(data, os.fspath(origin))
    return replace(skill, findings=tuple(graded_findings(skill, DEFAULT_TARGETS)))


def _caller_env(project: Where, user: Where) -> Env:
    """The `Env` that the arguments of `discover` describe."""
    root = None if project is None or isinstance(project, bool) else _existing(project, "project")
    # Only the usual project depends on the current folder, which may be gone.
    env = Env.from_process(None if project is True else root or Path.home())
    if not (user is None or isinstance(user, bool)):
        home = _existing(user, "user")
        config, state, data = (home / folder / "skillctl" for folder in _OWN_FOLDERS)
        env = replace(
            env, home=home, config_dir=config, state_dir=state, data_dir=data, variables={}
        )
    if project is None or project is False:
        return replace(env, cwd=env.home, repo=None, project=None)
    if root:
        env = replace(env, project=root)
    return replace(env, project=None) if user and env.project == env.home else env


def _existing(path: StrPath, argument: str) -> Path:
    folder = os.path.expanduser(path)
    if not os.path.isdir(folder):
        hint = f"give {argument}= a folder, True for the usual one, or False for none"
        raise SkillctlError("not-found", f"no such folder: {folder}", hint)
    return fs.real_path(folder)


def _paths(given: StrPath | Iterable[StrPath] | None) -> tuple[Path, ...]:
    paths = [given] if isinstance(given, str | os.PathLike) else given or ()
    return tuple(Path(os.path.expanduser(path)).absolute() for path in paths)


def _one_of(allowed: Iterable[T], value: str, argument: str) -> T:
    for member in allowed:
        if member == value:
            return member
    words = " or ".join(f"'{member}'" for member in allowed)
    raise SkillctlError(USAGE, f"{argument} must be {words}, not {value!r}")
