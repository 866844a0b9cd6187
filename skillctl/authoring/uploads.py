"""The services that take a skill as an upload, and their published limits."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from skillctl.skillfile import SKILL_FILE
from skillctl.skillfile.skill import Skill

_MB = 1_000_000


class Service(NamedTuple):
    """A limit of None is one that the service does not state."""

    name: str
    files: int | None = None
    zip_mb: int | None = None
    unpacked_mb: int | None = None
    file_mb: int | None = None
    description_chars: int | None = None
    not_in_description: str | None = None
    reserved_words: tuple[str, ...] = ()
    one_skill_file: bool = False


SERVICES = (
    # claude.ai's file limit is from its error messages, and the length from its help pages.
    Service(
        "claude.ai",
        files=200,
        description_chars=200,
        not_in_description="[<>]",
        one_skill_file=True,
    ),
    Service(
        "Claude API",
        unpacked_mb=30,
        not_in_description=r"</?[^\W\d][^<>]{0,80}>",
        reserved_words=("anthropic", "claude"),
    ),
    Service("OpenAI API", files=500, zip_mb=50, file_mb=25, one_skill_file=True),
)


def exceeded_limits(
    service: Service, skill: Skill, sizes: Mapping[str, int], zip_size: int
) -> Iterator[str]:
    """Why the service may refuse a skill whose files have these sizes."""
    largest = max(sizes, key=sizes.__getitem__)
    skill_files = sum(path.rpartition("/")[2].lower() == SKILL_FILE.lower() for path in sizes)
    for amount, limit, fact in (
        (len(sizes), service.files, "it has {} files"),
        (skill_files, 1 if service.one_skill_file else None, f"it has {{}} {SKILL_FILE} files"),
        (len(skill.description), service.description_chars, "the description has {} characters"),
    ):
        if limit and amount > limit:
            yield f"{fact.format(f'{amount:,}')}, and the limit is {limit:,}"
    for size, limit, what in (
        (zip_size, service.zip_mb, "the zip"),
        (sum(sizes.values()), service.unpacked_mb, "the unpacked skill"),
        (sizes[largest], service.file_mb, largest),
    ):
        if limit and size > limit * _MB:
            yield f"{what} is larger than {limit} MB"
    pattern = service.not_in_description
    if pattern and (found := re.search(pattern, skill.description)):
        yield f"the description holds {found[0]}"
    yield from (f"the name holds {word}" for word in service.reserved_words if word in skill.name)
