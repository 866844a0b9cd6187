"""The files that go with a skill when it is published."""

import os
from collections.abc import Iterator, Mapping

from skillctl.doctor.contents import MANY_FILES, position_in
from skillctl.doctor.folders import is_repository
from skillctl.doctor.linted_skill import LintedSkill
from skillctl.doctor.rule import Problem, Rule, rule, rules_in
from skillctl.files.line_ends import CRLF, style_of, with_lf
from skillctl.skillfile.finding import Severity
from skillctl.words import plural

_MB = 1 << 20
_LARGE = 10 * _MB


@rule(Severity.WARNING)
def private_file(subject: LintedSkill) -> Iterator[Problem]:
    """A skill would publish an environment file, a private key or a token.

    Whoever clones the repository or copies the folder gets it. Tokens are known by their shape:
    those of GitHub, GitLab, AWS, Anthropic, OpenAI, OpenRouter, Slack, Stripe, npm, PyPI and
    Hugging Face. `doctor` never prints the secret.

    These pass: a file that git ignores, `.env.example`, a placeholder such as `ghp_xxxx`, the key's
    name in a signed S3 URL, and a file that you added to a global skill outside any repository.
    """
    hint = "take it out; if it was ever shared, revoke it"
    for what, start, _ in subject.secrets:
        at = position_in(subject.skill.data, start)
        yield Problem(subject.skill.origin, f"the file holds {what}", hint, at, brief=what)
    for path, at, what in subject.contents.secrets:
        if _is_published(subject, path):
            yield Problem(subject.file(path), f"{path} holds {what}", hint, at, brief=what)
    for path in subject.contents.env_files:
        if _is_published(subject, path):
            message = f"{path} is an environment file, and would be published with the skill"
            remedy = "move it out, or keep it out of git; revoke any secret that was shared"
            yield Problem(subject.file(path), message, remedy)


def _is_published(subject: LintedSkill, path: str) -> bool:
    git, root, project = subject.folders.git, subject.skills_folder, subject.snapshot.env.project
    if path in subject.source_files.published:
        return True
    is_global = root and not (project and root.startswith(f"{project}{os.sep}"))
    if is_global and not git.repository(subject.real):
        return False
    return not git.ignores(subject.real, path)


@rule(Severity.WARNING, fix="changes the line ends to LF")
def script_line_ends(subject: LintedSkill) -> Iterator[Problem]:
    """A shell script has CRLF line ends.

    On Linux and macOS the shell takes the carriage return for part of each command, and fails with
    "bad interpreter" or "command not found". Put `*.sh text eol=lf` in `.gitattributes` to keep LF.

    A script passes if git stores it with LF, and only `core.autocrlf` gave this checkout CRLF.
    """
    git = subject.folders.git
    for path, data in subject.contents.crlf_scripts.items():
        cause = git.crlf_cause(subject.real, path)
        if cause == "the checkout":
            continue
        if path not in subject.source_files.paths and git.ignores(subject.real, path):
            continue
        message = f"{path} has CRLF line ends, so it fails on Linux and macOS"
        problem = Problem(subject.file(path), message, "save it with LF line ends")
        if cause == "an attribute":
            yield problem._replace(hint="in .gitattributes, give it eol=lf in place of eol=crlf")
        elif _is_safe_to_convert(data, subject.contents.sizes[path]):
            yield problem._replace(script=problem.path, rewrite=(data, with_lf(data)))
        else:
            yield problem


def _is_safe_to_convert(data: bytes, size: int) -> bool:
    """In a script with both kinds of line end, a here-document may need its CRLF."""
    is_whole = len(data) == size
    return is_whole and b"\r\r\n" not in data and (b"<<" not in data or style_of(data) == CRLF)


@rule(Severity.WARNING)
def skill_size(subject: LintedSkill) -> Iterator[Problem]:
    """A skill has more than 10 MB, or more than 1,000 files.

    Every install copies all of it. The usual cause is a SKILL.md at the root of a repository, which
    makes the whole repository the skill. Files that git keeps out of the skill's source do not
    count, nor do folders such as `node_modules`.
    """
    sizes = subject.contents.sizes
    if _is_large(sizes):
        git, from_source = subject.folders.git, subject.source_files.paths
        sizes = {
            path: size
            for path, size in sizes.items()
            if path in from_source or not git.ignores(subject.real, path)
        }
    is_root = is_repository(subject.snapshot.cache.folder(subject.real))
    yield from size_problems(subject.skill.origin, sizes, is_root=is_root)


def size_problems(file: str, sizes: Mapping[str, int], *, is_root: bool) -> Iterator[Problem]:
    """Problems with a skill's size. Takes only sizes, since `add` asks before it writes."""
    if not _is_large(sizes):
        return
    total, largest = sum(sizes.values()), max(sizes, key=sizes.__getitem__)
    message = f"the skill has {total / _MB:,.1f} MB in {plural(len(sizes), 'file')}"
    hint = "move out what an agent does not need, or have a script download it"
    if total > _LARGE and 2 * sizes[largest] > total:
        message += f", most of it in {largest}"
    elif is_root:
        message += ", since it is the whole repository"
        hint = "move SKILL.md and the files that it needs into a folder of their own"
    yield Problem(file, message, hint)


def _is_large(sizes: Mapping[str, int]) -> bool:
    return len(sizes) > MANY_FILES or sum(sizes.values()) > _LARGE


RULES: tuple[Rule[LintedSkill], ...] = rules_in(globals())
