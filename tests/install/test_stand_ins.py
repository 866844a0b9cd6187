"""An agent gets a skill in the same way by a link, a junction or a copy."""

import pytest

from tests.helpers import has_skill, spawn, write_skill


@pytest.fixture(autouse=True)
def claude_code(home):
    (home / ".claude").mkdir(exist_ok=True)


def test_a_started_command_is_refused_links_too(no_links, home, tmp_path):
    assert spawn("add", write_skill(tmp_path / "source"), "--global").code == 0
    assert has_skill(home, "demo")
    assert not (home / ".claude/skills/demo").is_symlink()
