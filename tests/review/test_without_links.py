"""The review is the same where git checks a link out as a text file."""

import pytest

from tests.helpers import commit, commit_link, skill_text, write_tree

pytestmark = pytest.mark.usefixtures("no_links")
SKILL = ".agents/skills/a"


@pytest.mark.parametrize("is_synced", [False, True])
@pytest.mark.parametrize(
    "link", [(".claude/skills/a", f"../../{SKILL}"), (".claude/skills", "../.agents/skills")]
)
def test_a_new_link_gives_an_agent_the_skill(review, cli, project, link, is_synced):
    base = commit(project, {f"{SKILL}/SKILL.md": skill_text("a")})
    commit_link(project, *link)
    if is_synced:
        cli("sync", "--agent", "claude-code")
    skills = review(base, "--agent", "claude-code")["skills"]
    assert skills["a"]["agents"] == {"claude-code": {"before": "unseen", "after": "on"}}
    assert review()["skills"] == {}


def test_a_linked_file_is_read(review, project):
    commit(project, {f"{SKILL}/SKILL.md": skill_text("a"), f"{SKILL}/real.sh": "id\n"})
    commit_link(project, f"{SKILL}/go.sh", "real.sh")
    write_tree(project, {f"{SKILL}/real.sh": "ls\n"})
    assert review()["skills"]["a"]["changed_scripts"] == ["go.sh", "real.sh"]


@pytest.mark.parametrize("text", ["../../../far", "a"])
def test_a_link_that_leads_out_or_to_itself_is_named(review, project, text):
    base = commit(project)
    commit_link(project, ".claude/skills/a", text)
    assert review(base)["unread"] == [".claude/skills/a"]
