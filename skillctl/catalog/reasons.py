"""Why an agent gives a copy its verdict, and what would change that."""

import os
from pathlib import Path

from skillctl import fs
from skillctl.agents import home_folders, is_detected, project_folders
from skillctl.agents.shared.copies import AgentCopy
from skillctl.agents.shared.parsing import UNREAD
from skillctl.agents.shared.places import Holds, Layer, Place
from skillctl.agents.shared.profile import Profile, RootFile, Walk
from skillctl.agents.shared.verdict import Reason, Setting, Verdict
from skillctl.catalog.views import View
from skillctl.env import Env
from skillctl.shell import Hint, skillctl_command
from skillctl.skillfile import SKILL_FILE
from skillctl.skillfile.finding import Flaw

_WhyAndRemedy = tuple[str, str | None]
_WRONG_FILE_NAME = f"it reads only a file called {SKILL_FILE}", "rename the file"


def explain(view: View, path: str, real: str, name: str | None = None) -> Reason:
    """The reason for a copy's verdict.

    With `name`, it also says what is loaded instead of an unseen copy.
    """
    if copy := view.copies.get(real):
        return copy.reason or Reason(copy.verdict, *_why_verdict(view.agent, view.env, copy))
    why, remedy = _why_unseen(view, Path(path))
    if name and (other := view.loaded_by_name.get(name)):
        return Reason(Verdict.UNSEEN, f"{why}; it loads {view.env.shorten(other.path)} instead")
    return Reason(Verdict.UNSEEN, why, remedy)


def _why_verdict(agent: Profile, env: Env, copy: AgentCopy) -> _WhyAndRemedy:
    if block := copy.block:
        remedy = Hint(skillctl_command("on", copy.choice_name, flags=(block.lifted_by,)))
        setting = Setting(f"{block.setting} in {env.shorten(block.file)}")
        return setting, remedy if block.lifted_by else "change it there"
    match copy.verdict:
        case Verdict.MANUAL if agent.manual_only:
            return f"the skill asks for it, with {agent.manual_only.setting}", None
        case Verdict.MANUAL:
            return "it tells its model only of skills with a description", "add a description"
        case Verdict.SHADOWED | Verdict.AMBIGUOUS:
            takes = "takes" if copy.verdict is Verdict.SHADOWED else "may take"
            why = f"it {takes} {env.shorten(copy.rival or '')} instead"
            return why, "remove or rename one of the copies"
        case Verdict.UNTRUSTED if agent.trust:
            return "it does not trust this project yet", agent.trust.remedy
        case Verdict.SKIPPED:
            return _why_skipped(copy)
    alias = f", as {copy.name}" if copy.name != copy.skill.name else ""
    return f"from {env.shorten(copy.place.path)}{alias}", None


def _why_skipped(copy: AgentCopy) -> _WhyAndRemedy:
    flaws = copy.reading.dropped_for
    for cause in copy.skill.findings:
        if cause.flaws & flaws:
            why = f"not known, since {cause.message}" if flaws & UNREAD else cause.message
            return why, cause.hint
    # The format allows the other flaws, so those have no finding.
    if Flaw.OVER_256_KIB in flaws:
        return "it reads no file over 256 KiB", "move long material into files beside it"
    if Flaw.SPACED_FENCE in flaws:
        return "a --- line of the frontmatter ends in white space", "delete that white space"
    return "it takes the --- inside the frontmatter for its end", "write that text without ---"


def _why_unseen(view: View, folder: Path) -> _WhyAndRemedy:
    place = next((place for place in view.places if folder.is_relative_to(place.path)), None)
    if not place and (left_out := _why_left_out(view, folder)):
        return left_out
    if os.path.isfile(folder):
        if folder.name != SKILL_FILE and folder.name.lower() == SKILL_FILE.lower():
            return _WRONG_FILE_NAME
        why = f"it does not read one-file skills in {view.env.shorten(folder.parent)}"
        return why, "make it a skill: a folder with a SKILL.md"
    if place:
        return _why_passed_over(view.agent.walk_rules(place), view.env, folder, place)
    return _why_not_read(view, folder)


def _why_left_out(view: View, folder: Path) -> _WhyAndRemedy | None:
    """For a skill that a plugin's manifest or a setting keeps out of the agent's places."""
    for place in view.places:
        if (manifest := place.listed_in) and folder.is_relative_to(manifest.plugin_folder):
            why = f"{view.env.shorten(manifest.file)} does not list it"
            return why, "add it to the list there"
    for place in view.disabled_places:
        if folder.is_relative_to(place.path):
            return f"its setting {place.disabled_by} leaves this folder out", "change that setting"
    return None


def _why_not_read(view: View, folder: Path) -> _WhyAndRemedy:
    """For a skill that lies in none of the agent's places."""
    env, layer = view.env, Layer.USER
    if env.project and folder.is_relative_to(env.project):
        layer = Layer.PROJECT
        if env.cwd != env.project:
            same_here = env.cwd / folder.parent.relative_to(env.project)
            if any(place.path == same_here for place in view.places):
                return "it reads only the folder it is started in", "start it in the project's root"
    read = [p.path for p in view.places if p.layer is layer and p.holds is Holds.SKILLS]
    best = [path for path in read if path.parent.parent == env.project] or read
    why = f"it does not read {env.shorten(folder.parent)}"
    if not best:
        return why, None
    taken = best[0] / folder.name
    if os.path.lexists(taken) and not (taken / SKILL_FILE).exists():
        return why, f"move {env.shorten(taken)} away, and link the skill's folder there"
    if os.path.lexists(taken) or (is_detected(view.agent, env) and _can_be_tidied(env, folder)):
        scope = "--project" if layer is Layer.PROJECT else "--global"
        return why, Hint(skillctl_command("tidy", folder.name, flags=[scope]))
    return why, f"link its folder into {env.shorten(best[0])}"


def _can_be_tidied(env: Env, folder: Path) -> bool:
    """Whether it is a real folder that lies directly in one of the usual places."""
    usual = [env.home / place for place in home_folders()]
    usual += (env.project / place for place in project_folders() if env.project)
    return folder.parent in usual and not fs.is_link(folder)


def _why_passed_over(rules: Walk, env: Env, folder: Path, place: Place) -> _WhyAndRemedy:
    """For a skill that lies in one of the agent's places, where its search does not reach it."""
    root = env.shorten(place.path)
    steps = folder.relative_to(place.path).parts
    move = f"move it directly into {root}"
    if rules.root_file is RootFile.HIDES_SIBLINGS and os.path.lexists(place.path / SKILL_FILE):
        return f"the SKILL.md directly in {root} hides it", "give that file a folder of its own"
    if not rules.linked_file and os.path.islink(folder / SKILL_FILE):
        return "its SKILL.md is a link", "link the folder instead of the file"
    for step in steps:
        if step in rules.skips or (step.startswith(".") and not rules.dot_folders):
            return f"it skips the folder {step}", "rename that folder"
    is_other_case = rules.exact_name and fs.name_on_disk(folder, SKILL_FILE) != SKILL_FILE
    if is_other_case or not os.path.lexists(folder / SKILL_FILE):
        return _WRONG_FILE_NAME
    if not steps:
        return f"it ignores a SKILL.md directly in {root}", "give it a folder of its own"
    if len(steps) > rules.depth:
        return f"it does not look that deep into {root}", move
    if rules.max_folders and rules.inside_skills:
        why = f"it stops after {rules.max_folders:,} folders in {root}"
        return why, "keep fewer skills there, or fewer folders inside them"
    return "it does not look inside another skill", move
