"""Whether two copies of a skill can stand in for each other."""

from skillctl.agents.shared.copies import Copy
from skillctl.files.compare import CopyFiles, Counts, compare
from skillctl.skillfile import SKILL_FILE

BETWEEN_COPIES = Counts(execute_bits=True)
"""What counts for `list`, `diff`, `tidy` and `doctor` alike."""


def is_identical(one: Copy, other: Copy) -> bool:
    """Whether their folders hold the same files, links and execute bits.

    Line ends, `.git` and generated files do not count. What cannot be read is a difference.
    """
    if one is other:
        return True
    if one.skill.data != other.skill.data and one.skill.text != other.skill.text:
        return False
    ours, theirs = (CopyFiles(copy.real, {SKILL_FILE: copy.skill.data}) for copy in (one, other))
    return not compare(ours, theirs, BETWEEN_COPIES)
