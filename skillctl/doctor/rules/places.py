"""Where a skill lies, and what else lies in the skills folders."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from skillctl.agents import BUNDLE_FOLDERS, DEFAULT_TARGETS
from skillctl.agents.shared.parsing import read_as
from skillctl.agents.shared.profile import Profile, RootFile
from skillctl.doctor import misplaced
from skillctl.doctor.folders import MANIFEST_NAMES, FolderContext, stub_problem, upwards
from skillctl.doctor.rule import Problem, Rule, ids, rule, rules_in
from skillctl.fs import link_text
from skillctl.local_git import ask_git
from skillctl.shell import Command, Hint
from skillctl.skillfile import SKILL_FILE
from skillctl.skillfile.finding import Severity
from skillctl.skillfile.reader import read_skill


@rule(Severity.ERROR)
def filename_case(context: FolderContext) -> Iterator[Problem]:
    """A skill's file is called `skill.md`, or has another case.

    It works on macOS and Windows by luck; on Linux hardly any agent loads it.
    Rename it with `git mv`, because git misses a change of case on those systems.

    A page of that name among a skill's references or a project's docs is no skill.
    """
    if SKILL_FILE in context.listing.files or context.path == context.root:
        return
    for name in context.listing.files:
        if name.lower() == SKILL_FILE.lower() and _is_meant_as_skill(context, name):
            yield Problem(
                os.path.join(context.path, name),
                f"the file is called {name}, so most agents do not load it on Linux",
                Hint("rename it: ", _rename_command(context, name)),
                agents=ids(DEFAULT_TARGETS),
            )


def _rename_command(context: FolderContext, name: str) -> Command:
    folder = Path(context.snapshot.env.shorten(context.path))
    if ask_git(context.path, "ls-files", "-z", "--", name):
        return Command("git", "-C", folder, "mv", name, SKILL_FILE)
    return Command("mv", folder / name, folder / SKILL_FILE)


def _is_meant_as_skill(context: FolderContext, name: str) -> bool:
    parent, folder = os.path.split(context.path)
    if parent == context.root or os.path.basename(parent) == "skills":
        return True
    page = read_skill(os.path.join(context.path, name))
    if page.skipped or "name" not in page.entries:
        return False
    above = map(context.snapshot.cache.folder, upwards(context.real))
    return page.name == folder or not any(each.skill_file == SKILL_FILE for each in above)


@rule(Severity.WARNING, effect="not seen by")
def misplaced_skill(context: FolderContext) -> Iterator[Problem]:
    """Something meant as a skill lies where agents will not find it.

    Such as `.claude/skills/demo.md` with a description, `demo/SKILLS.md`, an archive that was
    never unpacked, a folder with only a `skill.json`, or a skill in `.agents/skill`,
    `.claude/.claude/skills` or `.github/copilot/skills`. The hint says where to move it.
    """
    if not context.root:
        yield from misplaced.in_wrong_folder(context)
    elif context.path == context.root:
        yield from misplaced.loose_in_skills_folder(context)
    elif os.path.dirname(context.path) == context.root:
        yield from misplaced.under_wrong_name(context)


@rule(Severity.WARNING, effect="not seen by")
def too_deep(context: FolderContext) -> Iterator[Problem]:
    """A skill lies where some agent does not look.

    Some agents read only the folders directly in a skills folder, so they miss
    `.claude/skills/charts/demo`. Some pass over folders whose name starts with a dot. Move the
    skill up, or link to its folder from there.

    Only agents that are detected or named count.
    """
    if not context.root or context.path == context.root:
        return
    if context.outer or not context.listing.has_skill:
        return
    steps = os.path.relpath(context.path, context.root).split(os.sep)
    if context.folders.around(context.path) != context.root or steps[0] in BUNDLE_FOLDERS:
        return
    dotted = any(step.startswith(".") for step in steps)
    missing_it = [
        agent
        for agent in _readers_in_use(context)
        if (len(steps) > agent.walk.depth or (dotted and not agent.walk.dot_folders))
        and not context.folders.reaches(agent, context.root, context.real)
    ]
    if missing_it:
        root = context.snapshot.env.shorten(context.root)
        where = "in a dot-folder of" if dotted else f"{len(steps)} folders deep in"
        yield Problem(
            os.path.join(context.path, SKILL_FILE),
            f"the skill is {where} {root}, where not every agent looks",
            f"move its folder directly into {root}, or link to it from there",
            agents=ids(missing_it),
        )


@rule(Severity.WARNING, effect="loaded by")
def nested_skill(context: FolderContext) -> Iterator[Problem]:
    """An installed skill holds a second SKILL.md.

    Some agents search inside skills, so a template or an example becomes a skill of its own for
    them, and is paid for on every request. Rename the file, or move it out if it is a real skill.

    Only agents that are detected or named count.
    """
    if not (context.root and context.outer and context.listing.has_skill):
        return
    skill = context.snapshot.cache.skill(context.path, context.real)
    loaders = [
        agent
        for agent in _readers_in_use(context)
        if agent.walk.inside_skills
        and context.folders.reaches(agent, context.root, context.real)
        and not read_as(agent.parser, skill).dropped_for
    ]
    if loaders:
        yield Problem(
            os.path.join(context.path, SKILL_FILE),
            f"{skill.name} lies inside the skill {os.path.basename(context.outer)}, "
            "and some agents load it too",
            "rename the file if it is an example; move its folder out if it is a skill",
            agents=ids(loaders),
        )


@rule(Severity.ERROR, effect="affects")
def stray_skill_file(context: FolderContext) -> Iterator[Problem]:
    """A SKILL.md lies directly in a skills folder.

    Copilot then takes the whole folder for one skill, and every skill beside the file is hidden
    from it. Some other agents ignore the file. Give it a folder of its own.
    """
    if context.path != context.root or not context.listing.has_skill:
        return
    path, hint = os.path.join(context.path, SKILL_FILE), "move it into a folder of its own"
    if affected := [a for a in context.readers if a.walk.root_file is RootFile.HIDES_SIBLINGS]:
        names = " and ".join(agent.id for agent in affected)
        message = f"a SKILL.md directly in the skills folder hides every other skill from {names}"
    else:
        affected = [a for a in context.readers if a.walk.root_file is RootFile.IGNORED]
        message = "a SKILL.md directly in the skills folder is not loaded"
    yield from _if_in_use(context, Problem(path, message, hint), affected)


@rule(Severity.ERROR)
def symlinked_file(context: FolderContext) -> Iterator[Problem]:
    """An installed SKILL.md is itself a link.

    Codex follows links to folders, but passes over a linked file without a word. Link the skill's
    folder instead.
    """
    path = os.path.join(context.path, SKILL_FILE)
    if SKILL_FILE in context.listing.links and not context.outer and os.path.isfile(path):
        problem = Problem(path, "SKILL.md is a link", "link the skill's folder instead of the file")
        skipping = [a for a in context.readers if not a.walk.linked_file]
        yield from _if_in_use(context, problem, skipping)


@rule(Severity.WARNING, effect="affects")
def dangling_link(context: FolderContext) -> Iterator[Problem]:
    """A link in a skills folder leads nowhere.

    The skill that it stood for was moved or deleted, and agents pass over the link silently.
    """
    for path, is_link in _loose_files(context):
        if is_link and not os.path.exists(path):
            what = "leads back to it" if os.path.islink(os.path.realpath(path)) else "is not there"
            message = f"the link leads to {link_text(path)}, which {what}"
            hint = "delete the link, or point it at the skill's folder"
            yield Problem(path, message, hint, agents=ids(context.readers))


@rule(Severity.WARNING, effect="affects")
def symlink_stub(context: FolderContext) -> Iterator[Problem]:
    """A link in a skills folder was checked out as a text file.

    With `core.symlinks` off, as it is by default on Windows, git writes a link's target into a
    plain file, and no agent finds the skill. For the agents that you use, `skillctl sync` puts a
    link or a copy in its place. Otherwise turn the setting on (on Windows that needs Developer
    Mode), delete the file and check it out again.
    """
    for path, is_link in _loose_files(context):
        if not is_link and (problem := stub_problem(path)):
            yield problem._replace(agents=ids(context.readers))


@rule(Severity.WARNING)
def manifest(context: FolderContext) -> Iterator[Problem]:
    """A plugin's or a marketplace's manifest does not parse, or does not match the folders.

    It names a folder that is not there, or leaves out a skill that lies beside those it lists.
    People who install the plugin or run `skillctl add` then do not get that skill.

    A skill may stay unlisted if its `metadata` has `internal: "true"`, or if it lies in a folder
    with a name such as `drafts`, `deprecated` or `examples`.
    """
    for name in () if context.root else sorted(MANIFEST_NAMES.intersection(context.listing.files)):
        from skillctl.doctor.manifests import manifest_problems  # Slow to load, for `list`.

        yield from manifest_problems(context, name)


def _loose_files(context: FolderContext) -> Iterator[tuple[str, bool]]:
    """Each file that stands where a folder should be, and whether it is a link."""
    listing, folder, names = context.listing, context.path, context.listing.files
    if not context.root or (listing.has_skill and folder != context.root):
        return
    if folder == context.root and not (names or listing.subfolders):  # It may be a file itself.
        cache = context.snapshot.cache
        folder, name = os.path.split(folder)
        listing = cache.folder(cache.real(folder))
        names = [name] if name in listing.files else []
    links = set(listing.links)
    for name in names:
        if name in links or not (name.startswith(".") or name.endswith(".md")):
            yield os.path.join(folder, name), name in links


def _readers_in_use(context: FolderContext) -> list[Profile]:
    return [agent for agent in context.readers if agent in context.snapshot.agents]


def _if_in_use(
    context: FolderContext, problem: Problem, affected: Sequence[Profile]
) -> Iterator[Problem]:
    """An error if a target agent is affected, a warning if one in use is, else nothing."""
    snapshot = context.snapshot
    if any(agent in snapshot.targets for agent in affected):
        yield problem._replace(agents=ids(affected), severity=Severity.ERROR)
    elif any(agent in snapshot.agents for agent in affected):
        yield problem._replace(agents=ids(affected), severity=Severity.WARNING)


RULES: tuple[Rule[FolderContext], ...] = rules_in(globals())
