"""The policy, for the skills that a plan brings in. Taking a skill away is always allowed."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from skillctl.agents import known_agents
from skillctl.changes.steps import FileStep, LockStep, PlaceStep, Plan, StoredEntry, of_kind
from skillctl.config import load_config
from skillctl.env import Env
from skillctl.skillfile import SKILL_FILE
from skillctl.state.lock import parse_entry
from skillctl.state.target import Target


def require_allowed(target: Target, plan: Plan) -> None:
    """Check a plan against the policy.

    `Source.open` checks each fetch, but `restore` and `undo` fetch nothing.
    """
    entries = of_kind(plan.steps, LockStep)
    moved = {
        step.skill for step in entries if step.after and _origin(step.before) != _origin(step.after)
    }
    placed = {
        step.path for step in of_kind(plan.steps, PlaceStep) if step.after and not step.is_extra
    }
    new_files = (
        step.path for step in of_kind(plan.steps, FileStep) if step.after and not step.before
    )
    written = [file.parent for file in new_files if file.name == SKILL_FILE and target.project]
    if not (placed or moved or written):
        return
    # These are slow to load, and `on` and `off` never get here.
    from skillctl.sources import require_allowed_entry
    from skillctl.sources.policy import Policy

    policy = Policy(target.env, with_project=bool(target.project))
    if not (policy.limits_sources or policy.limits_own):
        return
    lock = target.read_lock()
    for step in entries:
        lock.pop(step.skill, None)
        if step.after:
            lock[step.skill] = parse_entry(step.skill, step.after, step.path)
    managed = placed.intersection(target.real_folder / name for name in lock)
    for name in sorted(moved.union(path.name for path in managed)):
        require_allowed_entry(policy, target, name, lock[name])
    if target.project:
        for folder in sorted((placed - managed).union(where_agents_look(target.env, written))):
            policy.require_own(folder)


def where_agents_look(env: Env, folders: Iterable[Path]) -> Iterator[Path]:
    """The project's folders that lie in an agent's skills folder, at any depth."""
    config = load_config(env)
    agents = known_agents(config).values()
    # A plain `skills` below the root is more often what a package publishes.
    hidden = {
        folder for agent in agents for folder in agent.project_folders if folder.startswith(".")
    }
    for folder in folders:
        above = folder.relative_to(env.require_project()).parents
        is_configured = any(map(folder.is_relative_to, config.project_dirs))
        if is_configured or any(parent.match(pattern) for parent in above for pattern in hidden):
            yield folder


def _origin(entry: StoredEntry | None) -> list[object]:
    return [(entry or {}).get(key) for key in ("source", "ref", "commit", "path", "link")]
