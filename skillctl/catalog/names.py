"""Matching what a person typed against the names of skills."""

import os
from collections.abc import Callable, Container, Iterable, Sequence
from fnmatch import fnmatchcase

from skillctl.errors import SkillctlError, did_you_mean
from skillctl.files.spelling import composed, folded, forms_of
from skillctl.shell import Hint, skillctl_command


def is_glob(typed: str) -> bool:
    return any(mark in typed for mark in "*?[")


def looks_like_path(typed: str) -> bool:
    return os.path.basename(typed) != typed or typed in (os.curdir, os.pardir)


def known_form(typed: str, names: Container[str]) -> str:
    """A name in the Unicode form that `names` has it in, if any."""
    return next((form for form in (typed, *sorted(forms_of(typed))) if form in names), typed)


def match_names(typed: str, names: Iterable[str]) -> list[str]:
    """The names meant, for a command that acts: the exact name, else all that the glob matches."""
    names = list(names)
    if typed in names:
        return [typed]
    return [name for name in names if fnmatchcase(composed(name), composed(typed))]


def name_filter(typed: str | None, members: Sequence[str] = ()) -> Callable[[str], bool]:
    """A test of names, for a command that only shows skills.

    A glob must match the whole name, and other text any part of it. Case is ignored. The `members`
    of a set match too, by the rules of `match_names`.
    """
    if members:
        also = name_filter(typed) if typed else lambda name: False
        return lambda name: also(name) or any(match_names(member, [name]) for member in members)
    word = folded(typed or "")
    if is_glob(word):
        return lambda name: fnmatchcase(folded(name), word)
    return lambda name: word in folded(name)


def unknown_skill(name: str, known: Iterable[str]) -> SkillctlError:
    where = Hint(
        skillctl_command("list"),
        " shows every name, and ",
        skillctl_command("doctor"),
        " finds misplaced skills",
    )
    hint = did_you_mean(name, known) or where
    return SkillctlError("unknown-skill", f"no skill is named {name or repr(name)}", hint)
