"""Relative paths inside a skill or a source. They have forward slashes, and the root is empty."""

from itertools import accumulate

from skillctl.skillfile import SKILL_FILE


def join(folder: str, name: str) -> str:
    return f"{folder}/{name}" if folder else name


def steps_to(path: str) -> list[str]:
    """The folders above a path, from the top down, then the path: a, a/b, a/b/c."""
    return list(accumulate(path.split("/"), join))


def is_below(path: str, folder: str) -> bool:
    """Whether `path` is `folder` or lies in it."""
    return not folder or path == folder or path.startswith(f"{folder}/")


def skill_folder(path: str) -> str:
    """A path in a source, which may name the skill's SKILL.md, as its folder."""
    parts = [part for part in path.split("/") if part not in ("", ".")]
    return "/".join(parts[:-1] if parts[-1:] == [SKILL_FILE] else parts)
