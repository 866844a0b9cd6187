"""A copy is on the disk before the only other one is deleted, or a power cut would take both."""

import os

from tests.helpers import write_skill, write_tree
from tests.needs import needs


@needs("modes")
def test_restore_flushes_a_skill_before_it_leaves_the_trash(cli, home, monkeypatch):
    skill = write_tree(write_skill(home / ".agents/skills"), {"notes/mine.md": "Mine.\n"})
    assert cli("remove", "demo", "--force", "--yes").code == 0
    flushed, flushed_in_time = set(), set()
    fsync, replace = os.fsync, os.replace

    def noting_fsync(descriptor):
        flushed.add(os.fstat(descriptor).st_ino)
        fsync(descriptor)

    def noting_replace(source, destination):
        if str(destination).endswith(".discarded"):
            flushed_in_time.update(flushed)
        replace(source, destination)

    monkeypatch.setattr(os, "fsync", noting_fsync)
    monkeypatch.setattr(os, "replace", noting_replace)
    assert cli("restore", "demo").code == 0
    assert {path.stat().st_ino for path in (skill, *skill.rglob("*"))} <= flushed_in_time
