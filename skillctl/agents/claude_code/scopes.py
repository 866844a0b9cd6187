"""Which of Claude Code's settings files must change, for a choice to hold in a whole scope."""

from collections.abc import Iterator, Mapping, Sequence

from skillctl.agents.claude_code.settings import (
    LOCAL,
    SHARED,
    folder_file,
    project_files,
    settings_files,
    user_file,
)
from skillctl.agents.shared.places import main_checkout
from skillctl.agents.shared.switch import Obstacle, Toggle
from skillctl.env import Env
from skillctl.settingsfile.files import SettingsFile
from skillctl.shell import Command, Hint

_Says = Mapping[SettingsFile, bool]
"""The files that mention a skill or a plugin, and whether each enables it."""


def plan_scope(
    env: Env, toggle: Toggle, setting: str, says: _Says
) -> Iterator[SettingsFile | Obstacle]:
    """The files to edit, and why even that is not enough. What no file mentions is enabled."""
    user, files = user_file(env), _files_to_edit(env, toggle, says)
    yield from files
    after = {**says, **dict.fromkeys(files, toggle.enabled)}
    main = main_checkout(env) if toggle.for_project else None
    if main and _contradicts(toggle, after, [user, folder_file(env, main, LOCAL)]):
        why = "in a subfolder of this worktree it reads the main checkout's settings"
        yield Obstacle(why, f"repeat this in {env.shorten(main)}", elsewhere=True)
    last = _strongest(after, settings_files(env))
    if last and after[last] != toggle.enabled:
        yield Obstacle(f"{setting} in {env.shorten(last.path)} overrides it", contradicts=True)
    if toggle.for_project and not env.repo and _contradicts(toggle, after, [user]):
        why = "outside a git repository, this holds only when it is started in this folder"
        remedy = Hint("run ", Command("git", "init"), ", then repeat this")
        yield Obstacle(why, remedy, elsewhere=True)


def _files_to_edit(env: Env, toggle: Toggle, says: _Says) -> list[SettingsFile]:
    """The scope's files that say the opposite, or say nothing and let the opposite through."""
    user = user_file(env)
    if not toggle.for_project:
        return [user] if _contradicts(toggle, says, [user]) else []
    shared, local = project_files(env)
    # A project's off is always written, so that it stays when the user's is dropped.
    inherited = [user] if toggle.enabled else []
    files = [shared] if _contradicts(toggle, says, [*inherited, shared]) else []
    # The shared file reaches the team, but only the local one is read from subfolders.
    reaches_subfolders = env.repo and not main_checkout(env)
    if toggle.enabled and reaches_subfolders and env.cwd != env.project:
        inherited += [folder_file(env, env.cwd, name) for name in (SHARED, LOCAL)]
    if (reaches_subfolders or local in says) and _contradicts(toggle, says, [*inherited, local]):
        files.append(local)
    return files


def _strongest(says: _Says, files: Sequence[SettingsFile]) -> SettingsFile | None:
    return next((file for file in reversed(files) if file in says), None)


def _contradicts(toggle: Toggle, says: _Says, files: Sequence[SettingsFile]) -> bool:
    file = _strongest(says, files)
    return (file is None or says[file]) != toggle.enabled
