import json

import pytest

from tests.helpers import write_skill, write_tree
from tests.usage.records import backdate


@pytest.fixture
def skills(home, project):
    """Three of the user's skills, older than any record, for Codex and its like."""
    (home / ".codex").mkdir()
    for name in ("pdf", "chart", "idle"):
        backdate(write_skill(home / ".agents/skills", name) / "SKILL.md")
    return home / ".agents/skills"


@pytest.fixture
def counts(cli):
    """The used skills, each with its uses in all, by the model and by a person."""

    def run(*args):
        result = cli("usage", *args, "--json")
        assert result.json["warnings"] == []
        used = (skill for skill in result.json["skills"] if skill["uses"])
        return {s["name"]: (s["uses"], s["by_model"], s["by_person"]) for s in used}

    return run


@pytest.fixture
def claude_plugin(home):
    """The skills folder of `kit`, a plugin that is enabled in Claude Code."""
    kit = home / ".claude/plugins/cache/shop/kit/1"
    installs = {"kit@shop": [{"scope": "user", "installPath": str(kit)}]}
    files = {
        "plugins/installed_plugins.json": json.dumps({"version": 2, "plugins": installs}),
        "settings.json": '{"enabledPlugins": {"kit@shop": true}}',
    }
    write_tree(home / ".claude", files)
    return kit / "skills"
