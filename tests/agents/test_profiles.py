"""What must hold for every profile, and so for each new one."""

from dataclasses import replace

import pytest

from skillctl.agents import AGENTS
from skillctl.agents.shared.places import Holds, Layer, Place
from skillctl.agents.shared.verdict import LOADED, Verdict
from skillctl.catalog.snapshot import Snapshot
from skillctl.env import Env
from tests.helpers import GOOSE, write_skill

every_agent = pytest.mark.parametrize("agent", AGENTS.values(), ids=AGENTS)


def users_folders(agent):
    places = agent.places(Env.from_process())
    return [p.path for p in places if p.layer is Layer.USER and p.holds is Holds.SKILLS]


def verdict_on(agent, skill):
    return Snapshot(Env.from_process()).view(agent).verdict(str(skill))


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@every_agent
def test_a_skill_in_its_own_folders_is_found_and_in_the_catalog(agent, project):
    folders = [*(project / folder for folder in agent.project_folders), *users_folders(agent)]
    skills = [write_skill(folder, f"skill-{number}") for number, folder in enumerate(folders)]
    catalog = Snapshot(Env.from_process()).catalog
    assert {copy.path for copy in catalog.winners.values()} == set(map(str, skills))
    found = LOADED | {Verdict.UNTRUSTED} if agent.trust else LOADED
    assert [skill for skill in skills if verdict_on(agent, skill) not in found] == []


@every_agent
def test_it_loads_a_skill_that_was_added_for_it(agent, tmp_path, cli):
    assert cli("add", write_skill(tmp_path / "source"), "--agent", agent.id).code == 0
    (skill,) = cli("list", "--json", "--agent", agent.id).json["skills"]
    assert skill["agents"][agent.id] == "on"


@every_agent
def test_its_id_and_label_name_no_other_agent(agent):
    names = {agent.id, agent.short}
    assert [other.id for other in AGENTS.values() if names & {other.id, other.short}] == [agent.id]


@pytest.mark.parametrize("agent", [a for a in AGENTS.values() if a.switch], ids=lambda a: a.id)
def test_off_blocks_a_skill_and_reset_leaves_its_files_as_they_were(agent, project, cli):
    skill = write_skill(users_folders(agent)[0])
    own = agent.user_folder(Env.from_process())
    before = files_in(own)

    assert cli("off", "demo", "--global", "--agent", agent.id).code == 0
    assert verdict_on(agent, skill) in (Verdict.OFF, Verdict.MANUAL)

    assert cli("reset", "demo", "--global", "--agent", agent.id).code == 0
    assert verdict_on(agent, skill) is Verdict.ON
    assert files_in(own) == before


def test_the_released_labels_stay():
    released = "claude codex gemini opencode copilot cursor goose codeaf cogitator"
    assert set(released.split()) <= {agent.short for agent in AGENTS.values()}


def test_a_new_agent_gets_its_own_label_and_its_folders_join_last(home, project, cli, monkeypatch):
    new = replace(
        AGENTS["cogitator"],
        id="opencode-next",
        project_folders=(".next/skills",),
        home_folders=(),
        all_places=lambda env: [Place(env.home / ".next/skills", Layer.USER)],
    )
    monkeypatch.setitem(AGENTS, new.id, new)
    folders = [project / ".github", project / ".next", home / GOOSE, home / ".next"]
    paths = [str(write_skill(folder / "skills")) for folder in folders]
    (skill,) = cli("list", "--json").json["skills"]
    assert [skill["path"], *skill["shadows"]] == paths
    assert new.short == "opencode-next"
