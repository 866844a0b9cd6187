"""Choices that are for one agent alone."""

import json

import pytest

from skillctl import Scope, discover
from skillctl.agents import AGENTS
from skillctl.catalog.snapshot import Snapshot
from skillctl.changes.apply import RunOptions
from skillctl.choices import choose_per_agent, make_choice
from skillctl.env import Env
from tests.helpers import CONFIG, write_tree

pytestmark = pytest.mark.usefixtures("skills")

EVERY = {"claude-code", "codex", "gemini", "opencode", "copilot"}


@pytest.fixture
def run(cli):
    def checked(*args):
        result = cli(*args)
        assert result.code == 0, result
        return result

    return checked


@pytest.fixture
def offering(verdicts):
    return lambda name: {agent for agent, verdict in verdicts(name).items() if verdict == "on"}


@pytest.fixture
def stored(home):
    return lambda: json.loads((home / CONFIG / "skills.json").read_text("utf-8"))


@pytest.mark.parametrize(("name", "scope"), [("mine", "--global"), ("ours", "--project")])
@pytest.mark.parametrize("agent", sorted(EVERY))
def test_off_for_one_agent_outlasts_sync(run, offering, snapshot, name, scope, agent):
    before = snapshot()
    run("off", name, "--agent", agent)
    run("sync", scope, "--check")
    synced = run("sync", scope, "--json").json["choices"]
    assert [(chosen["choice"], chosen["for_agents"]) for chosen in synced] == [("off", [agent])]
    assert offering(name) == EVERY - {agent}
    run("reset", name, "--agent", agent)
    assert snapshot() == before


def test_the_file_has_a_higher_version_only_while_it_names_agents(run, stored):
    run("off", "other")
    run("off", "mine", "--agent", "codex")
    own = {"codex": {"on": [], "off": ["mine"]}}
    assert stored() == {"version": 2, "on": [], "off": ["other"], "agents": own}
    run("reset", "mine", "--agent", "codex")
    assert stored() == {"version": 1, "on": [], "off": ["other"]}


def test_an_agents_own_choice_wins_in_its_scope(run, offering):
    run("off", "mine")
    run("on", "mine", "--agent", "codex")
    run("sync", "--global")
    assert offering("mine") == {"codex"}
    assert "off globally for every agent" in run("reset", "mine", "--agent", "codex").out
    assert offering("mine") == set()


def test_a_narrower_scope_wins_over_an_agents_own_choice(run, offering):
    run("on", "mine", "--project")
    report = run("off", "mine", "--global", "--agent", "opencode", "--json").json
    assert report["skills"][0]["agents"]["opencode"]["reason"] == "this project has it on"
    assert offering("mine") == EVERY
    run("sync", "--global", "--check")


@pytest.mark.parametrize(("choice", "after"), [("on", EVERY), ("off", set()), ("reset", EVERY)])
def test_a_choice_for_every_agent_replaces_their_own(run, offering, stored, choice, after):
    run("off", "mine", "--agent", "codex")
    run("on", "mine", "--agent", "gemini")
    before = stored()
    assert run(choice, "mine", "--json").json["skills"][0]["changed"]
    assert (offering("mine"), "agents" in stored()) == (after, False)
    run("undo", "--yes")
    assert (offering("mine"), stored()) == (EVERY - {"codex"}, before)


def test_only_with_an_agent_leaves_the_others_alone(run, offering):
    run("on", "mine", "--only", "--agent", "gemini")
    assert (offering("mine"), offering("other")) == (EVERY, EVERY - {"gemini"})


def test_a_file_written_by_hand_drifts_until_sync(cli, run, project, offering):
    choices = {
        "version": 1,
        "agents": {"claude": {"off": ["ours"]}, "unheard-of": {"off": ["ours"]}},
    }
    write_tree(project, {".skillctl/skills.json": json.dumps(choices)})
    assert cli("sync", "--check").code == 1
    findings = run("doctor", "--json").json["findings"]
    assert [finding["agents"] for finding in findings if finding["rule"] == "state-drift"] == [
        ["claude-code"]
    ]
    run("sync")
    run("sync", "--check")
    assert offering("ours") == EVERY - {"claude-code"}


def test_an_untrusted_project_cannot_turn_a_skill_on_for_one_agent(project):
    choices = {"version": 2, "off": ["ours"], "agents": {"codex": {"on": ["ours"]}}}
    write_tree(project, {".skillctl/skills.json": json.dumps(choices)})
    assert discover().state("ours", agent="codex") == (False, Scope.PROJECT)


@pytest.mark.parametrize("agents", [[], {"codex": []}, {"codex": {"off": "mine"}}])
def test_damaged_agents_stop_the_command(cli, home, snapshot, agents):
    write_tree(home / CONFIG, {"skills.json": json.dumps({"version": 2, "agents": agents})})
    before, result = snapshot(), cli("off", "mine")
    assert (result.code, snapshot()) == (1, before)
    assert "skills.json" in result.err


def test_agents_that_share_their_settings_share_a_choice(run, offering, stored):
    run("off", "mine", "--agent", "opencode2")
    run("sync", "--global")
    assert offering("mine") == EVERY - {"opencode"}
    run("on", "mine", "--agent", "opencode")
    assert stored()["agents"] == {"opencode": {"on": ["mine"], "off": []}}
    assert offering("mine") == EVERY


def test_list_and_show_name_the_agent(run):
    report = run("off", "mine", "--agent", "codex", "--agent", "gemini", "--json").json
    assert [skill["for_agents"] for skill in report["skills"]] == [["codex", "gemini"]]
    assert "off for codex, gemini" in run("list").text
    assert "turned off for codex globally" in run("show", "mine").text
    shown, off = run("show", "mine", "--json").json["skill"], {"enabled": False, "scope": "global"}
    assert shown["state"]["scope"] is None
    assert shown["agent_states"] == {"codex": off, "gemini": off}
    assert shown["agent_choices"][0] == {"agent": "codex", "scope": "global", "choice": "off"}
    assert run("list", "mine", "--agent", "codex", "--json").json["skills"][0]["state"] == off


def test_one_plan_turns_off_other_skills_for_each_agent(run, offering, snapshot):
    before, here = snapshot(), Snapshot(Env.from_process())
    names = {AGENTS["codex"]: ["mine", "ours"], AGENTS["gemini"]: ["other"]}
    make_choice(here, lambda: choose_per_agent(here, names, False), RunOptions(command=["off"]))
    assert [EVERY - offering(name) for name in ("mine", "ours", "other", "spare")] == [
        *({"codex"}, {"codex"}, {"gemini"}),
        set(),
    ]
    run("undo", "--yes")
    assert snapshot() == before


def test_the_library_chooses_for_one_agent(offering):
    catalog = discover()
    catalog.choose("mine", "on")
    assert catalog.choose("mine", "off", agent="codex") == {"mine": (False, Scope.GLOBAL)}
    assert offering("mine") == EVERY - {"codex"}
    assert [skill.name for skill in catalog.enabled(agent="gemini")] == ["mine"]
    assert catalog.enabled(agent="codex") == ()
    assert catalog.state("mine").enabled
