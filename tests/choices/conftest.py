import json
import shutil

import pytest

from skillctl.env import Env
from skillctl.state.stand_ins import StandIn, stand_ins_bytes, stand_ins_file
from skillctl.state.target import targets_here
from tests.helpers import STATE, Link, write_skill, write_tree
from tests.needs import has


def give_to_claude_code(base, names):
    """By links, or where none can be made, by the recorded copies that stand in for them."""
    own, shared = base / ".claude/skills", base / ".agents/skills"
    if has("links"):
        write_tree(own, {name: Link(f"../../.agents/skills/{name}") for name in names})
        return
    for name in names:
        shutil.copytree(shared / name, own / name)
    (target,) = (target for target in targets_here(Env.from_process()) if target.base == base)
    file = stand_ins_file(target)
    copies = {own / name: StandIn(shared / name) for name in names}
    write_tree(file.parent, {file.name: stand_ins_bytes(target, copies)})


@pytest.fixture
def skills(home, project):
    """Two user skills and two project skills that five detected, trusting agents all load."""
    for base, names in ((home, ("mine", "other")), (project, ("ours", "spare"))):
        for name in names:
            write_skill(base / ".agents/skills", name)
        give_to_claude_code(base, names)
    (home / ".codex").mkdir()
    (home / ".config/opencode").mkdir(parents=True)
    trust = {
        ".gemini/trustedFolders.json": json.dumps({str(project): "TRUST_FOLDER"}),
        ".copilot/config.json": json.dumps({"trustedFolders": [str(project)]}),
    }
    write_tree(home, trust)


@pytest.fixture
def verdicts(cli):
    """What `list` says that each agent does with a skill."""

    def ask(name):
        return next(s for s in cli("list", "--json").json["skills"] if s["name"] == name)["agents"]

    return ask


@pytest.fixture
def snapshot(home):
    """Every file, link and folder but skillctl's own."""

    def take():
        own = {"skillctl", ".skillctl", STATE.partition("/")[0], ".git"}
        return {
            path: path.read_bytes() if path.is_file() else path.is_symlink()
            for path in home.parent.rglob("*")
            if not own & set(path.relative_to(home.parent).parts)
        }

    return take
