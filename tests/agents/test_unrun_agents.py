"""The agents that are known from their docs or source, so that no recording covers them."""

import shutil

import pytest

from tests.helpers import GOOSE, Link, skill_text, write_skill, write_tree
from tests.needs import needs

AGENTS = ("claude-code", "goose", "codeaf", "cogitator")
CODEAF = (".codeaf", ".agents", ".claude", ".codex", ".cursor", ".gemini")
STRONGEST_FIRST = {
    "claude-code": ["home/.claude", "project/.claude"],
    "goose": [
        *(f"project/{kind}" for kind in (".agents", ".goose", ".claude")),
        "project/.agents/plugins/kit",
        *(f"home/{kind}" for kind in (".agents", GOOSE, ".claude", ".config/agents")),
        "home/.agents/plugins/kit",
    ],
    "codeaf": [f"{scope}/{kind}" for scope in ("project", "home") for kind in CODEAF],
    "cogitator": [
        f"{scope}/{kind}"
        for scope in ("project", "home")
        for kind in (".agents", ".cogitator", ".claude")
    ],
}
EVERY_FOLDER = {"home/.goose", "project/.github"}.union(*STRONGEST_FIRST.values())


@pytest.mark.parametrize("agent", STRONGEST_FIRST)
def test_folders_and_who_wins_a_name(agent, project, loads):
    for folder in EVERY_FOLDER:
        write_skill(project.parent / folder / "skills", body=folder)
    winners = []
    while winner := loads(agent).get("demo"):
        winners.append(winner.removesuffix("/skills/demo"))
        shutil.rmtree(project.parent / winner)
    assert winners == STRONGEST_FIRST[agent]


@pytest.mark.parametrize(
    ("files", "who"),
    [
        ({"a/b/demo/SKILL.md": skill_text()}, "goose"),
        ({"a/SKILL.md": skill_text("a"), "a/demo/SKILL.md": skill_text()}, "goose"),
        ({".hidden/demo/SKILL.md": skill_text()}, "goose"),
        ({".git/demo/SKILL.md": skill_text()}, ""),
        pytest.param({"demo/skill.md": skill_text()}, "", marks=needs("case kept apart")),
        ({"../x/SKILL.md": skill_text(), "demo": Link("../x")}, " ".join(AGENTS)),
    ],
    ids=["deep", "nested", "dot-folder", "git-folder", "lower-case", "linked"],
)
def test_walking(files, who, project, loads):
    write_tree(project / ".claude/skills", files)
    assert [agent for agent in AGENTS if "demo" in loads(agent)] == who.split()


def test_who_looks_above_the_start_folder(project, loads):
    write_skill(project / ".claude/skills")
    (project / "below").mkdir()
    assert [agent for agent in AGENTS if loads(agent, "-C", "below")] == ["claude-code"]


@pytest.mark.parametrize(
    ("text", "skipped_by"),
    [
        ("\ufeff" + skill_text(), "codeaf"),
        (skill_text().replace("\n", "\r\n"), ""),
        (skill_text(description="Use when: asked"), "goose cogitator"),
        (skill_text(description='"Plots" charts'), "goose codeaf cogitator"),
        ("---\ndescription: Plots.\n---\n", "goose codeaf"),
        ("---\nname: demo\n---\nDraw.\n", "codeaf cogitator"),
        (skill_text(description="x" * 1025), "codeaf"),
        (skill_text("a/b"), "goose"),
        (skill_text(extra="argument-hint: [a] [b]\n"), "goose codeaf cogitator"),
        (skill_text(extra="when_to_use: a: b\n"), "goose codeaf cogitator"),
        (skill_text().replace("---", "--- ", 1), "codeaf"),
        (skill_text(extra="license: a\nlicense: b\n"), "codeaf cogitator"),
        (skill_text(description="12"), "cogitator"),
        (skill_text(description="Plots --- charts"), ""),
        (skill_text(description='"Plots --- charts"'), "goose"),
        (skill_text(body="x" * 256 * 1024), "cogitator"),
        ("Draw the chart.\n", "goose codeaf cogitator"),
    ],
    ids=lambda value: ascii(value[:50]),
)
def test_parsers(text, skipped_by, project, loads):
    write_tree(project / ".claude/skills/demo", {"SKILL.md": text})
    assert [agent for agent in AGENTS if not loads(agent)] == skipped_by.split()


def test_names_when_the_folder_differs(project, loads):
    write_tree(project / ".claude/skills/folder", {"SKILL.md": skill_text("named")})
    assert [agent for agent in AGENTS if "folder" in loads(agent)] == ["codeaf"]


@pytest.mark.parametrize(
    ("agent", "paths"),
    [("codeaf", ["a"]), ("goose", ["a"]), ("cogitator", ["a"])],
)
def test_one_name_in_two_folders(agent, paths, project, cli):
    root = write_tree(project / ".claude/skills", {f"{f}/SKILL.md": skill_text() for f in "ab"})
    skills = cli("list", "--agent", agent, "--json").json["skills"]
    assert [skill["path"] for skill in skills] == [str(root / path) for path in paths]


def test_who_honours_the_manual_only_flag(project, verdict):
    write_skill(project / ".claude/skills", extra="disable-model-invocation: true\n")
    manual = [agent for agent in AGENTS if verdict(agent, "demo")[0] == "manual"]
    assert manual == ["claude-code"]


def test_gooses_path_root_moves_its_own_folders(home, project, loads, monkeypatch):
    for folder in ("moved/config", "moved/.agents/plugins/kit", GOOSE, ".agents"):
        write_skill(
            home / folder / "skills", folder.strip(".").replace("/.", "/").replace("/", "-")
        )
    monkeypatch.setenv("GOOSE_PATH_ROOT", str(home / "moved"))
    assert list(loads("goose")) == ["agents", "moved-agents-plugins-kit", "moved-config"]
