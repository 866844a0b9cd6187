"""The files that a body refers to."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

from skillctl.doctor.fixed_paths import (
    is_in_hook,
    paths_from_another_name,
    paths_into_no_plugin,
    paths_to_another_place,
    paths_to_no_file,
)
from skillctl.doctor.intent import (
    is_own_file,
    is_run_directly,
    means_file_on_disk,
    means_file_outside,
)
from skillctl.doctor.linted_skill import LintedSkill
from skillctl.doctor.rule import Problem, Rule, TextEdit, rule, rules_in
from skillctl.files.spelling import composed
from skillctl.shell import Command, Hint
from skillctl.skillfile.finding import Severity


@rule(Severity.WARNING)
def broken_link(subject: LintedSkill) -> Iterator[Problem]:
    """The body sends the model to a file that the skill does not have.

    That is a Markdown link, a path after `${CLAUDE_SKILL_DIR}`, or a bare path that the body runs
    or reads, as in `python scripts/run.py` or "see `references/api.md`". URLs, anchors,
    placeholders and examples are left alone, and `%20` resolves.

    A bare path may be someone else's file, so the skill's layout must show that it is its own. It
    counts if the body uses another file that is there in the same folder, or if that folder has a
    file of nearly the same name. It counts if the body uses several files in a missing
    `references/`, or in a missing folder below it. A skill that has lost `references/` is taken to
    have lost a missing `scripts/` too. A body of up to ten lines needs none of these signs.

    No bare path counts in a guide to writing skills, which is one that names SKILL.md more than
    once. A path also passes if it seems to lie in another skill, in the user's project, in another
    repository or in a package.
    """
    for reference in subject.references:
        if reference.status == "missing" and is_own_file(subject, reference):
            if any(dead.start == reference.start for dead in paths_from_another_name(subject)):
                continue
            path = reference.path
            message = f"the skill has no file {path}"
            hint = "add the file, or correct the path; it starts at the skill's folder"
            if "\\" in path:
                message = f"{path} has a backslash, which separates folders only on Windows"
                hint = "change the path to " + path.replace("\\", "/")
            yield subject.problem(reference.start, message, hint, brief=path)


@rule(Severity.WARNING, fix="corrects the case in the body")
def link_case(subject: LintedSkill) -> Iterator[Problem]:
    """The body names a file in another case than it has on disk.

    `GUIDE.md` finds `guide.md` on macOS and Windows, and fails on Linux.
    """
    for reference in subject.references:
        written, on_disk = reference.written, composed(reference.on_disk)
        if reference.status != "other case" or not means_file_on_disk(subject, reference):
            continue
        edits: tuple[TextEdit, ...] = ()
        end = reference.start + len(written.rstrip("/"))
        for spelling in (on_disk, quote(on_disk)):
            if subject.text[end - len(spelling) : end].lower() == spelling.lower():
                edits = (TextEdit(end - len(spelling), end, spelling),)
        message = f"the text says {written} but the file is {on_disk}, which fails on Linux"
        hint = f"change {written} to {on_disk} in the text"
        yield subject.problem(reference.start, message, hint, brief=written, edits=edits)


@rule(Severity.WARNING)
def link_escapes(subject: LintedSkill) -> Iterator[Problem]:
    """A link or a path leads out of the skill's folder.

    Only the folder is copied when a skill is installed, so `../../shared/style.md` is dead from
    then on. A file that is there passes if the skill is installed, or lies inside another.
    """
    length = len(subject.text.strip())
    for reference in subject.references:
        # A file that holds nothing but a path is a link checked out as text, reported elsewhere.
        if reference.status != "outside" or len(reference.written) == length:
            continue
        path = reference.path
        if _is_installed_with(subject, path) or _is_in_outer_skill(subject, path):
            continue
        if not means_file_outside(subject, reference):
            continue
        if not any(need.name in path.split("/") for need in subject.missing_needs):
            fate = "dead once it is installed alone" if subject.exists(path) else "not there"
            message = f"{path} is outside the skill, and {fate}"
            hint = "copy the file into the skill, or link to its URL"
            yield subject.problem(reference.start, message, hint, brief=path)


def _is_installed_with(subject: LintedSkill, path: str) -> bool:
    """Where the skill's folder is a link, a tool may take `..` from either end of it."""
    folders = (subject.real, subject.skill.folder) if subject.skills_folder else ()
    return any(subject.exists(path, folder) for folder in folders)


def _is_in_outer_skill(subject: LintedSkill, path: str) -> bool:
    """Whether the file is there, in a skill that holds this one and so is installed with it."""
    target = Path(os.path.normpath(os.path.join(subject.real, path)))
    return subject.exists(path) and any(
        listing.has_skill and target.is_relative_to(folder)
        for _, folder, listing in subject.folders.up_to_repository(subject.real)
    )


@rule(Severity.WARNING)
def dead_path(subject: LintedSkill) -> Iterator[Problem]:
    """A path works only where the author keeps the skill.

    That is `${CLAUDE_PLUGIN_ROOT}/…` outside a plugin, or one of the skill's files named as
    `~/.claude/skills/demo/go.py` when it is not installed there. Several places to try pass.

    A skill is installed under its `name`. With `name: acme-react` in the folder `react`, both
    `.claude/skills/react/go.py` and `react/form.md` are dead after `add`.
    """
    causes = (
        (paths_into_no_plugin(subject), "works only inside a plugin"),
        (paths_to_another_place(subject), "is broken here: it assumes that the skill is in {}"),
        (paths_from_another_name(subject), "starts with a folder that the installed skill lacks"),
    )
    for paths, fault in causes:
        for written, start, relative in paths:
            hint = "copy the file into the skill, or install the whole plugin"
            if is_in_hook(subject, start):
                hint = "a hook starts in the project, so give the path that the file has here"
            elif relative:
                hint = f"write the path from the skill's folder: {relative}"
            place = written.removesuffix(f"/{relative}")
            why = fault.format("another folder" if place == written else place)
            yield subject.problem(start, f"{written} {why}", hint, brief=written)
    for written, start, _ in paths_to_no_file(subject):
        hint = "put the script in the skill, and write its path from the skill's folder"
        yield subject.problem(start, f"{written} is not there", hint, brief=written)


@rule(Severity.WARNING)
def missing_skill(subject: LintedSkill) -> Iterator[Problem]:
    """An installed skill needs one that is not installed.

    It names the other as required, in its frontmatter or its body. A list of related skills is no
    need. A plugin's skill counts as installed.
    """
    names = [need.name for need in subject.missing_needs]
    for name, offset, _ in subject.missing_needs:
        message = f"it needs the skill {name}, which is not installed"
        at = offset or max(subject.text.find(name), 0)
        yield subject.problem(at, message, _how_to_install(subject, names), brief=name)


def _how_to_install(subject: LintedSkill, names: Sequence[str]) -> str:
    if managed := subject.managed:
        flags = [word for name in names for word in ("--skill", name)]
        return Hint("try the same source: ", managed.add_command(subject.snapshot.env, flags))
    return "install it, or take the instruction out"


@rule(Severity.WARNING, fix="sets the bit, on a shell script or a file that starts with `#!`")
def script_mode(subject: LintedSkill) -> Iterator[Problem]:
    """The body runs a script directly, and the script has no execute bit.

    `./scripts/go.sh` then fails with "Permission denied". Run `chmod +x` on it and commit the
    mode, or put its interpreter before it. A body that runs `chmod +x` itself passes. Windows has
    no such bit, so nothing is checked there.
    """
    for reference in subject.references if os.name == "posix" else ():
        if reference.status == "exact" and is_run_directly(subject, reference):
            message = f"the body runs {reference.path}, which has no execute bit"
            file = subject.file(reference.path)
            chmod = Command("chmod", "+x", Path(subject.snapshot.env.shorten(file)))
            hint = Hint("put the interpreter before the path, or: ", chmod)
            script = file if _would_run(file) else None
            yield subject.problem(
                reference.start, message, hint, brief=reference.path, script=script
            )


def _would_run(script: str) -> bool:
    """Whether the script would run once it is executable.

    With no `#!` line it goes to the shell, which must not be given Python.
    """
    with suppress(OSError), open(script, "rb") as stream:
        return stream.read(2) == b"#!" or script.endswith((".sh", ".bash"))
    return False


RULES: tuple[Rule[LintedSkill], ...] = rules_in(globals())
