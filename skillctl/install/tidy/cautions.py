"""What a user should know before agreeing to a tidy, though it stops nothing."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from skillctl.agents.shared.verdict import Verdict
from skillctl.catalog.snapshot import Snapshot
from skillctl.catalog.views import View
from skillctl.choices.undo import read_undo
from skillctl.env import Env, git_root
from skillctl.errors import SkillctlError
from skillctl.install.target import InstallTarget
from skillctl.install.tidy.effects import enabled_names, newly_offered
from skillctl.install.tidy.merges import MergedCopies
from skillctl.shell import Hint, skillctl_command
from skillctl.words import first_few, listed


def cautions(
    snapshot: Snapshot,
    target: InstallTarget,
    merges: Mapping[str, MergedCopies],
    after: Sequence[View],
) -> Iterator[SkillctlError]:
    changing = {name: merge for name, merge in merges.items() if merge.vacated or merge.links}
    yield from _no_longer_manual(target, snapshot.views, after)
    if not target.project:
        yield from _leaving_repositories(snapshot.env, changing)
        yield from _off_in_other_projects(snapshot.env, changing)


def _no_longer_manual(
    target: InstallTarget, before: Sequence[View], after: Sequence[View]
) -> Iterator[SkillctlError]:
    """Each agent has its own way to mark a skill that only a person may invoke."""
    copies = [copy for view in before for copy in view.copies.values()]
    manual = {it.choice_name for it in copies if it.verdict is Verdict.MANUAL and not it.block}
    manual = manual.difference(*map(enabled_names, before))
    gains = {
        new.agent.title: names
        for old, new in zip(before, after, strict=True)
        if (names := manual & newly_offered(old, new))
    }
    if names := set[str]().union(*gains.values()):
        message = (
            f"so far only you can invoke {first_few(sorted(names))}; "
            f"after a tidy, so can the model in {listed(gains)}"
        )
        command = skillctl_command("off", *sorted(names), flags=[f"--{target.scope}"])
        yield SkillctlError(
            "no-longer-manual", message, Hint("to prevent that, first run ", command)
        )


def _leaving_repositories(env: Env, merges: Mapping[str, MergedCopies]) -> Iterator[SkillctlError]:
    """Many people keep an agent's whole folder in git."""
    leaving: dict[Path, dict[str, None]] = {}
    for name, merge in merges.items():
        for copy in merge.vacated:
            root = git_root(Path(copy.path).parent)
            if root and not Path(merge.destination).is_relative_to(root):
                leaving.setdefault(root, {})[name] = None
    for root, names in leaving.items():
        which = first_few(list(names))
        message = f"a tidy takes {which} out of the git repository {env.shorten(root)}"
        hint = "if you keep your skills in git, see that it has ~/.agents/skills"
        yield SkillctlError("leaves-repository", message, hint)


def _off_in_other_projects(env: Env, merges: Mapping[str, MergedCopies]) -> Iterator[SkillctlError]:
    """Their settings may name an old path, and say nothing to an agent that gains the skill."""
    off: dict[Path, set[str]] = {}
    for entry in (entry for record in read_undo(env) for entry in record.entries):
        if entry.project and entry.name in merges and not (entry.enabled or entry.edit.shared):
            off.setdefault(Path(entry.project), set()).add(entry.name)
    for project, names in off.items():
        if project != env.project and project.is_dir():
            which = first_few(sorted(names))
            message = f"{which} may no longer be off in the project {env.shorten(project)}"
            command = skillctl_command("off", *sorted(names), flags=["--project"], folder=project)
            hint = Hint("to tell the agents that have a setting for it, run ", command)
            yield SkillctlError("off-elsewhere", message, hint)
