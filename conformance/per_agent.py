"""Give skills to some agents only, and ask each real program what it offers after every command.

Four agents share one home and one project, since each of them reads folders of the others.
"""

import shutil
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from conformance import install, product
from conformance.driver import BUILT_IN, Driver
from conformance.drivers import DRIVERS
from conformance.sandbox import Sandbox, temporary_root
from conformance.scenario import skill, skills

AGENTS = ("claude-code", "codex", "gemini", "opencode")
_USER_FOLDERS = (".claude", ".codex", ".gemini", ".config/opencode")
_SCOPES = ("global", "project")

Meant = Mapping[str, set[str]]
"""By skill, the agents that are to offer it."""


def check(drivers: Sequence[Driver]) -> Iterator[tuple[str, list[str]]]:
    """A heading for each step and program, with the skills that it wrongly offers or lacks."""
    with temporary_root() as root:
        for step, box, meant in _steps(root):
            for driver in (driver for driver in drivers if driver.id in AGENTS):
                listing = driver.ask(box, install.pinned(driver))
                own = (skill for path, skill in listing.items() if not path.startswith(BUILT_IN))
                offered = {skill.name for skill in own if skill.enabled}
                wanted = {name for name, agents in meant.items() if driver.id in agents}
                problems = [f"it offers {name}" for name in sorted(offered - wanted)]
                problems += (f"it lacks {name}" for name in sorted(wanted - offered))
                yield f"{driver.id} after {step}, {len(wanted)} of {len(meant)} skills", problems


def _steps(root: Path) -> Iterator[tuple[str, Sandbox, Meant]]:
    # The source lies outside the machine, where no driver takes its skills for installed ones.
    box, source = _machine(root / "mine"), root / "source"
    names = [
        f"{s}-{kind}-{a}" for s in _SCOPES for kind in ("for", "off", "removed") for a in AGENTS
    ]
    box.build(skills("../source/skills", *names))
    _commit(box, source)
    _git(box, box.cwd, "init")
    meant: dict[str, set[str]] = {}

    for scope in _SCOPES:
        add = ("add", source.as_uri(), f"--{scope}")
        product.skillctl(box, *add, f"--skill={scope}-off-*", f"--skill={scope}-removed-*")
        for agent in AGENTS:
            product.skillctl(box, *add, f"--skill={scope}-for-{agent}", f"--agent={agent}")
            meant[f"{scope}-for-{agent}"] = {agent}
            meant |= {f"{scope}-{kind}-{agent}": set(AGENTS) for kind in ("off", "removed")}
    yield "add --agent", box, meant

    for command, kind in (("off", "off"), ("remove", "removed")):
        for scope in _SCOPES:
            for agent in AGENTS:
                product.skillctl(
                    box, command, name := f"{scope}-{kind}-{agent}", f"--agent={agent}"
                )
                meant[name].remove(agent)
        yield f"{command} --agent", box, meant

    _in_each_scope(box, "sync")
    yield "sync", box, meant

    box.build({f"../source/skills/{name}/SKILL.md": skill(name, "Plots more.") for name in names})
    _commit(box, source)
    _in_each_scope(box, "update", "--yes")
    yield "update", box, meant

    # A skill that only Claude Code has reaches the others through tidy, but for one.
    for scope, base in zip(_SCOPES, ("home", "project"), strict=True):
        box.build(skills(f"{base}/.claude/skills", name := f"{scope}-tidied"))
        product.skillctl(box, "off", name, "--agent=codex")
        meant[name] = set(AGENTS) - {"codex"}
    _in_each_scope(box, "tidy", "--yes")
    yield "tidy", box, meant

    box.build({"project/.gitignore": ".claude/settings.local.json\n"})
    _commit(box, box.cwd)
    teammate = _machine(root / "theirs")
    shutil.rmtree(teammate.cwd)
    _git(box, root, "clone", str(box.cwd), str(teammate.cwd))
    product.skillctl(teammate, "sync", "--yes")
    in_project = {name: agents for name, agents in meant.items() if name.startswith("project-")}
    yield "sync in a fresh clone", teammate, in_project


def _machine(root: Path) -> Sandbox:
    """All four agents are there, and trust the project."""
    drivers = [DRIVERS[agent] for agent in AGENTS]
    box = Sandbox(root, variables={k: v for driver in drivers for k, v in driver.variables.items()})
    for driver in drivers:
        box.build({**driver.files, **driver.trust})
    for folder in _USER_FOLDERS:
        (root / "home" / folder).mkdir(parents=True, exist_ok=True)
    return box


def _in_each_scope(box: Sandbox, *command: str) -> None:
    for scope in _SCOPES:
        product.skillctl(box, *command, f"--{scope}")


def _commit(box: Sandbox, repository: Path) -> None:
    for command in (["init"], ["add", "--all"], ["commit", "--message=Skills"]):
        _git(box, repository, *command)


def _git(box: Sandbox, folder: Path, *command: str) -> None:
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    box.run(["git", "-C", folder, *identity, *command], {})
