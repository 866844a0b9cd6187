"""The parts of the conformance drivers that read a sandbox, with no program run."""

import json

import pytest

from conformance.drivers.claude_code import _locate
from conformance.drivers.copilot import _is_trusted
from conformance.sandbox import Sandbox
from tests.helpers import write_skill, write_tree


@pytest.mark.parametrize(("whose", "base"), [("user", "home"), ("project", "project")])
def test_a_menu_entry_is_found_among_folders_of_one_name(tmp_path, whose, base):
    root = tmp_path.resolve() / "box"
    for folder in ("home/.claude", "project/.claude", "project/.agents"):
        write_skill(root / folder / "skills", "a", description="Same.")
    ending = f" ({whose})"
    entry = {"name": "a", "description": f"Same.{ending}", "descriptionEnding": ending}
    assert _locate(Sandbox(root), "a", entry, {}) == root / base / ".claude/skills/a"


def test_copilots_trust_is_read_from_a_file_with_comments(tmp_path):
    config = json.dumps({"trustedFolders": [str(tmp_path / "project")]})
    write_tree(tmp_path, {"home/.copilot/config.json": f"// Written by the program.\n{config}"})
    assert _is_trusted(Sandbox(tmp_path))
