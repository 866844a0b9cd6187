"""What the suite knows about one real agent program, and the shape of its answer."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from conformance.sandbox import NODE, Command, InstallError, Sandbox, Tree


class Loaded(NamedTuple):
    name: str
    description: str
    enabled: bool
    """Whether the model is told of the skill."""

    @classmethod
    def of(cls, name: str, description: str, enabled: bool) -> "Loaded":
        """White space is evened out, and a long description is known by its start and length."""
        text = " ".join(description.split())
        return cls(name.strip(), f"{text[:20]}+{len(text)}" if len(text) > 60 else text, enabled)


SHORTENED = "…"
"""Stands for a description that the budget has cut. One that it has left out is empty."""

Listing = dict[str, Loaded]
"""What a program loads, by `Sandbox.key`. Built-in skills are left out or marked."""

BUILT_IN = "built-in:"
"""Starts the key of a built-in skill that the model was sent, if the scenario asks about it."""

Ask = Callable[[Sandbox, Path], Listing]
"""Runs the program in a sandbox, given the `node_modules` folder that it is installed in."""


@dataclass(frozen=True, kw_only=True)
class Driver:
    id: str
    """The agent's id in skillctl."""
    package: str
    from_pypi: bool = False
    """Otherwise it is from npm. `ask` then gets a virtual environment for `node_modules`."""
    version: str
    ask: Ask
    ask_names: Ask | None = None
    """A quicker way to ask, for a corpus, where only the names count."""
    batch_size: int = 1500
    """How many files of a corpus to ask about at once. Some programs cap a skills folder."""
    left_out: tuple[str, ...] = ()
    """The verdicts, such as `off`, of the skills that `ask` cannot see."""
    description_chars: int | None = None
    """How much of a description is compared, for a program that sends only its start."""
    sees_budget: bool = False
    """Whether `ask` reports what the budget leaves of each skill."""

    folder: str = ".agents/skills"
    """Where the shared scenarios put their skills, below both the home folder and the project."""
    other_folders: tuple[str, ...] = ()
    """The agent's own skills folders, from the sandbox's root, for the shared layouts to try."""
    files: Tree = field(default_factory=dict)
    """Added to every scenario, as are the `variables`. skillctl sees both too."""
    variables: Mapping[str, str] = field(default_factory=dict)
    trust: Tree = field(default_factory=dict)
    """The files that make the agent trust `$ROOT/project`."""

    off_scopes: tuple[str, ...] = ("global", "project")
    """The scopes in which the agent has a setting for `skillctl off` to write."""
    settings: Tree = field(default_factory=dict)
    """Settings files as a person keeps them, which `off` and `reset` must preserve."""

    run: Callable[[Sandbox, Path, Sequence[str]], object] | None = None
    """Runs one of the program's own commands, for a scenario's `commands`."""
    installed_files: tuple[str, ...] = ()
    """Globs for the files that those commands write, and that a recording keeps."""


def only_offered(listing: Listing, names: set[str], box: Sandbox | None = None) -> Listing:
    """The same skills, enabled exactly if their name is among those that the model was sent.

    With the sandbox, a skill in it that was sent and that the listing lacks is added.
    """
    offered = {name.strip() for name in names}
    found = {path: skill._replace(enabled=skill.name in offered) for path, skill in listing.items()}
    unlisted = offered - {skill.name for skill in listing.values()}
    for file in box.root.rglob("SKILL.md") if box and unlisted else ():
        if box and (name := file.parent.name) in unlisted:
            found[box.key(str(file), name)] = Loaded(name, "", True)
    return found


def only_sent(listing: Listing, sent: Listing) -> Listing:
    """For a request that gives paths: the skills in it are enabled, and no others."""
    return sent | {path: skill._replace(enabled=path in sent) for path, skill in listing.items()}


def xml_skills(prompt: str) -> Iterator[tuple[str, str, str]]:
    """The name, description and location of each entry, in the form that many agents send."""
    entry = (
        r"<skill>\s*<name>(.*?)</name>\s*(?:<description>(.*?)</description>\s*)?<location>(.*?)<"
    )
    yield from re.findall(entry, prompt, re.S)


@contextmanager
def with_settings(file: Path, extra: Mapping[str, object]) -> Iterator[None]:
    """Add keys to a JSON settings file for one run, and keep the rest of its text."""
    before = file.read_bytes() if file.exists() else None
    head, _, tail = (before or b"{}").partition(b"{")
    comma = b"" if tail.lstrip().startswith(b"}") else b","
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(head + json.dumps(extra).encode().removesuffix(b"}") + comma + tail)
    try:
        yield
    finally:
        file.unlink()
        if before is not None:
            file.write_bytes(before)


def built_ins(box: Sandbox, sent: Iterable[str]) -> Listing:
    return {BUILT_IN + name: Loaded(name, "", True) for name in sent if name in box.built_in}


def described_as(listing: Listing, descriptions: Mapping[str, str]) -> Listing:
    """The same skills, with other descriptions for some names."""
    return {
        path: skill._replace(description=descriptions.get(skill.name, skill.description))
        for path, skill in listing.items()
    }


def find_program(modules: Path, pattern: str) -> Path:
    """A binary that npm chose for this machine. A release may come without one."""
    if not (found := sorted(modules.glob(pattern))):
        raise InstallError(f"the install holds no {pattern}")
    return found[0]


def node(modules: Path) -> Command:
    """Node, with a cache of compiled code that outlives the sandbox."""
    return ["env", f"NODE_COMPILE_CACHE={modules.parent / 'cache'}", NODE]
