"""Whether two copies of a skill can stand in for each other."""

from skillctl.agents.shared.copies import Copy
from skillctl.skillfile import SKILL_FILE


def is_identical(one: Copy, other: Copy) -> bool:
    """Whether their folders hold the same files, links and execute bits.

    Line ends, `.git` and generated files do not count. What cannot be read is a difference.
    """
    if one is other:
        return True
    if one.skill.data != other.skill.data and one.skill.text != other.skill.text:
        return False
    # Loads OpenSSL, which a `list` without duplicates does not need.
    from skillctl.files.compare import BETWEEN_COPIES, CopyFiles, compare

    ours, theirs = (CopyFiles(copy.real, {SKILL_FILE: copy.skill.data}) for copy in (one, other))
    return not compare(ours, theirs, BETWEEN_COPIES)
