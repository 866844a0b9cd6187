"""A random arrangement of repositories, skills and links, in which any agent can be started."""

from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath
from random import Random
from typing import TypeVar

from conformance.sandbox import Link
from conformance.scenario import REPOSITORY

NAMES = ("pdf", "deploy", "notes", "charts", "lint", "release", "db-migrate", "db-seed", "triage")
"""Few enough for many to clash."""
RARE_NAMES = ("Deploy", "code-review", "simplify", "skill-creator", "v1.2")
"""Some are the names of built-in skills."""
MARK = "Written for"
"""Starts each description, whose rest tells one copy from another."""

_EXTRAS = {
    "": 30,
    "disable-model-invocation: true\n": 3,
    "user-invocable: false\n": 1,
    'paths: "src/**/*.py"\n': 1,
    "argument-hint: [file] [page]\n": 1,
    "metadata:\n  version: 2\n": 2,
}
_SIDECAR = "policy:\n  allow_implicit_invocation: false\n"

T = TypeVar("T")


class Dice(Random):
    def chance(self, percent: int) -> bool:
        return self.random() * 100 < percent

    def weighted(self, weights: Mapping[T, int]) -> T:
        return self.choices(list(weights), list(weights.values()))[0]

    def some(self, items: Sequence[T], least: int, most: int) -> list[T]:
        return self.sample(items, min(len(items), self.randint(least, most)))

    def name(self) -> str:
        return self.choice(RARE_NAMES if self.chance(8) else NAMES)


class Layout:
    """Paths start at the sandbox's root."""

    def __init__(self, dice: Dice) -> None:
        self.dice = dice
        self.files: dict[str, str | Link] = {}
        self.skills: list[str] = []
        """The folder of each skill that is no link."""
        self.project = dice.weighted({"project": 1, "home/code/project": 2})
        self.checkout = self._add_repository() if dice.chance(85) else self.project
        """The project, or a worktree or submodule of it."""
        below = dice.weighted({"": 8, "packages/web": 4, "packages/web/src": 2, "docs": 1})
        self.start = "home" if dice.chance(4) else str(PurePosixPath(self.checkout, below))
        self.bases = [
            *[self.checkout] * 4,
            *[self.project, self.start, f"{self.checkout}/packages/web"] * 2,
            f"{self.checkout}/packages/api",
            str(PurePosixPath(self.project).parent),
        ]
        """Where a project's skills and settings go. The likelier folders are repeated."""

    def _add_repository(self) -> str:
        for path, text in REPOSITORY.items():
            self.files[path.replace("project", self.project)] = str(text)
        kind = self.dice.weighted({"plain": 12, "beside": 3, "inside": 2, "submodule": 2})
        if kind == "plain":
            return self.project
        if kind == "submodule":
            for path, text in REPOSITORY.items():
                own = path.replace("project/.git", f"{self.project}/.git/modules/module")
                self.files[own] = str(text)
            self.files[f"{self.project}/module/.git"] = "gitdir: ../.git/modules/module\n"
            return f"{self.project}/module"
        tree = self.project + ("-fix" if kind == "beside" else "/.claude/worktrees/fix")
        own = f"{self.project}/.git/worktrees/fix"
        self.files |= {
            f"{own}/HEAD": "ref: refs/heads/fix\n",
            f"{own}/commondir": "../..\n",
            f"{own}/gitdir": f"$ROOT/{tree}/.git\n",
            f"{tree}/.git": f"gitdir: $ROOT/{own}\n",
        }
        return tree

    def in_project(self, *paths: str) -> str:
        return str(PurePosixPath(self.dice.choice(self.bases), self.dice.choice(paths)))

    def is_free(self, path: str) -> bool:
        """Whether nothing is at or below a path, and no link is above it."""
        return not any(
            f"{taken}/".startswith(f"{path}/") or path.startswith(f"{taken}/")
            for taken in self.files
        )

    def fill(self, folders: Sequence[str]) -> None:
        """Put skills and links in these folders, or make one a link to another."""
        filled: list[str] = []
        for folder in folders:
            if filled and self.is_free(folder) and self.dice.chance(10):
                self.files[folder] = Link(self.dice.choice(filled))
            elif folder not in self.files:
                filled.append(folder)
                for _ in range(self.dice.randint(1, 4)):
                    self._add_entry(folder)

    def _add_entry(self, folder: str) -> None:
        kinds = {"skill": 22, "link": 5, "stored": 3, "copy": 3, "grouped": 2}
        kind = self.dice.weighted(kinds | {"linked file": 1, "dangling": 1, "inner": 1})
        name = self.dice.name()
        other = self.dice.choice(self.skills) if self.skills else None
        if other and kind in ("link", "copy") and self.dice.chance(85):
            name = PurePosixPath(other).name
        path, stored = f"{folder}/{name}", f"store/{len(self.files)}/{name}"
        if not self.is_free(path):
            return
        if other and kind == "link":
            self.files[path] = Link(other)
        elif other and kind == "copy":
            self.files[f"{path}/SKILL.md"] = self.files[f"{other}/SKILL.md"]
        elif other and kind == "inner":
            self.add_skill(f"{other}/examples/{name}")
        elif kind == "grouped":
            self.add_skill(f"{folder}/{self.dice.choice(('team', 'team/ops', '.old'))}/{name}")
        elif kind == "stored":
            self.add_skill(stored)
            self.files[path] = Link(stored)
        elif kind == "linked file":
            self.add_skill(stored)
            self.files[f"{path}/SKILL.md"] = Link(f"{stored}/SKILL.md")
        elif kind == "dangling":
            self.files[path] = Link(stored)
        else:
            self.add_skill(path)

    def add_skill(self, folder: str) -> None:
        if not self.is_free(folder):
            return
        name = self.dice.name() if self.dice.chance(15) else PurePosixPath(folder).name
        self.files[f"{folder}/SKILL.md"] = self._text(name)
        self.skills.append(folder)
        if self.dice.chance(5):
            self.files[f"{folder}/agents/openai.yaml"] = _SIDECAR
        if self.dice.chance(2):
            self.files[f"{folder}/.claude-plugin/plugin.json"] = f'{{"name": "{name}-kit"}}'

    def add_command(self, folder: str) -> None:
        name = self.dice.name()
        group = "team/" if self.dice.chance(20) else ""
        self.files[f"{folder}/{group}{name}.md"] = self._text(name)

    def _text(self, name: str) -> str:
        about = f"{MARK} job {len(self.files)}."
        body = f"{MARK} job {len(self.files)}, says the body.\n"
        text = f"---\nname: {name}\ndescription: {about}\n{self.dice.weighted(_EXTRAS)}---\n{body}"
        return self.dice.weighted(
            {
                text: 40,
                text.replace("\n", "\r\n"): 2,
                text.replace(about, f"{about} Use when: asked."): 2,
                text.replace(about, f">\n  {about}\n  Use it often."): 2,
                text.replace(f"name: {name}\n", ""): 1,
                f"\ufeff{text}": 1,
                f"---\nname: {name}\n---\n{body}": 1,
                body: 1,
            }
        )
