"""Execute bits that git would not commit, because the project's disk keeps none."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from skillctl import fs
from skillctl.errors import SkillctlError
from skillctl.install.report import SkillReport
from skillctl.local_git import recorded_executables, would_ignore
from skillctl.shell import Command, Hint
from skillctl.state.target import Target
from skillctl.words import first_few


def uncommitted_bits(target: Target, skills: Sequence[SkillReport]) -> Iterator[SkillctlError]:
    """A warning for the files whose execute bit differs between the lock and git's index."""
    repo = target.env.repo
    wanted = _locked_bits(target, skills) if repo and target.project else {}
    if not (repo and wanted) or (recorded := recorded_executables(repo)) is None:
        return
    differing = [
        file
        for file, is_executable in wanted.items()
        if is_executable != (file.relative_to(repo).as_posix() in recorded)
    ]
    committed = set(differing) - would_ignore(repo, differing) if differing else set()
    for is_executable, flag, how in ((True, "+x", "without"), (False, "-x", "with")):
        files = sorted(file for file in committed if wanted[file] is is_executable)
        if paths := [Path(target.env.shorten(file)).as_posix() for file in files]:
            names = first_few(list(dict.fromkeys(file.name for file in files)))
            message = f"on this disk, git commits {names} {how} an execute bit, unlike the lock"
            command = Command("git", "add", f"--chmod={flag}", "--", *paths)
            yield SkillctlError("execute-bits", message, Hint("before you commit, run ", command))


def _locked_bits(target: Target, skills: Sequence[SkillReport]) -> dict[Path, bool]:
    """For each file in the project that is or was executable, whether it is to be."""
    bits: dict[Path, bool] = {}
    for report in skills:
        if report.after is None or report.problem:
            continue
        paths = {*report.after.executable, *(report.before.executable if report.before else ())}
        for folder in (report.place(target), *report.link_paths) if paths else ():
            real = fs.real_place(folder)
            if fs.is_real_folder(folder) and real.is_relative_to(target.base):
                present = (path for path in paths if os.path.isfile(real / path))
                bits |= {real / path: path in report.after.executable for path in present}
    return bits
