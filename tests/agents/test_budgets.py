"""The shape and budget of each agent's catalog."""

import pytest

from skillctl.agents import AGENTS
from skillctl.catalog.budget import listing_cost
from skillctl.catalog.snapshot import Snapshot
from skillctl.env import Env
from skillctl.settingsfile.files import load_settings
from tests.helpers import write_skill, write_tree

CLAUDE = ".claude/settings.json"
CODEX = ".codex/config.toml"


@pytest.fixture
def catalog(cli):
    def ask(agent):
        return next(
            a["catalog"] for a in cli("agents", "--json").json["agents"] if a["id"] == agent
        )

    return ask


@pytest.fixture
def total(project):
    def cost(agent):
        return listing_cost(Snapshot(Env.from_process()).view(AGENTS[agent]))

    return cost


@pytest.mark.parametrize(
    ("agent", "settings", "budget"),
    [
        ("claude-code", {}, 30_000),
        ("claude-code", {CLAUDE: '{"skillListingBudgetFraction": 0.02}'}, 60_000),
        ("claude-code", {CLAUDE: '{"skillListingBudgetFraction": "x"}'}, 30_000),
        ("claude-code", {CLAUDE: '{"model": "claude-sonnet-4-5"}'}, 8000),
        ("claude-code", {CLAUDE: '{"model": "claude-sonnet-4-5[1m]"}'}, 40_000),
        ("claude-code", {CLAUDE: '{"env": {"CLAUDE_CODE_DISABLE_1M_CONTEXT": 1}}'}, 6000),
        ("codex", {}, 21_760),
        ("codex", {CODEX: "skills.max_context_tokens = 100"}, 400),
        ("codex", {CODEX: "skills.max_context_tokens = 50000"}, 40_000),
        ("copilot", {}, 15_000),
        ("codeaf", {}, 12_288),
        ("cogitator", {}, 12_000),
        ("gemini", {}, None),
        ("opencode", {}, None),
        ("goose", {}, None),
    ],
)
def test_budget(agent, settings, budget, home, catalog):
    write_tree(home, settings)
    assert catalog(agent)["budget"] == budget


def test_claude_code_takes_a_budget_from_the_environment(catalog, monkeypatch):
    monkeypatch.setenv("SLASH_COMMAND_TOOL_CHAR_BUDGET", "123")
    assert catalog("claude-code")["budget"] == 123


@pytest.mark.parametrize(
    ("agent", "settings", "entry"),
    [
        ("claude-code", {}, f"- demo: {'x' * 1000} - {'y' * 532}…\n"),
        ("claude-code", {CLAUDE: '{"skillListingMaxDescChars": 3}'}, "- demo: xx…\n"),
        ("claude-code", {CLAUDE: '{"skillOverrides": {"demo": "name-only"}}'}, "- demo\n"),
        ("codex", {}, "- demo: (file: r1/demo/SKILL.md)\n"),
        (
            "codex",
            {CODEX: "features.omit_skill_descriptions = false"},
            f"- demo: {'x' * 1000} (file: r1/demo/SKILL.md)\n",
        ),
        ("codeaf", {}, f"- demo: {'x' * 160}\n"),
        ("goose", {}, f"• demo - {'x' * 1000}\n"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_entry(agent, settings, entry, home, total):
    write_tree(home, settings)
    folder = ".claude" if agent == "claude-code" else ".agents"
    write_skill(
        home / folder / "skills", description="x" * 1000, extra=f"when_to_use: {'y' * 900}\n"
    )
    assert [cost.sent for cost in total(agent).entries.values()] == [entry]


@pytest.mark.parametrize(("agent", "settings"), [("cursor", {}), ("codex", {CODEX: "["})])
def test_an_unknown_catalog_is_not_guessed(agent, settings, home, catalog):
    write_tree(home, settings)
    assert catalog(agent) is None


@pytest.mark.parametrize(
    ("files", "characters"),
    [
        ({}, 6449),
        ({CLAUDE: '{"skillOverrides": {"dataviz": "off"}}'}, 6449 - 1448),
        ({".claude/skills/dataviz/SKILL.md": "Plots."}, 6449 - 1448),
        ({CLAUDE: '{"disableBundledSkills": true}'}, 276),
        ({CLAUDE: '{"permissions": {"deny": ["Skill"]}}'}, 0),
    ],
)
def test_claude_codes_built_in_skills(files, characters, home, catalog):
    write_tree(home, files)
    assert catalog("claude-code")["built_in_characters"] == characters


@pytest.mark.parametrize(("model", "over"), [("opus", False), ("claude-sonnet-4-5", True)])
def test_claude_codes_built_in_skills_count_against_its_models_budget(model, over, home, catalog):
    write_tree(home, {CLAUDE: f'{{"model": "{model}"}}'})
    for number in range(11):
        write_skill(home / ".claude/skills", f"skill-{number}", description="x" * 200)
    assert catalog("claude-code")["over_budget"] is over


def test_the_assumed_window_is_named(home, cli, catalog):
    write_tree(home, {CLAUDE: '{"model": "claude-haiku-4-5"}'})
    assert catalog("claude-code")["window"] == {"tokens": 200_000, "model": "claude-haiku-4-5"}
    assert "200,000 tokens for claude-haiku-4-5" in " ".join(cli("agents").out.split())


@pytest.mark.parametrize("agent", ["claude-code", "codex", "gemini", "copilot"])
def test_a_planned_total_is_the_total_after_the_change(agent, cli, tmp_path, total):
    new = write_skill(tmp_path / "source", "new")
    write_skill(new, "inner")
    planned = cli("add", new, "--agent", agent, "--dry-run", "--json").json["totals"][agent]
    assert total(agent).tokens < planned
    assert cli("add", new, "--agent", agent).code == 0
    assert total(agent).tokens == planned


def test_of_ambiguous_copies_only_one_counts_as_offered(home, project, cli):
    write_skill(home / ".agents/skills", description="One.")
    write_skill(project / ".agents/skills", description="Another.")
    agents = {agent["id"]: agent for agent in cli("agents", "--json").json["agents"]}
    assert (agents["opencode"]["loaded"], agents["opencode"]["offered"]) == (2, 1)
    assert "opencode offers 1 of 2 skills" in cli("list", "--agent", "opencode").text


def test_claude_codes_total_is_that_of_its_own_report(home, total):
    """Asked for its use of the context, it gave 5 tokens for `d`, and 482 for its `dataviz`."""
    write_skill(home / ".claude/skills", "d", description="From user.")
    assert total("claude-code").tokens == 5
    built_in = AGENTS["claude-code"].built_ins.skills(Env.from_process(), load_settings)
    assert (built_in[0].name, built_in[0].tokens) == ("dataviz", 482)


def test_codexs_total_is_near_the_tokens_of_its_request(home, total):
    names = "pdf release-notes k8s-rollout-check sql-query-tuning api-docs-from-code triage"
    for name in names.split():
        write_skill(home / ".agents/skills", name)
    assert total("codex").tokens == pytest.approx(116, rel=0.1)  # Counted with o200k_base.


def test_an_empty_skills_folder_takes_none_of_codexs_room(home):
    def room_taken():
        return sum(entry[1] for entry in AGENTS["codex"].listing(Env.from_process()).built_in)

    write_skill(home / ".agents/skills", "pdf")
    before = room_taken()
    (home / ".codex/skills/.system").mkdir(parents=True)
    assert room_taken() == before
